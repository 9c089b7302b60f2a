PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The Python of the machine that runs gpu-check, and the folder for its results.
GPU_PYTHON ?= 3.12
OUT ?= build

.PHONY: demo test test-slow test-quick test-oldest proofs lint docs examples lowering notebooks gpu-wheels gpu-check

demo: $(VENV)/.demo
	$(BIN)/stickzoo segment --example

test: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: $(VENV)/.test
	$(BIN)/pytest -n 2 -m slow

proofs: $(VENV)/.test
	$(BIN)/pytest -n 2 -m proof

# Every reader, a proof of each kind of kernel, and the paths that lean on other libraries.
test-quick: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile @tests/quick.txt

test-oldest:
	mkdir -p build
	$(PYTHON) .ci/oldest.py >build/oldest.txt
	PIP_CONSTRAINT=$(CURDIR)/build/oldest.txt $(MAKE) test-quick VENV=$(VENV)-oldest

lowering: $(VENV)/.test
	$(BIN)/pytest -n 2 -m lowering

examples: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m example

# Any warning, such as a broken link or a page that the contents leave out, fails the build.
docs: $(VENV)/.dev
	rm -rf site
	PATH="$(abspath $(BIN)):$$PATH" sphinx-build --fail-on-warning --quiet --conf-dir docs . site/html --doctree-dir site/doctrees
	@echo "Open site/html/index.html"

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

# All that gpu-check needs beside JAX and NumPyro, which bring their own NumPy.
gpu-wheels:
	rm -rf wheels
	$(PYTHON) -m pip download --dest wheels --only-binary :all: --python-version $(GPU_PYTHON) \
		$(foreach glibc,2_17 2_24 2_27 2_28 2_34,--platform manylinux_$(glibc)_x86_64) --platform manylinux2014_x86_64 \
		jaxtyping pandas platformdirs psutil PyStemmer pytest regex rich sentencex wordfreq
	rm wheels/numpy-*
	$(PYTHON) benchmarks/gpu_check/trim.py wheels/wordfreq-*

gpu-check:
	$(PYTHON) benchmarks/gpu_check --out $(OUT)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "stickzoo needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check --editable .
	touch $@

$(VENV)/.test $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check --editable '.[$*]'
	touch $@
