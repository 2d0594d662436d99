# Needs Python 3.11, 3.12 or 3.13. Everything is installed into .venv.
PYTHON ?= python3
SIZE ?= full
BIN := .venv/bin

# Libraries are compiled when first imported, and that must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench quality

demo: .venv/installed
	$(BIN)/conceptset demo

test: .venv/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-test
	$(BIN)/python -m tests.benchmarks.run --size $(SIZE)

quality: .venv/installed-test
	$(BIN)/python -m tests.benchmarks.quality $(PARTS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and "Python 3.11, 3.12 or 3.13 is needed (gensim has no release for 3.14): try make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

# Compiling every module in advance would double the time; those in use are compiled on import.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable

.venv/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/installed-all: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[lint,spark,test]'
	@touch $@ .venv/installed .venv/installed-lint .venv/installed-test

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ .venv/installed
