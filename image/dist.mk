# Releases: docs/image.md and docs/release.md say more.

RELEASE := build/release
VERSION := $(file <mkosi.version)
WORKSTATIONS := $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64)
PORTABLE := gar-verify garctl
# These name files, and come from the command line alone: a variable of such a name may hold a secret.
KEY :=
CERT :=
SSH_KEY :=

.PHONY: deps-release pins release-image reproduce dist sign test-dist test-clone

deps-release:
	@image/deps release

pins: deps-release ## Pin the packages that Debian serves now, in image/packages.lock
	@image/pins

# Unlike `make image`, this takes no compiler from the computer and no package that is not pinned.
release-image dist: export GAR_PINNED := 1
release-image: deps-release
	@rm -rf $(RELEASE) && mkdir -p $(RELEASE)
	@image/jars $(RELEASE)/java
	@image/go build $(GO_FLAGS) -o $(RELEASE)/bin/ $(addprefix ./cmd/,$(SHIPPED))
	$(call assemble,$(RELEASE),$(RELEASE)/bin)

reproduce: deps-release ## Build the last commit's release image twice from nothing, and compare
	@image/reproduce build/reproduce

checksums = cd dist && sha256sum gar* >SHA256SUMS

dist: release-image ## Write a release into dist/; SSH_KEY=FILE signs its update bundle
	@rm -rf dist && mkdir dist
	@image/package $(RELEASE)/gar.raw dist/gar-$(VERSION) $(SSH_KEY)
	@for target in $(WORKSTATIONS); do for program in $(PORTABLE); do \
		GOOS=$${target%-*} GOARCH=$${target#*-} image/go build $(GO_FLAGS) -o dist/$$program-$(VERSION)-$$target ./cmd/$$program; \
	done; done
	@for file in dist/*-windows-*; do mv $$file $$file.exe; done
	@image/sbom $(RELEASE) >dist/gar-$(VERSION).cdx.json
	@$(checksums)
	@ls -sh1 dist

ifneq ($(filter sign,$(MAKECMDGOALS)),)
ifeq ($(and $(wildcard $(KEY)),$(wildcard $(CERT)),$(wildcard $(SSH_KEY))),)
$(error make sign needs three files: KEY=db.key CERT=db.crt SSH_KEY=FILE. docs/release.md says how to make them)
endif
endif

sign: release-image ## Add a release signed for Secure Boot to dist/, given KEY, CERT and SSH_KEY
	@mkdir -p dist
	@image/sign $(RELEASE)/gar.raw $(RELEASE)/signed.raw $(KEY) $(CERT)
	@image/package $(RELEASE)/signed.raw dist/gar-$(VERSION)-signed $(SSH_KEY)
	@$(checksums)
	@ls -sh1 dist/*-signed.*
	@echo 'To enrol the certificate, boot with the firmware in setup mode: docs/release.md says how.'

test-dist: deps dist ## Boot the release away from the checkout, and try a wrong pin
	$(call booted,-tags vm -timeout 25m -run '^TestDist' ./tests)

test-clone: ## Run `make demo` in a clone of the last commit
	clone=$$(mktemp -d -p /var/tmp) && trap '$(if $(AS_ROOT),sudo )rm -rf "$$clone"' EXIT && \
		git clone --quiet "file://$(CURDIR)" "$$clone" && $(MAKE) -C "$$clone" demo </dev/null | cat
