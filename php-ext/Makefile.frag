LARDER_PROFILE ?= release
CARGO_TARGET_DIR ?= $(builddir)/target

larder_output = $(abspath $(CARGO_TARGET_DIR))/$(if $(filter dev test,$(LARDER_PROFILE)),debug,$(LARDER_PROFILE))
larder_sources := $(shell find $(srcdir)/src $(srcdir)/../core/src $(srcdir)/../Cargo.lock -type f)

all build-modules: modules/larder.so

# Listing the sources keeps Cargo out of `sudo make install`, where it may not work.
modules/larder.so: Makefile $(larder_sources)
	cd $(srcdir) && PHP="$(PHP_EXECUTABLE)" PHP_CONFIG="$(LARDER_PHP_CONFIG)" "$(CARGO)" build --locked \
		--package larder-php --profile $(LARDER_PROFILE) --target-dir "$(abspath $(CARGO_TARGET_DIR))"
	rm -f $@
	cp "$(larder_output)/$(LARDER_LIBRARY)" $@
