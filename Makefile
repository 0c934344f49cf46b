PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(shell find csrc -name '*.?pp' -o -name '*.pyx' -o -name '*.pxi')

.PHONY: run test test-slow lint bench

run: .venv/built
	$(BIN)/pyulerl race train
	$(BIN)/pyulerl view --record runs/driver.gif
	@echo "Open that file, or watch the driver in a window with: $(BIN)/pyulerl view"

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-slow: .venv/has-test
	$(BIN)/pytest tests/slow

lint: .venv/has-lint
	bash .ci/lint

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m pytest bench

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "pyulerl needs Python 3.11 or newer; name one with PYTHON=..."; exit 2; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || \
		{ echo "pyulerl needs Python's venv module (Debian: apt install python3-venv)"; exit 2; }
	$(PYTHON) -m venv .venv

# Editable, so that the checkout is the one copy; it is built again when the C++ changes.
.venv/built: $(SOURCES) | $(BIN)/pip
	@command -v $(firstword $(CXX)) >/dev/null || \
		{ echo "pyulerl needs a C++ compiler (Debian: apt install g++)"; exit 2; }
	@$(BIN)/python -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_config_h_filename()))' || \
		{ echo "pyulerl needs Python's headers (Debian: apt install python3-dev)"; exit 2; }
	@echo "Building pyulerl; this takes about a minute."
	$(BIN)/pip install --quiet --editable .
	@touch $@

# Installs what one of the extras in pyproject.toml lists, without building the package again.
.venv/has-%: .venv/built
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	@touch $@
