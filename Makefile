PYTHON ?= python3.10
VENV ?= .venv
# Extra arguments for the command behind a target: make test ARGS="-k wcc"
ARGS ?=

BIN := $(VENV)/bin
LOCK := requirements.lock
# The lock constrains the build tools too. Older pip releases read only the first variable.
INSTALL := PIP_CONSTRAINT=$(LOCK) PIP_BUILD_CONSTRAINT=$(LOCK) $(BIN)/python -m pip install --quiet

.PHONY: help demo test chaos fuzz lint format bench lock

help:
	@echo "make demo    Start the service with a sample graph and three jobs"
	@echo "make test    Run the tests"
	@echo "make chaos   Kill the processes of a busy instance 200 times, on each database"
	@echo "make fuzz    Send generated requests to every route, and mangled text to every parser"
	@echo "make lint    Check style and types"
	@echo "make format  Rewrite the code in the project's style"
	@echo "make bench   Run the benchmarks"
	@echo "make lock    Resolve pyproject.toml into $(LOCK)"

demo: $(VENV)/.has-runtime
	$(BIN)/graphmill demo $(ARGS)

test: $(VENV)/.has-dev
	$(BIN)/python -m pytest $(ARGS)

chaos: $(VENV)/.has-dev
	$(BIN)/python -m pytest tests/chaos -p tests.no_skips --capture=no --kills=200 $(ARGS)

fuzz: $(VENV)/.has-dev
	$(BIN)/python -m pytest tests/fuzz --examples=300 $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/flake8
	$(BIN)/black --check --quiet --diff .
	$(BIN)/isort --check --diff --quiet .
	$(BIN)/mypy

format: $(VENV)/.has-dev
	$(BIN)/isort --quiet .
	$(BIN)/black --quiet .

bench: $(VENV)/.has-dev $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Resolves in a new environment, so that nothing installed by hand gets into the lock.
lock:
	set -e; fresh=$$(mktemp -d); trap 'rm -rf "$$fresh"' EXIT; \
	$(PYTHON) -m venv "$$fresh"; \
	"$$fresh/bin/pip" install --quiet --no-compile ".[dev,bench,pandas]"; \
	echo "# Written by 'make lock'. Use as constraints: pip install -c $(LOCK) ." > "$$fresh/lock"; \
	"$$fresh/bin/pip" list --format=freeze --exclude pip --exclude graphmill >> "$$fresh/lock"; \
	cp "$$fresh/lock" $(LOCK)

$(BIN)/python:
	@command -v $(PYTHON) > /dev/null || \
		{ echo "Graphmill needs Python 3.10. Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-runtime: pyproject.toml $(LOCK) | $(BIN)/python
	@echo "Installing Graphmill into $(VENV)"
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml $(LOCK) | $(BIN)/python
	@echo "Installing Graphmill and its $* tools into $(VENV)"
	@$(INSTALL) --editable ".[$*]"
	@touch $@ $(VENV)/.has-runtime
