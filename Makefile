BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: book lab replicate test lint results bench

book: .venv/.book
	$(BIN)/radlib build

# JupyterLab starts in this folder, so that it can follow a lesson's links into book/.
# A kernel starts in its notebook's folder, so the paths are absolute.
lab: .venv/.lab
	RADLIB_OUT="$(CURDIR)/build/lab" RADLIB_DATA="$$([ -z "$$RADLIB_DATA" ] || realpath "$$RADLIB_DATA")" \
	    $(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks $(OPTIONS)

# Downloads over 1.7 GB into RADLIB_DATA, or else data/. OPTIONS=--yes accepts the licences unasked.
replicate: .venv/.fetch
	$(BIN)/python -m radlib.build.replicate $(OPTIONS)

# Each core already has a worker, so the matrix libraries' own threads would only wait for one.
test: export OMP_NUM_THREADS := 1
test: export OPENBLAS_NUM_THREADS := 1
test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --doctest-modules radlib
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m tests.docstrings
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs RADLIB_DATA. The only thing that writes book/results. ONLY="jim readings" names records.
results: .venv/.book
	$(BIN)/python -m radlib.build.results $(ONLY)

# ONLY="scans region" names benchmarks.
bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ONLY)

$(BIN)/python:
	python3 -m venv .venv

.venv/.book: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.lab: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[lab]"
	touch $@ .venv/.book

.venv/.fetch: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[fetch]"
	touch $@ .venv/.book

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/.book
