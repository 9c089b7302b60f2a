PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow lint examples lowering notebooks

demo: $(VENV)/.demo
	$(BIN)/stickzoo segment --example

test: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: $(VENV)/.test
	$(BIN)/pytest -n 2 -m slow

lowering: $(VENV)/.test
	$(BIN)/pytest -n 2 -m lowering

examples: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m example

# import-linter cannot follow an editable install of this layout, so it reads a built copy.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	PYTHONPATH=build/installed $(BIN)/lint-imports --no-cache

notebooks: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" jupyter execute --inplace notebooks/*.ipynb

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "stickzoo needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check --editable .
	touch $@

$(VENV)/.test $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check --editable '.[$*]'
	touch $@
