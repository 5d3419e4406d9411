# Builds and installs the C library and the larder command:
#   make && sudo make install [PREFIX=/usr/local] [LIBDIR=…] [DESTDIR=…]

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CARGO ?= cargo
CARGO_TARGET_DIR ?= ../target
LARDER_PROFILE ?= release

version := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../Cargo.toml)
major := $(word 1,$(subst ., ,$(version)))
# As in build.rs: before 1.0, each minor version may break the interface.
interface := $(if $(filter 0,$(major)),0.$(word 2,$(subst ., ,$(version))),$(major))
output := $(CARGO_TARGET_DIR)/$(if $(filter dev test,$(LARDER_PROFILE)),debug,$(LARDER_PROFILE))

ifeq ($(shell uname -s),Darwin)
suffix := dylib
soname := liblarder.$(interface).dylib
system_libraries := -liconv -framework Security -framework CoreFoundation
else
suffix := so
soname := liblarder.so.$(interface)
system_libraries := -lutil -lrt -lpthread -lm -ldl
endif

# Touched after each build. It keeps Cargo out of `sudo make install`, where it may not work.
built := $(output)/larder-c.built

define build
	$(CARGO) build --locked --package larder-c --package larder-cli --profile $(LARDER_PROFILE) \
		--target-dir "$(CARGO_TARGET_DIR)" $(CARGO_FLAGS)
	touch "$(built)"
endef

.PHONY: all install uninstall

all:
	$(build)

$(built): $(shell find src ../cli/src ../core/src ../Cargo.lock -type f)
	$(build)

# `install` replaces a file rather than overwrite it, so running programs keep the old library.
install: $(built)
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 755 "$(output)/larder" "$(DESTDIR)$(BINDIR)/larder"
	install -m 644 include/larder.h "$(DESTDIR)$(INCLUDEDIR)/larder.h"
	install -m 644 "$(output)/liblarder_c.a" "$(DESTDIR)$(LIBDIR)/liblarder.a"
	install -m 755 "$(output)/liblarder_c.$(suffix)" "$(DESTDIR)$(LIBDIR)/$(soname)"
	ln -sf $(soname) "$(DESTDIR)$(LIBDIR)/liblarder.$(suffix)"
	sed -e 's|@PREFIX@|$(pc_prefix)|' -e 's|@LIBDIR@|$(call in_prefix,$(LIBDIR))|' \
		-e 's|@INCLUDEDIR@|$(call in_prefix,$(INCLUDEDIR))|' -e 's|@VERSION@|$(version)|' \
		-e 's|@SYSTEM_LIBRARIES@|$(system_libraries)|' larder.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/larder.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/larder.pc"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/larder" "$(DESTDIR)$(INCLUDEDIR)/larder.h"
	cd "$(DESTDIR)$(LIBDIR)" && rm -f liblarder.a $(soname) liblarder.$(suffix) pkgconfig/larder.pc

# With RELOCATABLE=1 and the default LIBDIR, larder.pc stays right wherever the prefix is moved.
pc_prefix = $(if $(RELOCATABLE),$${pcfiledir}/../..,$(PREFIX))
in_prefix = $(patsubst $(PREFIX)/%,$${prefix}/%,$(1))
