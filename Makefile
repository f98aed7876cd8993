# `make help` lists the targets. docs/image.md, docs/release.md, docs/lab.md and docs/campaign.md say more.

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.NOTPARALLEL:

GOLANGCI_LINT_VERSION := v2.16.0
GOLANGCI_LINT := build/host/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# image/deps fills build/host with what this computer has, or with substitutes.
export JAVA_HOME := $(abspath build/host/jdk)
export PATH := $(abspath build/host/bin):$(PATH):/usr/sbin

.PHONY: help deps deps-go build image demo lock lint test test-unit test-container test-vm test-reboot test-crashes test-mutant campaign campaign-image mutants fuzz timings clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

deps: ## Install what this computer lacks, saying so first
	@image/deps all

deps-go:
	@image/deps go

java test-java lint-java bot lint-bot: deps
include plugins/java.mk
include tests/clients/clients.mk

GO_FLAGS := -trimpath -buildvcs=false -ldflags='-s -w'
GO_BUILD := CGO_ENABLED=0 go build $(GO_FLAGS)

build: deps-go ## Build the programs into bin/
	@$(GO_BUILD) -o bin/ ./cmd/...

SHIPPED := $(filter-out gar-lab gar-verify,$(notdir $(wildcard cmd/*)))
UNITS := $(wildcard $(addprefix units/*.,service socket mount automount path timer target slice))
SANDBOXED := $(notdir $(shell grep -l '^User=' units/*.service))
UNIT_EXTRAS := $(filter-out $(UNITS) $(addprefix units/,sandbox.conf sysusers.conf tmpfiles.conf),$(wildcard units/*))

# $(call place,DIR,FILES,DESTINATION) copies files into the /usr of DIR/overlay.
place = mkdir -p $(dir $1/overlay/usr/$3) && cp $2 $1/overlay/usr/$3

# $(call assemble,DIR,PROGRAMS) builds DIR/gar.raw from the jars in DIR/java and the folder PROGRAMS.
define assemble
@rm -rf $1/overlay
@$(call place,$1,$(addprefix $2/,$(SHIPPED)),bin/)
@$(call place,$1,$(UNITS),lib/systemd/system/)
@$(foreach unit,$(SANDBOXED),$(call place,$1,units/sandbox.conf,lib/systemd/system/$(unit).d/);)
@$(call place,$1,units/sysusers.conf,lib/sysusers.d/gar.conf)
@$(call place,$1,units/tmpfiles.conf,lib/tmpfiles.d/gar.conf)
@$(call place,$1,$(UNIT_EXTRAS),lib/gar/)
@$(call place,$1,$(GUARD_JAR:build/%=$1/%),share/gar/)
@$(call place,$1,$(CANARY_JARS:build/%=$1/%),share/gar/canary/)
@image/build $1/overlay $1/gar.raw
endef

image: deps build shipped-jars ## Build the disk image, build/gar.raw
	$(call assemble,build,bin)

include image/dist.mk

# The release image, but with crash points in gar-core and gar-exec.
campaign-image: image
	@rm -rf build/campaign && cp -r build/overlay build/campaign
	@$(GO_BUILD) -tags crashpoints -o build/campaign/usr/bin/ ./cmd/gar-core ./cmd/gar-exec
	@image/build build/campaign build/campaign.raw

mutants: deps-go
	@rm -rf build/mutants && go run ./tests/campaign/mutate build/mutants
	@for dir in build/mutants/*/; do $(GO_BUILD) -tags crashpoints -overlay $${dir}overlay.json -o $$dir ./cmd/gar-core; done

demo: image java bot ## Boot the appliance and play a guarded change
	@bin/gar-lab demo

lock: image java bot ## Write compatibility.lock from a qualification run
	bin/gar-lab lock compatibility.lock

lint: deps $(GOLANGCI_LINT) lint-java lint-bot lint-clients ## Run every linter
	go vet -tags container,vm,campaign ./...
	go vet -tags crashpoints ./internal/crashpoint
	GOOS=windows go build $(addprefix ./cmd/,$(PORTABLE))
	$(GOLANGCI_LINT) run
	git grep -lE --untracked '^#!/(usr/)?bin/(env )?(ba)?sh' -- ':!*.go' ':!*.md' | xargs shellcheck

$(GOLANGCI_LINT):
	@echo "Fetching and building golangci-lint $(GOLANGCI_LINT_VERSION)"
	GOBIN=$(abspath $(@D)) GOTOOLCHAIN=$$(go env GOVERSION)+auto go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

test: test-unit test-container test-crashes test-reboot ## Run the unit and container tests, a sample of crashes, and one VM test

test-unit: deps test-java ## Run the tests that need no root
	go test ./...

AS_ROOT = $(if $(filter-out 0,$(shell id -u)),-exec 'sudo -E env "PATH=$(PATH)"')

# $(call booted,FLAGS) runs tests that boot labs. It fails if one skips or none runs.
define booted
go test -v -count=1 $(AS_ROOT) $1 | tee build/$@.log
@! grep -E '^ *--- SKIP' build/$@.log || { echo 'make: error: a booted test must not skip' >&2; exit 1; }
@grep -q '^--- PASS' build/$@.log || { echo 'make: error: no test ran' >&2; exit 1; }
endef

test-container: image java bot clients ## Run the tests that boot the image in a container
	$(call booted,-tags container -timeout 25m ./tests/... ./internal/lab)

test-reboot: image java bot
	$(call booted,-tags vm -timeout 25m -run TestChangeSurvivesReboot ./tests/...)

test-vm: image java bot ## Run every test that boots the image in a VM
	$(call booted,-tags vm -timeout 3h -p 1 -skip '^TestDist' ./tests/... ./internal/lab)

test-crashes: campaign-image java ## Run a sample of the crash campaign; SEED=N repeats one
	$(call booted,-tags campaign -timeout 25m -run 'TestRelease|TestSample' ./tests/campaign $(if $(SEED),-seed $(SEED)))

campaign: campaign-image mutants java ## Run the whole crash campaign, which takes hours
	$(call booted,-tags campaign -timeout 12h -skip TestSample ./tests/campaign $(if $(SEED),-seed $(SEED)))

test-mutant: image java bot ## Show that the hostile agent's test fails without the scope check
	@rm -rf build/mutants && go run ./tests/campaign/mutate build/mutants
	@$(GO_BUILD) -overlay build/mutants/scope/overlay.json -o build/mutants/scope/ ./cmd/gar-core
	! go test -v -count=1 $(AS_ROOT) -tags container -run '^TestHostileAgent' ./tests -mutant $(abspath build/mutants/scope/gar-core) $(if $(SEED),-seed $(SEED)) >build/$@.log
	@grep 'an effect without authority' build/$@.log

FUZZTIME := 30s

fuzz: deps-go ## Fuzz each parser for FUZZTIME
	@git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0 "./$${file%/*}"; \
	done

timings: image java bot ## Time a change, each tool and garctl, in a container
	go test $(AS_ROOT) -tags container -timeout 30m -run '^$$' -bench . -benchtime 10x ./tests

clean: ## Remove bin/, build/ and dist/, but not the cache of image stages
	rm -rf bin build dist
