PYTHON ?= python3
BIN := .venv/bin
# Each process has a database of its own. A file's tests stay together, since they share costly fixtures.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile

.PHONY: run install test quick lint bench messages constraints

# make run ARGS="--demo --port 8080"
run: install
	@exec $(BIN)/datta up $(ARGS)

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Use o Python 3.11 ou mais novo: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@

test: install
	$(PYTEST) $(ARGS)

quick: install
	$(PYTEST) -m "not slow" $(ARGS)

# The checks load Django's settings, so they get a home of their own, in which no database runs.
lint: export DATTA_HOME := $(CURDIR)/build/lint-home
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PYTHONWARNINGS="ignore:Got an error checking a consistent migration history" $(BIN)/datta makemigrations --check --dry-run

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# Updates the English catalogue from the source and compiles both. Needs GNU gettext.
messages: install
	$(BIN)/python -m datta.locale.update

# Pins what is installed now.
constraints:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude datta-monitor --exclude pip --exclude setuptools > constraints.txt
