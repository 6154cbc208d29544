BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin" command -v bpftool) bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c && echo msgpack-c || echo msgpack)
PACKAGES := libbpf glib-2.0 libdw libelf libzstd libdeflate zlib liblzma libxxhash libcap \
	libseccomp jansson $(MSGPACK)
WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -iquote userspace -iquote . -iquote $(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))) $(WARNINGS)
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

MACHINE := $(shell $(CC) -dumpmachine)
BPF_CFLAGS := -target bpf -mcpu=v3 -O2 -g -iquote . $(WARNINGS) -idirafter /usr/include/$(MACHINE) \
	-D__TARGET_ARCH_$(if $(filter aarch64%,$(MACHINE)),arm64,x86)

SOURCES := $(sort $(shell find userspace -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/release/%.o)
CHECKED_OBJECTS := $(filter-out %/cli/main.o,$(SOURCES:%.c=$(BUILD)/checked/%.o))
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/checked/%.o, \
	$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

.PHONY: all test-unit clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/cprof

$(BUILD)/cprof: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/release/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/checked/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $*_bpf > $@

$(BUILD)/checked/libcprof.a: $(CHECKED_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/checked/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/checked/libcprof.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS) -lcmocka

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
