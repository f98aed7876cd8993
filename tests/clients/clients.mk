# The official MCP clients for TypeScript and Python, and the conformance suite.

CLIENTS := tests/clients
VENV := build/host/venv

.PHONY: clients lint-clients

clients: deps $(CLIENTS)/node_modules/.package-lock.json $(VENV)/installed build/host/node22/bin/node

$(CLIENTS)/node_modules/.package-lock.json: $(CLIENTS)/package.json $(CLIENTS)/package-lock.json
	@echo "Fetching the TypeScript MCP client and the conformance suite with npm"
	cd $(CLIENTS) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(VENV)/installed: $(CLIENTS)/requirements.txt
	@echo "Fetching the Python MCP client with pip"
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# The conformance suite needs Node 22, which Debian 13 does not have.
build/host/node22/bin/node:
	@if node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; then \
		mkdir -p $(@D) && ln -s "$$(command -v node)" $@; \
	elif command -v micromamba >/dev/null; then \
		echo "Fetching Node 22 with micromamba" && micromamba create --quiet --yes --prefix $(abspath build/host/node22) --channel conda-forge nodejs=22; \
	else \
		echo "make: error: the MCP conformance suite needs Node 22; install that, or micromamba" >&2 && exit 1; \
	fi

lint-clients: clients
	cd $(CLIENTS) && node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --module nodenext --target es2022 client.js
	$(VENV)/bin/ruff check --quiet --no-cache $(CLIENTS)/*.py
	$(VENV)/bin/mypy --strict --cache-dir build/mypy $(CLIENTS)/*.py
