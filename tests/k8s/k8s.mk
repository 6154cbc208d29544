# `make test-k8s` installs the chart on a real cluster of one node. BEDS=vm picks one of the two.
.PHONY: test-k8s
BEDS ?= namespaces vm

test-k8s:
	@$(INSTALL_NEEDS) k8s $(filter vm,$(BEDS))
	@$(MAKE) image IMAGE=
	@set -e; runtime=$$(tests/k8s/fetch-runtime); for bed in $(BEDS); do \
		$(AS_ROOT) tests/k8s/in-$$bed env CPROF_TEST_RUNTIME="$$runtime" \
			PYTHONPATH=tests/e2e:packaging $(PYTEST) -c tests/e2e/pytest.ini --timeout 1500 \
			tests/k8s $(ARGS); done
