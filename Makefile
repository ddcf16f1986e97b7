PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint format

install: .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev,int8]"
	touch $@

demo: install
	@printf 'Shuffled:\n\n'
	@cat examples/story.txt
	@printf '\nIn order:\n\n'
	@$(BIN)/berson order examples/story.txt

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
