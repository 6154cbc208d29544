# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS. ONLY=window picks one.
.PHONY: fuzz fuzz-results
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(or $(ONLY),$(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c)))
FUZZ_CFLAGS := $(PROJECT_CFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -DCPROF_FUZZING

fuzz:
	@$(INSTALL_NEEDS) fuzz
	@$(MAKE) $(IN_PARALLEL) fuzz-results

fuzz-results: $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%.log)

$(BUILD)/fuzzed/%.o: %.c | found $(GENERATED)
	$(call step,CC-FUZZ,$<) $(CLANG) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/fuzzed/libcprof.a: $(filter-out %/cli/main.o,$(OBJECTS:%=$(BUILD)/fuzzed/%))
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%.o $(BUILD)/fuzzed/libcprof.a
	$(call step,LINK) $(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(BUILD)/fuzz/runtime_memory: LIBS += -Wl,--wrap=memory_read

$(BUILD)/fuzz/seeds: tests/fuzz/make-seeds
	$(call step,SEEDS) $< $@

# The corpus grows from run to run, and what crashes a target is left beside its log.
$(BUILD)/fuzz/%.log: $(BUILD)/fuzz/% $(BUILD)/fuzz/seeds fuzz-again
	$(call step,FUZZ,$*) mkdir -p $<.corpus $(@D)/seeds/$*; \
		ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=2048:hard_rss_limit_mb=4096 \
		$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=0 -malloc_limit_mb=0 -len_control=20 \
		-artifact_prefix=$<- $<.corpus $(@D)/seeds/$* >$@ 2>&1 || { tail -40 $@; exit 1; }
	@echo "$*: $$(grep '^Done' $@)"

.PHONY: fuzz-again
-include $(call find,$(wildcard $(BUILD)/fuzzed) /dev/null,-name '*.d')
