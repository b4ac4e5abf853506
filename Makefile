PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# An exact release, installed first: a looser request lets pip choose a CUDA build of several gigabytes.
TORCH ?= torch==2.13.0
# The oldest ONNX Runtime that pyproject.toml allows, and the tokenizers release that training cannot use.
BOUNDARY_PACKAGES := onnxruntime==1.23.2 tokenizers==1.0.1

.PHONY: demo test

demo: $(VENV)/.base
	echo "Българите обичат морето. Те ходят там всяко лято." | $(BIN)/treewright parse
	echo "The parser uses what you already know." | $(BIN)/treewright parse --output tree

test: $(VENV)/.dev $(VENV)/boundary node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/tsc
	PYTHONPATH=$(VENV)/boundary $(BIN)/pytest -q tests/end_to_end/test_dependency_versions.py
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet -e ".[train,server,ray,spacy,dev]"
	touch $@

$(VENV)/boundary: Makefile $(VENV)/.base
	$(BIN)/pip install --quiet --no-deps --upgrade --target $@ $(BOUNDARY_PACKAGES)
	touch $@

# TypeScript checks the JSDoc types of the workbench page's scripts (see tsconfig.json).
node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund
	touch $@
