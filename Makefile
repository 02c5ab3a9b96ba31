PYTHON ?= python3
BIN := .venv/bin

.PHONY: league test check benchmark

league: .venv/.installed
	$(BIN)/simulate run configs/pig_league.yaml

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

check: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmark: .venv/.installed-benchmark
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
