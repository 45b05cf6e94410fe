# Every target sets up what it needs, in .venv or in a .venv-* beside it.
PYTHON ?= python3
# On Linux, PyPI's torch is a CUDA build of several GB, so CPU builds are tried first: this one,
# wherever pip already looks, then the newest that PyTorch offers. Set TORCH to pick your own.
TORCH ?= torch==2.13.0+cpu
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
SITE := -c "import sysconfig; print(sysconfig.get_path('purelib'))"
# Into the venv that is being made.
INSTALL = $(@D)/bin/pip install --quiet --prefer-binary
# The commit that `make bench` compares with.
AGAINST ?= af820d8
DEMO_RUN := runs/demo
RULE_TESTS := tests/envs/spider tests/envs/poker_slide tests/envs/core \
	$(addprefix tests/envs/test_,hidden_cards.py pins.py properties.py whole_games.py)
LIBRARY_TESTS := tests/envs $(addprefix tests/agents/,cli evaluation learning records)
# A file's tests share their fixtures, so they go to one process.
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: demo test quick test-bounds test-lowest test-rllib test-trl lint docs bench clean

demo: .venv/.demo
	if $(BIN)/python -c "import sb3_contrib" 2>/dev/null; then \
		$(BIN)/solitaire train Spider-1Suit-v0 --steps 300000 --seed 0 --out $(DEMO_RUN) --overwrite \
		&& $(BIN)/solitaire eval Spider-1Suit-v0 --agent random --agent greedy --agent $(DEMO_RUN); \
	else \
		echo "The train extra could not be installed here, so the demo trains nothing." \
		&& $(BIN)/solitaire eval Spider-1Suit-v0 --agent random --agent greedy; \
	fi
	$(BIN)/solitaire watch Spider-1Suit-v0
	$(BIN)/solitaire watch PokerSlide-v0

test: .venv/.ready .venv-tianshou/.ready
	$(PYTEST)

quick: .venv/.ready
	$(PYTEST) -m "not slow"

# The comparison with treys is slow in treys itself, and the test before it scores the same hands.
test-bounds: .venv/.ready
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(RULE_TESTS) -k "not treys"

# The oldest NumPy and SciPy have wheels for Python 3.10 and 3.11 only.
test-lowest: .venv-lowest/.ready
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/numba .venv-lowest/bin/pytest -m "not slow" $(LIBRARY_TESTS)

test-rllib: .venv-rllib/.ready
	.venv-rllib/bin/python -m pytest tests/examples/test_rllib_example.py

test-trl: .venv-trl/.ready
	.venv-trl/bin/python -m pytest tests/examples/test_trl_example.py

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.ready
	$(BIN)/mkdocs build --strict

# BENCH="--json speed.json --plot speed.png" keeps the results.
bench: .venv/.ready .venv-peers/.ready runs/$(AGAINST)
	$(BIN)/python benchmarks/speed.py --peers .venv-peers/bin/python $(BENCH)
	$(BIN)/python benchmarks/overheads.py
	$(BIN)/python benchmarks/against.py runs/$(AGAINST)

runs/$(AGAINST):
	mkdir -p $@.partial
	git archive $(AGAINST) | tar -x -C $@.partial
	mv $@.partial $@

clean:
	rm -rf .venv .venv-lowest .venv-tianshou .venv-rllib .venv-trl .venv-peers dist site

# With no CPU build to be had, the train extra installs whichever torch PyPI has for this machine.
.venv/.torch .venv-lowest/.torch:
	$(PYTHON) -m venv $(@D)
	$(INSTALL) "$(TORCH)" 2>/dev/null || $(INSTALL) --index-url $(TORCH_CPU_INDEX) torch || true
	touch $@

.venv/.demo: pyproject.toml | .venv/.torch
	$(INSTALL) --editable ".[train]" || $(INSTALL) --editable .
	touch $@

.venv/.ready: pyproject.toml | .venv/.torch
	$(INSTALL) --editable ".[train,ray,inspect,dev]"
	touch $@

# Each `name>=version` of pyproject.toml becomes the constraint `name==version`.
.venv-lowest/.ready: pyproject.toml | .venv-lowest/.torch
	grep -oE '"[][a-z0-9-]+>=[0-9.]+' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(@D)/lowest.txt
	$(INSTALL) --constraint $(@D)/lowest.txt --editable ".[train,ray]" hypothesis pytest treys
	touch $@

# Tianshou needs an older filelock, RLlib an older Gymnasium, and TRL is large, so each gets a venv
# that borrows the rest, torch included, from .venv.
.venv-tianshou/.ready: LIBRARY := tianshou>=2.1,<3; python_version>='3.11'
.venv-rllib/.ready: LIBRARY := ray[rllib]
.venv-trl/.ready: LIBRARY := trl
.venv-tianshou/.ready .venv-rllib/.ready .venv-trl/.ready: .venv/.ready
	$(BIN)/python -m venv --clear --without-pip $(@D)
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" \
		> "$$($(@D)/bin/python $(SITE))/borrowed.pth"
	$(@D)/bin/python -m pip install --quiet --prefer-binary --no-compile "$(LIBRARY)"
	touch $@

.venv-peers/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	touch $@
