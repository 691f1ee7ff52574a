# From the project's root: docker build --file deploy/Dockerfile --tag ianagents .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv \
    && python -m venv --without-pip /opt/ianagents
COPY . /source
# This also builds the dashboard, for which it fetches Node and needs an npm registry.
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
