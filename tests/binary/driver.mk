# The program through which tests/e2e/test_binary_*.py ask a reader questions.
DRIVER_OBJECTS := tests/binary/driver.o $(filter userspace/base/% userspace/binary/%,$(OBJECTS))

$(BUILD)/binary-driver: $(DRIVER_OBJECTS:%=$(BUILD)/release/%)
	$(call step,LINK) $(CC) $(CFLAGS) $(HARDEN_LINK) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/binary-driver-checked: $(DRIVER_OBJECTS:%=$(BUILD)/checked/%)
	$(call step,LINK) $(CC) $(SANITIZE) -o $@ $^ $(LIBS)

E2E_PROGRAMS += $(BUILD)/binary-driver
