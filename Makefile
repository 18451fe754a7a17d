# `make help` lists the targets.

PREFIX ?= /usr/local
DURATION ?= 600
CFLAGS ?= -O2 -g
# Given to every `swift build`. Changing them rebuilds everything.
export SWIFT_FLAGS ?=

VERSION := 2.0.0
# The last release.
BASE ?= 6823e7d
RELEASE = $(shell SWIFT_FLAGS='$(SWIFT_FLAGS)' Scripts/find-products release)
BUILD_RELEASE := swift build $(SWIFT_FLAGS) --configuration release
# The other packages build in the root's folder, where they find CoKit already compiled. SwiftPM reuses that
# folder's plan, whichever package it is for, while flags and environment are the same: the variable tells them apart.
EXAMPLES := --package-path Examples --scratch-path .build
BUILD_EXAMPLES := COKIT_PACKAGE=Examples swift build $(SWIFT_FLAGS) $(EXAMPLES)
BUILD_BENCHMARKS := COKIT_PACKAGE=Benchmarks $(BUILD_RELEASE) --package-path Benchmarks --scratch-path .build
CORE_TESTS := '^CoCoreTests\.'

BUILD_PACKAGES := libbsd-dev libcurl4-openssl-dev libxml2-dev libsqlite3-dev libssl-dev zlib1g-dev pkg-config
TEST_PACKAGES := gcc g++ libdw1 python3 openssl curl nghttp2-server libhiredis-dev libpq-dev

# SwiftPM locks its build folder, and runs its own jobs in parallel.
.NOTPARALLEL:
.PHONY: help run test test-debug test-release test-static test-engine test-nonblocking test-manual \
	test-fallbacks test-swiftbuild test-models soak bench lint docs api-check feedfetcher library \
	install install-feedfetcher install-library clean build-packages test-packages

help: ## List these targets
	@awk -F ':.*## ' 'NF == 2 { printf "make %-20s %s\n", $$1, $$2 }' Makefile

