# `make image` packs this host's build. IMAGE=NAME:TAG gives it another name.
.PHONY: image

image:
	@$(INSTALL_NEEDS) image
	@$(MAKE) $(IN_PARALLEL) all
	@$(PYTHON) packaging/image.py $(BUILD)/cprof --archive $(BUILD)/cprof-image.tar $(IMAGE)
