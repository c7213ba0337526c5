PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q

unexport PYTHONDONTWRITEBYTECODE # the tests start many processes

.PHONY: demo test lint test-engines bench

demo: .venv/.installed
	$(BIN)/qpi demo

test: lint
	$(PYTEST) -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Spark, Trino and the long drill. One at a time: each engine is a JVM.
test-engines: .venv/.installed-dev
	$(BIN)/python -m pip install -q -e '.[spark]'
	bash .ci/install-engines
	$(PYTEST) -m slow_engine

bench: .venv/.installed-dev
	$(BIN)/python -m tests.benchmarks $(ONLY)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@
