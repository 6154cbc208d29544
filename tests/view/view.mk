# The page's checks, and the program that makes up windows for tests and benchmarks.
PAGE_SCRIPTS := $(wildcard userspace/export/assets/*.js)
PAGE_SOURCES := $(PAGE_SCRIPTS) $(wildcard userspace/export/assets/*.css)
BIOME := BIOME_CONFIG_PATH=$(abspath tests/view/biome.json) biome
SIMULATOR_OBJECTS := tests/view/simulate.o tests/unit/examples.o \
	$(filter userspace/base/% userspace/profile/% userspace/store/%,$(OBJECTS))

.PHONY: lint-page
lint-results: lint-page
E2E_PROGRAMS += $(BUILD)/simulate
BENCH_PROGRAMS += $(BUILD)/simulate

lint-page:
	$(call step,LINT,page) $(BIOME) check --error-on-warnings $(PAGE_SOURCES)
	@tsc --noEmit --allowJs --checkJs --strict --target es2022 $(PAGE_SCRIPTS)

$(BUILD)/simulate: $(SIMULATOR_OBJECTS:%=$(BUILD)/release/%)
	$(call step,LINK) $(CC) $(CFLAGS) $(HARDEN_LINK) $(LDFLAGS) -o $@ $^ $(LIBS)
