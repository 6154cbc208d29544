# The tests marked for the VM, on each kernel and processor. CI runs the first of these.
.PHONY: test-vm test-vm-oldest test-vm-newest test-vm-arm64 arm64
NEWEST_KERNEL = $(shell apt-cache pkgnames linux-image- | \
	grep -E '^linux-image-[0-9]+\.[0-9]+-amd64$$' | sort -V | tail -1)
ARM64_ROOT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cprof/arm64
VM_TESTS = $(PYTHON) -m pytest -m 'vm or vm_only' $(shell grep -l mark.vm tests/e2e/test_*.py)

test-vm: test-vm-oldest test-vm-newest

test-vm-newest: export VM_KERNEL = $(NEWEST_KERNEL)
test-vm-oldest test-vm-newest:
	@$(INSTALL_NEEDS) vm
	@$(MAKE) $(IN_PARALLEL) all
	@VM_TIMEOUT=2400 tests/vm/run env CPROF_TEST_BUILD=$(abspath $(BUILD)) $(VM_TESTS) $(ARGS)
	@$(if $(ARGS),,VM_INIT=$(CURDIR)/tests/vm/systemd-init tests/vm/run env $(PYTEST) \
		tests/e2e/test_service.py)

arm64:
	@$(INSTALL_NEEDS) vm arm64
	@tests/vm/fetch-arm64 $(ARM64_ROOT)
	@PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
		PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
		$(MAKE) $(IN_PARALLEL) all BUILD=$(BUILD)/arm64 SYSROOT=$(ARM64_ROOT) \
		CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)'

test-vm-arm64: arm64
	@VM_TIMEOUT=3600 VM_ARM64_ROOT=$(ARM64_ROOT) tests/vm/run \
		env CPROF_TEST_BUILD=$(abspath $(BUILD))/arm64 $(VM_TESTS) $(ARGS)
