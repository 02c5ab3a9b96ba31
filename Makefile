PYTHON ?= python3
BIN := .venv/bin
ON_WINDOWS := tests/test_systems.py tests/test_folders.py \
	tests/test_releases.py::test_a_stored_run_opens_whole \
	tests/test_releases.py::test_an_unfinished_run_resumes
# Wine is slow, and these would tell nothing new there.
NOT_ON_WINDOWS := ascii or damaged or changed or lost or format_1
ON_OLDEST := tests/test_compiler_grammar.py tests/test_instruction_sets.py -k 'not without_avx'

.PHONY: league test test-all test-windows test-arm test-oldest check benchmark

league: .venv/.installed
	$(BIN)/simulate run configs/pig_league.yaml

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto -m "not slow"

test-all: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

# Under Wine, which .ci/wine sets up: the tests of what systems do differently, and then
# the same commands on both systems.
test-windows: .venv/.installed-dev
	.ci/wine -m pytest -q -n 2 -p no:cacheprovider $(ON_WINDOWS) -k 'not ($(NOT_ON_WINDOWS))'
	$(BIN)/pytest -q -n 2 tests/against_windows.py

# Under qemu, which .ci/arm sets up: every shipped game against the rules as plain Python.
# Tables of two and of more need different kernels, so they compile side by side.
test-arm:
	echo two more | xargs -n 1 -P 2 .ci/arm tests/every_game.py ARM64

# On the oldest llvmlite that pyproject.toml allows, which has another LLVM.
test-oldest: .venv/.installed-dev
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/oldest llvmlite==0.44.0
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest -q -n auto $(ON_OLDEST)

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
