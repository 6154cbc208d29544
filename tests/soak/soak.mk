# `make soak` runs every feature under churn and faults for SOAK_TIME seconds, plainly and then under
# each sanitizer. SANITIZERS=none runs only the first.
.PHONY: soak
SOAK_TIME ?= 1800
SANITIZERS ?= none address thread

soak:
	@$(INSTALL_NEEDS) test
	@set -e; for sanitizer in $(SANITIZERS); do \
		build=$(abspath $(BUILD))/soak-$$sanitizer; \
		$(MAKE) -s $(IN_PARALLEL) all BUILD=$$build SANITIZER=$$sanitizer; \
		$(AS_ROOT) CPROF_TEST_BUILD=$$build PYTHONPATH=tests/e2e G_SLICE=always-malloc \
			$(PYTHON) tests/soak/soak.py $(SOAK_TIME) $$sanitizer; done

ifneq ($(filter-out none,$(SANITIZER)),)
CFLAGS += -fsanitize=$(SANITIZER)
endif
ifeq ($(SANITIZER),thread)
$(BUILD)/cprof: $(BUILD)/release/tests/soak/glib_locks.o
endif
