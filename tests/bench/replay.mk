# cprof, fed the samples of a far larger host.
BENCH_PROGRAMS += $(BUILD)/cprof-replay

$(BUILD)/cprof-replay: $(patsubst %,$(BUILD)/release/%,tests/bench/replay.o $(OBJECTS))
	$(call step,LINK) $(CC) $(CFLAGS) $(HARDEN_LINK) $(LDFLAGS) -Wl,--wrap=drain_cpus -o $@ $^ $(LIBS)
