# Needs Python 3.14 and make. Everything else is installed on demand: Debian's
# packages with apt-get, and the rest into .venv, .cache and tests/lint/node_modules.

PYTHON ?= python$(shell cat .python-version)
WORKERS ?= 3
export PIFOX_CACHE ?= $(CURDIR)/.cache/pifox

BIN := $(CURDIR)/.venv/bin
# A recipe that starts with this has the Node that PiFox's own set-up chose on its PATH.
WITH_NODE = node="$$(PIFOX_ENGINE=chromium "$(BIN)/pifoxctl" setup --print-node)" && PATH="$${node%/*}:$$PATH" &&

.PHONY: test apps test-install tools lint lint-python lint-js format demo soak bench setup clean
.NOTPARALLEL:

test: lint
	"$(BIN)/python" -m compileall -q pifoxd pifoxctl
	$(WITH_NODE) "$(BIN)/pytest" -q -n $(WORKERS) --dist loadgroup --no-loadscope-reorder $(ARGS)

# Real widget libraries and applications. Gitea and code-server come from conda-forge, and need micromamba.
apps: setup
	$(WITH_NODE) "$(BIN)/pytest" -q --apps --all tests/apps $(ARGS)

# From a wheel and from a git URL, with pip and with uv. The git URL holds only what is committed.
test-install: setup
	$(WITH_NODE) PIFOX_TEST_INSTALL=1 "$(BIN)/pytest" -q --all tests/hosts/test_package.py $(ARGS)

# Run this after changing a tool.
tools: .venv/.run
	"$(BIN)/python" -m pifoxctl.pi
	PYTHONUTF8=1 "$(BIN)/python" -m pifoxd.tools.reference > docs/tools.md

lint: lint-python lint-js

lint-python: .venv/.dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

lint-js: setup
	$(WITH_NODE) tests/lint/run

format: setup
	"$(BIN)/ruff" format
	"$(BIN)/ruff" check --fix
	$(WITH_NODE) tests/lint/run --write

demo: .venv/.run
	.ci/packages chromium
	"$(BIN)/pifoxctl" demo

soak: setup
	$(WITH_NODE) "$(BIN)/python" -m tests.soak $(ARGS)

bench: setup
	$(WITH_NODE) "$(BIN)/python" -m tests.bench $(ARGS)

setup: .venv/.dev
	.ci/packages chromium firefox-esr python3.11-doc xvfb xdotool openbox git systemd searx \
		at-spi2-core dbus-daemon zenity gtk-3-examples gtk-4-examples
	$(WITH_NODE) node --version

.venv/bin/pip:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("PiFox needs Python 3.14 or later")'
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/packages python3-venv
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | .venv/bin/pip
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: pyproject.toml | .venv/bin/pip
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.run

clean:
	rm -rf .venv .cache tests/lint/node_modules .*_cache .hypothesis
