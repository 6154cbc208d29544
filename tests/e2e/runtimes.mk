# The tests of language runtimes, on every version that docs/runtimes.md lists.
.PHONY: test-runtimes
test-runtimes:
	@$(INSTALL_NEEDS) test runtimes
	@$(MAKE) $(IN_PARALLEL) all
	@$(AS_ROOT) CPROF_TEST_EVERY_VERSION=1 $(PYTEST) tests/e2e/test_runtimes.py $(ARGS)
