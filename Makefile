# Every target sets up what it needs, in .venv (and .venv-peers for the benchmark's peers).
PYTHON ?= python3
# On Linux, PyPI's default torch is a CUDA build of several GB; override to pick your own.
TORCH ?= torch==2.13.0
BIN := .venv/bin
DEMO_RUN := runs/demo
RULE_TESTS := tests/envs/spider tests/envs/poker_slide tests/envs/core \
	$(addprefix tests/envs/test_,hidden_cards.py pins.py properties.py whole_games.py)

.PHONY: demo test test-bounds lint bench clean

demo: .venv/.ready
	$(BIN)/solitaire train Spider-1Suit-v0 --steps 300000 --seed 0 --out $(DEMO_RUN) --overwrite
	$(BIN)/solitaire eval Spider-1Suit-v0 --games 1000 --agent random --agent greedy --agent $(DEMO_RUN)
	$(BIN)/solitaire watch Spider-1Suit-v0
	$(BIN)/solitaire watch PokerSlide-v0

test: .venv/.ready
	$(BIN)/pytest

test-bounds: .venv/.ready
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(RULE_TESTS)

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# BENCH="--json speed.json --plot speed.png" keeps the results.
bench: .venv/.ready .venv-peers/.ready
	$(BIN)/python benchmarks/speed.py --peers .venv-peers/bin/python $(BENCH)
	$(BIN)/python benchmarks/overheads.py

clean:
	rm -rf .venv .venv-peers dist

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[train,ray,dev]"
	touch $@

.venv-peers/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	touch $@
