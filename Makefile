# Each target creates .venv and installs what it needs.
PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
# Python compiles what it imports, and keeps it: minutes less than compiling all of torch, or our code in every child.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE
# One thread for each of the two test processes.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest

.PHONY: demo test test-library test-slicer test-desktop test-slow test-published docs lint validate benchmark checkpoint search-weights lumen-network system-packages

demo: .venv/.demo
	$(BIN)/coronary-topology demo --out demo

test: test-library test-slicer

test-library: .venv/.dev system-packages
	$(PYTEST) -n 2 --ignore Testing/slicer_module $(ARGS)

test-slicer: .venv/.dev system-packages
	$(PYTEST) -n 2 Testing/slicer_module $(ARGS)

test-desktop:
	$(PYTHON) -m Testing.desktop "$(SLICER)" $(ARGS)

test-slow: .venv/.dev
	$(BIN)/python -m pytest -m slow --ignore Testing/slicer_module $(ARGS)

# make test-published CTA=study.zip. It downloads several GB.
test-published: .venv/.train
	$(BIN)/python -m training.published $(if $(CTA),--cta "$(CTA)") $(ARGS)

docs: .venv/.docs
	$(BIN)/python -m Testing.manual
	$(BIN)/mkdocs build

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every figure of accuracy, into docs/validation.md: about an hour on two cores.
validate: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m Testing.validation $(ARGS)

benchmark: .venv/.benchmark
	$(BIN)/python -m Testing.benchmarks.speed

# The shipped checkpoint, from phantoms alone: about five minutes on one core.
checkpoint: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m training.fit --data phantom:24 --backbone small --loss baseline --epochs 8 --out build/phantom-checkpoint
	cp build/phantom-checkpoint/best.safetensors CoronaryTopologyLib/segmentation/phantom-small.safetensors

# The weights of the search for ostia and gaps, from phantoms alone: about five minutes on one core.
search-weights: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m training.tree

# The shipped lumen network, from drawn arteries alone: about four hours on one core.
lumen-network: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m training.lumen --out CoronaryTopologyLib/lumen/network.npz

system-packages:
	@sh Testing/system_packages.sh

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/python
	$(INSTALL) $(TORCH) --editable ".[segment]"
	touch $@

.venv/.train: pyproject.toml | $(BIN)/python
	$(INSTALL) $(TORCH) --editable ".[train,dicom]"
	touch $@

.venv/.docs: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable ".[docs]"
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/.demo .venv/.train .venv/.docs

.venv/.benchmark: .venv/.dev
	$(INSTALL) --editable ".[benchmark]"
	touch $@
