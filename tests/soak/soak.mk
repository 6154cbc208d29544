# `make soak` runs every feature under churn and faults for SOAK_TIME seconds, plainly and then under
# each sanitizer. SANITIZERS=none runs only the first.
.PHONY: soak
SOAK_TIME ?= 1800
SANITIZERS ?= none address thread

soak:
	@$(INSTALL_NEEDS) test
	@set -e; for sanitizer in $(SANITIZERS); do \
		build=$(abspath $(BUILD))/soak-$$sanitizer; \
		$(MAKE) -s $(IN_PARALLEL) all BUILD=$$build \
			CFLAGS="-O2 -g $$([ $$sanitizer = none ] || echo -fsanitize=$$sanitizer)"; \
		$(AS_ROOT) CPROF_TEST_BUILD=$$build PYTHONPATH=tests/e2e \
			$(PYTHON) tests/soak/soak.py $(SOAK_TIME) $$sanitizer; done
