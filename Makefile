# `make` builds build/cprof and installs nothing. docs/testing.md describes the other goals.
# V=1 shows whole commands.

BUILD ?= build
CLANG ?= clang
# Ubuntu's bpftool on PATH only forwards to the one that matches the running kernel.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)
PKG_CONFIG ?= pkg-config
# Debian's own, which sees the modules that apt installs.
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

TOOLS := $(abspath $(BUILD))/tools/bin
export PATH := $(TOOLS):$(PATH):/usr/sbin
export PYTHONDONTWRITEBYTECODE := 1
MAKEFLAGS += --no-print-directory --no-builtin-rules

step = $(if $(V),,@printf '  %-7s %s\n' $1 $(or $2,$@);) mkdir -p $(@D);
find = $(sort $(shell find $1 -type f $2 2>/dev/null))

.PHONY: all needs run test test-unit test-e2e bench lint format clean \
	found unit-results lint-results lint-includes lint-format lint-shell lint-python
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/cprof

clean:
	rm -rf $(BUILD)

# ---- Flags

MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
LIBRARIES := libbpf glib-2.0 libdw libelf libzstd libdeflate zlib liblzma libxxhash libcap \
	libseccomp jansson libcurl libmicrohttpd libprotobuf-c $(MSGPACK)
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
ARCH := $(if $(filter aarch64%,$(MACHINE)),arm64,x86)

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) \
	-iquote userspace -iquote . -iquote include -iquote $(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -liberty -lm $(if $(filter x86,$(ARCH)),-lZydis)
HARDEN := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fPIE -fstack-protector-strong \
	-fstack-clash-protection -Wformat -Werror=format-security \
	$(if $(filter arm64,$(ARCH)),-mbranch-protection=standard,-fcf-protection)
HARDEN_LINK := -pie -Wl,-z,relro,-z,now,-z,noexecstack
RELEASE_CFLAGS = $(PROJECT_CFLAGS) $(HARDEN) $(CPPFLAGS) $(CFLAGS)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
BPF_CFLAGS := -target bpf -mcpu=v3 -ffreestanding -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(ARCH) \
	-iquote . -iquote include -idirafter $(SYSROOT)/usr/include/$(MACHINE)

# ---- The program

PROTOS := $(patsubst userspace/%.proto,$(BUILD)/generated/%.pb-c.c, \
	$(call find,userspace,-name '*.proto'))
ASSETS := $(patsubst userspace/%,$(BUILD)/generated/%.inc,$(call find,userspace,-path '*/assets/*'))
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
GENERATED := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/generated/%.skel.h) $(PROTOS) $(ASSETS)
SOURCES := $(call find,userspace,-name '*.c')
OBJECTS := $(patsubst %.c,%.o,$(SOURCES) $(PROTOS))

found:
	@missing=$$( \
	for tool in $(lastword $(filter-out -%,$(CC))) $(CLANG) $(BPFTOOL) $(PKG_CONFIG) protoc-c; do \
		command -v $$tool >/dev/null || echo $$tool; done; \
	for library in $(LIBRARIES); do \
		$(PKG_CONFIG) --exists $$library 2>/dev/null || echo $$library; done; \
	for header in libiberty/demangle.h elfutils/debuginfod.h Zydis/Zydis.h; do \
		$(CC) -E -include $$header - </dev/null >/dev/null 2>&1 || echo $$header; done); \
	[ -z "$$missing" ] || { echo Missing: $$missing; \
		echo 'On Debian and Ubuntu, `make needs` installs them.'; exit 1; } >&2

