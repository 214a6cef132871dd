PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.base
	$(BIN)/cottoneye demo

test: .venv/.full
	$(BIN)/pytest -q

lint: .venv/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# The pin holds for the tests alone, because this release has a small CPU build.
.venv/.full: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[train,app,heic,dev]" torch==2.13.0
	touch $@ .venv/.base
