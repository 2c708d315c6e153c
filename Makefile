PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: run test check bench pins messages

run: .venv/installed
	$(BIN)/shopkeeper serve

test: .venv/dev-installed
	$(BIN)/pytest -q -n auto --dist worksteal

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ARGS="--peer-url URL --peer-pid PID" adds a peer. See docs/performance.md.
bench: .venv/dev-installed
	$(BIN)/python -m bench.compare $(ARGS)

# Needs uv. Run it after changing dependencies in pyproject.toml.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(COMPILE) --all-extras --group dev -o requirements-dev.txt
	$(COMPILE) -c requirements-dev.txt -o requirements.txt

# Run it after changing what shoppers read, then translate what is new. See docs/languages.md.
messages: .venv/dev-installed
	$(BIN)/pybabel -q extract -F pyproject.toml -k say -k plural:1,2 --no-location --sort-output \
		--project Shopkeeper -o .venv/messages.pot agent executor language protocol server
	for code in $(basename $(notdir $(wildcard language/catalogs/*.po))); do \
		$(BIN)/pybabel -q update -i .venv/messages.pot -l $$code -o language/catalogs/$$code.po \
			--width 100 --no-fuzzy-matching --ignore-obsolete || exit; \
	done

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shopkeeper needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(PIP) install --no-deps -r requirements.txt -e .
	touch $@

.venv/dev-installed: requirements-dev.txt pyproject.toml | $(BIN)/python
	$(PIP) install --no-deps -r requirements-dev.txt -e .
	touch $@ .venv/installed
