PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint pin

run: $(VENV)/.plain
	$(BIN)/rowcast train layers/rowcast/examples/penguins.csv -o penguins.rowcast
	$(BIN)/rowcast serve

test: $(VENV)/.dev tests/web/node_modules
	$(BIN)/pytest --numprocesses auto --dist loadfile $(PYTEST_OPTIONS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. To upgrade: pip install --upgrade, make test, make pin.
pin:
	$(BIN)/pip list --format=freeze --exclude rowcast --exclude pip | sed 's/+cpu$$//' > constraints.txt

# axe-core, for the browser tests. Without Node, those that need it skip.
tests/web/node_modules: tests/web/package-lock.json
	if command -v npm >/dev/null; then npm ci --silent --prefix tests/web; fi

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.plain
