PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint pin

run: $(VENV)/.plain
	$(BIN)/rowcast train layers/rowcast/examples/penguins.csv -o penguins.rowcast

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --dist loadfile $(PYTEST_OPTIONS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. To upgrade: pip install --upgrade, make test, make pin.
pin:
	$(BIN)/pip list --format=freeze --exclude rowcast --exclude pip | sed 's/+cpu$$//' > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.plain
