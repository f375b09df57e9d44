# Every target sets up the Python packages that it needs in a local virtual environment.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs formal notebooks exercises

demo: $(VENV)/.with-base
	$(BIN)/exactattn recover examples/demo_model.json
	@echo
	$(BIN)/proofs-check run proposition-3.1 theorem-5.1
	@echo
	$(BIN)/proofs-check run examples/every_length.py --explain

test: $(VENV)/.with-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.with-docs
	$(BIN)/mkdocs build --strict

formal:
	@formal/check

# Jupyter needs to be told when it runs as root, as it does in most containers.
notebooks: $(VENV)/.with-notebooks
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

exercises: $(VENV)/.with-notebooks
	$(BIN)/python notebooks/build.py --exercises exercises

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