run: feedfetcher ## Fetch the sample feeds into a scratch database, and show their headlines
	@scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		"$(RELEASE)/feedfetcher" --db "$$scratch/feeds.db" fetch Examples/FeedFetcher/Samples/* && \
		"$(RELEASE)/feedfetcher" --db "$$scratch/feeds.db" items

test: ## Run the tests: Swift in debug, in release and linked statically, C, and the manual
test: test-debug test-release test-static test-engine test-nonblocking test-manual

# The core's suite counts live coroutines and stacks, so it has a process to itself.
test-debug test-release: test-%: test-packages
	swift build $(SWIFT_FLAGS) --configuration $* --build-tests
	COKIT_CENSUS=1 Scripts/run-tests $* --disable-xctest --filter $(CORE_TESTS)
	Scripts/run-tests $* --skip $(CORE_TESTS)
	$(BUILD_EXAMPLES) --configuration $* --build-tests --disable-xctest
	Scripts/run-tests $* --disable-xctest $(EXAMPLES)
	Tests/Linking/run "$$(Scripts/find-products $*)"

test-static: test-packages
	$(BUILD_RELEASE) --product feedfetcher
	Tests/Linking/run "$(RELEASE)" static
	Tests/Linking/mutexes "$(RELEASE)"

test-engine: test-packages
	Tests/Engine/run

test-nonblocking: test-packages
	Tests/Nonblocking/run

test-manual: test-packages
	Tests/Manual/run

test-fallbacks: test-packages ## Run the core's tests on the paths for older kernels and other runtimes
	$(BUILD_RELEASE) --build-tests
	COKIT_CENSUS=1 COKIT_FALLBACKS=mprotect,runtime-calls,atomic-locks \
		Scripts/run-tests release --disable-xctest --filter $(CORE_TESTS)

# Only CoCore, which is enough for the scripts that look into a build folder. SWIFT_FLAGS can choose it for any target.
test-swiftbuild: export override SWIFT_FLAGS += --build-system swiftbuild
test-swiftbuild: test-packages ## Build and link CoCore with SwiftPM's other build system, Swift Build
	swift build $(SWIFT_FLAGS) --target CoCore
	Tests/Linking/run "$$(Scripts/find-products debug)"

test-models: ## Check the engine's lock-free protocols in every order, with weak memory
	@Scripts/need-packages gcc binutils python3 libbsd-dev
	Tests/Models/run

soak: build-packages ## Stress the runtime for DURATION=600 seconds
	$(BUILD_RELEASE) --product soak
	"$(RELEASE)/soak" $(DURATION)

bench: feedfetcher ## Measure CoKit beside each installed peer; BENCH=--help lists the options
	@Scripts/need-packages python3 wrk curl openssl libhiredis-dev libpq-dev
	$(BUILD_EXAMPLES) --configuration release --product hello-server
	$(BUILD_BENCHMARKS)
	python3 Benchmarks/run.py --products "$(RELEASE)" $(BENCH)

lint: ## Check the format and style of the Swift, C, Python and shell
	Scripts/lint

docs: build-packages ## Build the API reference into .build/docs
	Scripts/build-docs

api-check: build-packages ## Fail if the API of the last release, or of BASE=revision, breaks where CHANGELOG.md is silent
	@Scripts/need-packages gcc python3
	Scripts/check-api "$(BASE)"

install: install-feedfetcher install-library ## Install feedfetcher and the C library under PREFIX=/usr/local

install-feedfetcher: feedfetcher
	install -D "$(RELEASE)/feedfetcher" "$(DESTDIR)$(PREFIX)/bin/feedfetcher"

install-library: library ## Install only the C libraries, cco and cco-nonblocking, which need no Swift
	install -D -m 644 .build/c/libcco.a "$(DESTDIR)$(PREFIX)/lib/libcco.a"
	install -D -m 644 Sources/CCoCore/include/cco.h "$(DESTDIR)$(PREFIX)/include/cco.h"
	Scripts/describe-library "$(PREFIX)" $(VERSION) >.build/c/cco.pc
	install -D -m 644 .build/c/cco.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig/cco.pc"
	install -m 644 .build/c/libcco-nonblocking.a "$(DESTDIR)$(PREFIX)/lib"
	install -m 644 Sources/CCoNonblocking/include/cco_nonblocking.h "$(DESTDIR)$(PREFIX)/include"
	Scripts/describe-library "$(PREFIX)" $(VERSION) nonblocking >.build/c/cco-nonblocking.pc
	install -m 644 .build/c/cco-nonblocking.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig"

clean: ## Remove all that was built
	rm -rf .build

feedfetcher: build-packages
	$(BUILD_RELEASE) --product feedfetcher

build-packages:
	@Scripts/need-packages $(BUILD_PACKAGES)

test-packages:
	@Scripts/need-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

ENGINE_SOURCES := $(wildcard Sources/CCoCore/*/*.c Sources/CCoCore/*/*.S)
# An archive of their own, since they define read, write and so on for any program that links them.
NONBLOCKING_SOURCES := $(wildcard Sources/CCoNonblocking/*.c Sources/CCoLibc/*.c)
C_TARGETS := Sources/CCoCore Sources/CCoLibc Sources/CCoNonblocking
C_HEADERS := $(shell find $(C_TARGETS) -name '*.h')

library:
	@Scripts/need-packages libbsd-dev
	@$(MAKE) --no-print-directory .build/c/libcco.a .build/c/libcco-nonblocking.a

.build/c/libcco.a: $(ENGINE_SOURCES:Sources/%=.build/c/%.o)
.build/c/libcco-nonblocking.a: $(NONBLOCKING_SOURCES:Sources/%=.build/c/%.o)
.build/c/libcco.a .build/c/libcco-nonblocking.a:
	@rm -f $@
	@$(AR) rcs $@ $^

# A dump follows frame pointers. Any other model for thread-locals calls a function that a static program lacks.
.build/c/%.o: Sources/% $(C_HEADERS)
	@mkdir -p $(@D)
	@echo "$(CC) $<"
	@$(CC) -std=gnu11 -Wall -Wextra -fPIC -fno-omit-frame-pointer -ftls-model=initial-exec -pthread -D_GNU_SOURCE \
		-DNDEBUG -ISources/CCoCore $(C_TARGETS:%=-I%/include) $(CPPFLAGS) $(CFLAGS) -c $< -o $@
