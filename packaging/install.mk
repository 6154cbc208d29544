# `make install` takes PREFIX and DESTDIR. `make deb` packs the same files into build/.
.PHONY: install deb
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*CPROF_VERSION "\(.*\)"/\1/p' userspace/base/version.h)
INTO = $(DESTDIR)$(PREFIX)
PUT = install -Dm644 /dev/stdin

install: $(BUILD)/cprof
	install -D $< '$(INTO)/bin/cprof'
	install -Dm644 -t '$(INTO)/include' include/cprof.h
	install -Dm644 -t '$(INTO)/share/doc/cprof' README.md CHANGELOG.md LICENSE packaging/cprof.env
	install -Dm644 -t '$(INTO)/share/doc/cprof/docs' docs/*
	$< help manual | $(PUT) '$(INTO)/share/man/man1/cprof.1'
	$< help bash | $(PUT) '$(INTO)/share/bash-completion/completions/cprof'
	$< help zsh | $(PUT) '$(INTO)/share/zsh/$(ZSH_FOLDER)/_cprof'
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' packaging/cprof.pc | \
		$(PUT) '$(INTO)/share/pkgconfig/cprof.pc'
	sed 's|/usr/local/bin/cprof|$(PREFIX)/bin/cprof|' packaging/cprof.service | \
		$(PUT) '$(INTO)/lib/systemd/system/cprof.service'

ZSH_FOLDER = $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

deb:
	@$(INSTALL_NEEDS) deb
	@$(MAKE) $(IN_PARALLEL) all
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/cprof
	@packaging/pack-deb $(BUILD)/deb $(VERSION)