$(BUILD)/cprof: $(OBJECTS:%=$(BUILD)/release/%)
	$(call step,LINK) $(CC) $(CFLAGS) $(HARDEN_LINK) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/release/%.o: %.c | found $(GENERATED)
	$(call step,CC,$<) $(CC) $(RELEASE_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c | found
	$(call step,BPF,$<) $(CLANG) $(BPF_CFLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c -o $@.full $<
	@$(BPFTOOL) gen object $@ $@.full

$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(call step,GEN) $(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: userspace/%.proto | found
	$(call step,PROTO,$<) protoc-c --proto_path=userspace --c_out=$(BUILD)/generated $<

# A file's bytes as numbers, to be included between the braces of an array.
$(BUILD)/generated/%.inc: userspace/%
	$(call step,EMBED,$<) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

# ---- Goals that install what they need

# They go on in a second make, because the flags above depend on what is installed.
INSTALL_NEEDS := packaging/install-needs $(TOOLS) build
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --output-sync
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo) env PATH="$$PATH" CI="$$CI" \
	PYTHONDONTWRITEBYTECODE=1
PYTEST := CPROF_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest

needs:
	@$(INSTALL_NEEDS) $(FOR)

run:
	@$(INSTALL_NEEDS)
	@$(MAKE) $(IN_PARALLEL) all $(BUILD)/example
	@$(BUILD)/example 12 & example=$$!; trap 'kill $$example 2>/dev/null' EXIT; \
		$(AS_ROOT) $(BUILD)/cprof --all --duration 10s --output profile.json.gz

$(BUILD)/example: tests/workloads/example.c tests/workloads/burn.h
	$(call step,CC,$<) $(CC) $(CFLAGS) -pthread -o $@ $<

test:
	@$(MAKE) test-unit
	@$(MAKE) test-e2e

test-unit:
	@$(INSTALL_NEEDS) test
	@$(MAKE) $(IN_PARALLEL) unit-results

# Some unit tests write example files for these. A fragment adds its own to E2E_PROGRAMS.
test-e2e:
	@$(INSTALL_NEEDS) test
	@$(MAKE) $(IN_PARALLEL) all $(UNIT_TESTS) $(E2E_PROGRAMS)
	@$(AS_ROOT) $(PYTEST) tests/e2e -n 2 --dist loadfile $(ARGS)

bench:
	@$(INSTALL_NEEDS) bench
	@$(MAKE) $(IN_PARALLEL) all $(BENCH_PROGRAMS)
	@$(AS_ROOT) CPROF_TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e \
		$(PYTHON) tests/bench/run.py $(ARGS) $(ONLY)

lint:
	@$(INSTALL_NEEDS) lint
	@$(MAKE) $(IN_PARALLEL) --keep-going lint-results

format:
	@$(INSTALL_NEEDS) lint
	@clang-format -i $(C_FILES)
	@ruff check --quiet --fix-only . && ruff format --quiet .
	@$(BIOME) format --write $(PAGE_SOURCES)

# ---- Unit tests

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter tests/unit/test_%,$(UNIT_SOURCES)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/checked/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))

$(BUILD)/checked/%.o: %.c | found $(GENERATED)
	$(call step,CC-SAN,$<) $(CC) $(PROJECT_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/checked/libcprof.a: $(filter-out %/cli/main.o,$(OBJECTS:%=$(BUILD)/checked/%))
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/checked/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/checked/libcprof.a
	$(call step,LINK) $(CC) $(SANITIZE) -o $@ $^ $(LIBS) -lcmocka

unit-results: $(if $(ONLY),$(ONLY:%=$(BUILD)/unit/test_%),$(UNIT_TESTS))
	@tests/run-unit $^

# ---- Lint

C_FILES := $(call find,bpf docs include userspace tests,\( -name '*.[ch]' -o -name '*.cc' \))
SCRIPTS = $(shell grep -rlE '^.!/(usr/)?bin/(env |busybox )?(ba)?sh' .ci packaging tests)
TYPED_PYTHON = $(call find,packaging tests,-name '*.py' ! -name 'test_*' ! -name conftest.py)

lint-results: lint-includes lint-format lint-shell lint-python \
	$(patsubst %.c,$(BUILD)/lint/%.ok,$(BPF_SOURCES) $(SOURCES) $(UNIT_SOURCES) \
		$(wildcard tests/fuzz/*.c))

lint-includes:
	$(call step,LINT,includes) $(PYTHON) tests/lint/includes.py

lint-format:
	$(call step,LINT,format) clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	$(call step,LINT,shell) shellcheck $(SCRIPTS)

lint-python:
	$(call step,LINT,python) ruff check --quiet . && ruff format --quiet --check .
	@MYPYPATH=tests/e2e:tests/bench $(PYTHON) -m mypy --config-file .mypy.ini \
		--cache-dir $(BUILD)/lint/mypy $(TYPED_PYTHON)

$(BUILD)/lint/bpf/%.ok: bpf/%.c | found
	$(call step,LINT,$<) $(CLANG) $(BPF_CFLAGS) -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o $@ $<

$(BUILD)/lint/%.ok: %.c .clang-tidy | found $(GENERATED)
	$(call step,LINT,$<) $(CC) $(RELEASE_CFLAGS) -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c -o $@ $<
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) -fno-caret-diagnostics

-include $(call find,$(wildcard $(addprefix $(BUILD)/,release checked lint)) /dev/null,-name '*.d')
-include $(BPF_SOURCES:%.c=$(BUILD)/%.d)
# Goals of a single topic, such as a test bed, stand beside what they drive.
-include $(wildcard packaging/*.mk tests/*/*.mk)
