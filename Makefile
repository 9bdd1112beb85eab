PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: demo test test-lowest lint benchmark

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" snakemake reports

test: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest --quiet --numprocesses auto --dist loadfile

# Each `>=` of pyproject.toml as `==`. The Slurm plugin comes last, as it needs a later pandas 2.2.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '"[a-z0-9-]+>=[0-9.]+' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/pip install --quiet uv  # pip takes very long to match an old s3fs with moto.
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable '.[test]'
	PYTHONWARNINGS=ignore::FutureWarning PATH="$(CURDIR)/$(LOWEST)/bin:$$PATH" pytest --quiet --numprocesses auto --dist loadfile
	$(LOWEST)/bin/pip install --quiet "$$(grep slurm $(LOWEST)/lowest.txt)"
	$(LOWEST)/bin/pytest --quiet tests/pipeline -k slurm

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
