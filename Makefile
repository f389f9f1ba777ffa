PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint minisat

# Screen and model Ant Colony System in a fresh folder, and write the report.
demo: .venv/.core
	rm -rf build/demo
	$(BIN)/tunewright demo --folder build/demo

test: .venv/.dev
	$(BIN)/pytest -n auto --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Tune a real solver. It needs minisat on the PATH.
minisat: .venv/.core
	$(BIN)/python examples/minisat/generate.py
	$(BIN)/tunewright tune examples/minisat/study.toml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[solvers]'
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.core
