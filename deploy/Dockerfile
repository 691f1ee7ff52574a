# From the project's root: docker build --file deploy/Dockerfile --tag ianagents .
FROM node:24-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
# Building the wheel builds the dashboard, for which npm needs the network.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && pip install --no-cache-dir uv \
    && python -m venv --without-pip /opt/ianagents
COPY . /source
RUN uv pip install --python /opt/ianagents --no-cache --compile-bytecode \
    --constraints /source/requirements.lock /source

FROM python:3.11-slim-bookworm
# Volumes take their owner from these folders.
RUN useradd --uid 10001 --user-group --no-create-home ianagents \
    && install --directory --owner ianagents --group ianagents --mode 700 /data /cache
COPY --from=build /opt/ianagents /opt/ianagents
ENV PATH=/opt/ianagents/bin:$PATH \
    XDG_CACHE_HOME=/cache \
    IANAGENTS_DATA_DIR=/data \
    IANAGENTS_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8470
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/readyz')"]
ENTRYPOINT ["ianagents"]
CMD ["serve"]
