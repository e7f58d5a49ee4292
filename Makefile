PYTHON ?= python3
BIN := .venv/bin
SAMPLE := src/leakdistill/data/sample

.PHONY: demo test

# Trains on the packaged sample for a few minutes, then parses and scores with the result.
demo: .venv/installed
	$(BIN)/leakdistill train leakdistill-small --train $(SAMPLE)-train.txt --dev $(SAMPLE)-dev.txt \
		--out runs/demo --set batch_tokens=120 --set epochs=10 --set evaluations=1
	$(BIN)/leakdistill parse --model runs/demo -i $(SAMPLE)-dev.txt -o runs/demo-pred.txt
	$(BIN)/leakdistill score runs/demo-pred.txt $(SAMPLE)-dev.txt
	$(BIN)/leakdistill parse --model runs/demo "The girl doesn't want to leave."

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,serve,spacy,dev]'
	touch $@
