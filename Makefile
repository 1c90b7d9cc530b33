# `make run` and `make test` are the way in. Each part's own rules are in its rules.mk.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# deploy/setup puts the programs that it does not install system-wide here.
export PATH := $(CURDIR)/build/tools/bin:$(PATH):/usr/sbin

VERSION = $(shell sed -n '1s/.*(\(.*\)).*/\1/p' deploy/debian/changelog)
# It is quiet because make first reads this before set-up has installed anything.
jsc_config = $(shell pkg-config $(1) javascriptcoregtk-4.1 2>/dev/null)
JSC_CPPFLAGS := $(patsubst -I%,-isystem %,$(call jsc_config,--cflags))
JSC_LIBS := $(call jsc_config,--libs)
# A newer SQLite than the system's, if set-up had to fetch one. cos-actor loads one that lies beside it.
SQLITE ?= $(wildcard build/tools/sqlite/lib/libsqlite3.so.0)
ESBUILD := node_modules/.bin/esbuild --log-level=warning

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
COS_CPPFLAGS := -D_GNU_SOURCE -Icontrol -Ibuild/gen $(JSC_CPPFLAGS)
COS_CFLAGS := -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-unused-parameter -Werror -fstack-protector-strong -fPIE
COS_LDFLAGS := -pie -Wl,-z,relro,-z,now -Wl,--as-needed
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# $(call sources,FOLDER...): the C files in and below those folders.
sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))

# $(call program,NAME,SOURCES,LIBRARIES) makes build/bin/NAME, and build/asan/bin/NAME for tests.
define program
PROGRAMS += $(1)
build/bin/$(1): $(2:%.c=build/obj/%.o)
	@mkdir -p $$(@D)
	$$(CC) $$(COS_LDFLAGS) $$(LDFLAGS) -o $$@ $$^ $(3)
build/asan/bin/$(1): $(2:%.c=build/asan/obj/%.o)
	@mkdir -p $$(@D)
	$$(CC) $$(SANITIZE) $$(COS_LDFLAGS) -o $$@ $$^ $(3)
endef

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COS_CPPFLAGS) $(CPPFLAGS) $(COS_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/asan/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COS_CPPFLAGS) $(COS_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

PRIVATE_SQLITE := $(if $(SQLITE),build/bin/libsqlite3.so.0,$(wildcard build/bin/libsqlite3.so.0))
build/bin/cos-actor build/asan/bin/cos-actor: private COS_LDFLAGS += -Wl,-rpath,'$$ORIGIN'
all: $(PRIVATE_SQLITE)
test-programs: $(PRIVATE_SQLITE:build/%=build/asan/%)
build/bin/libsqlite3.so.0: $(SQLITE)
	install -D -m 644 $< $@
build/asan/bin/libsqlite3.so.0: build/bin/libsqlite3.so.0
	install -D -m 644 $< $@

# These are told the version, as COS_VERSION.
VERSIONED := $(addprefix control/,cosd/config/version cosctl/main actor/main)
VERSION_TARGETS := $(foreach each,$(VERSIONED),build/obj/$(each).o build/asan/obj/$(each).o build/lint/$(each).c.ok)
$(VERSION_TARGETS): deploy/debian/changelog
$(VERSION_TARGETS): COS_CPPFLAGS += -DCOS_VERSION='"$(VERSION)"'

# Each rules.mk adds what it builds to `all`.
.PHONY: all run test bench faults install deb clean
all:

# These read the parts' rules in a second make, once set-up has installed what they need.
BUILD = $(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# setpriv has the servers stop even if make itself is killed.
run:
	@deploy/setup run
	@$(MAKE) -q all || { echo 'ngx_cos: building' >&2 && $(BUILD) all; }
	@exec setpriv --pdeathsig TERM deploy/run

test:
	@deploy/setup test
	@$(BUILD) test-programs
	@node lua-free-tests/run.mjs $(SUITES)

bench:
	@deploy/setup test
	@$(BUILD) all
	@node lua-free-tests/bench/run.mjs $(ARGS)

faults:
	@deploy/setup test
	@$(BUILD) all
	@node lua-free-tests/faults/run.mjs $(ARGS)

# After a build it needs no set-up, which under sudo would have another PATH.
install:
	@test -e build/bin/cosd || deploy/setup run
	@$(BUILD) install-daemon install-module

deb:
	@deploy/setup deb
	@$(BUILD) packages

# The gadgets in build/data stay, and so does what set-up installed.
clean:
	rm -rf $(filter-out build/data build/tools,$(wildcard build/*))

ifneq ($(filter-out run test bench faults install deb clean,$(or $(MAKECMDGOALS),all)),)
include $(wildcard control/*/rules.mk ngx_cos_module/rules.mk deploy/rules.mk lua-free-tests/rules.mk)
-include $(shell find build/obj build/asan/obj -name '*.d' 2>/dev/null)
endif
