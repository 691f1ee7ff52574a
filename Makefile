# A Mac's own python3 is too old, even where a newer one is installed beside it.
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p $(IS_RECENT) 2>/dev/null && break; done; echo $$p)
BIN := .venv/bin

.PHONY: install run test lint bench chaos kafka generate lock

install: .venv/installed

# Installing builds the dashboard from these, unless it is skipped: see hatch_build.py.
DASHBOARD := $(if $(wildcard .tools/skip-dashboard),,$(wildcard dashboard/*.*) \
	$(shell find dashboard/src sdks/typescript/src))

# uv is bootstrapped with pip because it installs the rest ten times faster.
$(BIN)/uv:
	@$(PYTHON) $(IS_RECENT) 2>/dev/null || \
		{ echo "Install Python 3.11 or later, or name one: make PYTHON=/path/to/python3"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml requirements.lock $(DASHBOARD) | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirements requirements.lock --editable .
	touch $@

run: install
	$(BIN)/ianagents serve $(ARGS)

# These start hundreds of processes, which would otherwise each compile all that they import.
test bench chaos: export PYTHONDONTWRITEBYTECODE :=

test: install
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

chaos: install kafka
	CI=true CHAOS_FAULTS=200 CHAOS_WRITES=100000 $(BIN)/pytest --capture=no tests/chaos/test_faults.py

# A broker for the cluster tests, on machines without Docker. Needs Java 17 and Maven.
kafka: .tools/kafka

.tools/kafka: tests/support/kafka.pom.xml
	rm -rf $@ $@.unfinished
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies \
		-DincludeScope=runtime -DoutputDirectory=$(CURDIR)/$@.unfinished
	mv $@.unfinished $@

generate: install
	$(BIN)/python docs/reference.py
	$(BIN)/python -m sdks.generator
	$(BIN)/python plugins/openclaw-claw/generate.py

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --output-file requirements.lock pyproject.toml
