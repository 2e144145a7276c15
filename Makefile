# Each target does all the set-up that it needs, in .venv.
PYTHON ?= $(shell command -v python3.15 || command -v python3.14 || echo python3)
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/product
	$(BIN)/slicecast demo

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

BENCHMARKS ?= build scale counting report dialects simulation decisions level controlm matrix

bench: .venv/bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("slicecast needs Python 3.14 or later. Name it: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev .venv/bench: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
