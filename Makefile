PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint models bench bench-accuracy bench-transfer bench-study soak test-systemd test-arm64

demo: .venv/.base
	$(BIN)/enose demo

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: .venv/.base
	$(BIN)/python models/rebuild.py

bench: .venv/peers/.done
	.venv/peers/bin/python -m tests.bench.speed
	.venv/peers/bin/python -m tests.bench.study --only beef

bench-accuracy: .venv/peers/.done
	.venv/peers/bin/python -m tests.bench.accuracy
	.venv/peers/bin/python -m tests.bench.days
	.venv/peers/bin/python -m tests.bench.matching

bench-transfer: .venv/.dev
	$(BIN)/python -m tests.bench.transfer

bench-study: .venv/.dev
	$(BIN)/python -m tests.bench.study

soak: .venv/.dev
	$(BIN)/python -m tests.bench.soak

test-systemd: .venv/.dev
	tests/machines/systemd.sh

test-arm64: .venv/.dev
	tests/machines/arm64.sh

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable '.[dev]'
	touch $@

# The peers need an older NumPy than constraints.txt pins, so they have an environment of their own.
.venv/peers/.done: pyproject.toml tests/bench/requirements.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --editable '.[dev]' --requirement tests/bench/requirements.txt
	touch $@
