# cos-actor, and the TypeScript libraries that it carries as QuickJS bytecode.

QUICKJS_LIBS = $(QUICKJS_LIBRARY) -lm -lpthread -ldl
QUICKJS_LIBRARY ?= $(QUICKJS)/lib/quickjs/libquickjs.a
ACTOR_LIBS = $(QUICKJS_LIBS) -lseccomp -lsqlite3 -lcrypto -lz -licui18n -licuuc
ACTOR_SOURCES := $(filter-out control/actor/compile/%,$(call sources,control/actor)) \
	build/gen/actor/libraries.c
ACTOR_LIBRARIES := $(filter-out %.d.ts,$(wildcard control/actor/js/lib/*.ts))

all: build/bin/cos-actor
$(eval $(call program,cos-actor,$(ACTOR_SOURCES) $(call sources,control/base) \
	$(filter-out control/rpc/json.c,$(call sources,control/rpc)),$$(ACTOR_LIBS)))

build/gen/actor/compile: build/obj/control/actor/compile/main.o
	@mkdir -p $(@D)
	$(CC) $(COS_LDFLAGS) $(LDFLAGS) -o $@ $^ $(QUICKJS_LIBS)

# Each library becomes one function of (require, module); see engine/library.h.
build/gen/actor/libraries.c: build/gen/actor/compile $(shell find control/actor/js -name '*.ts') \
		package-lock.json
	rm -rf $(@D)/js
	$(ESBUILD) $(ACTOR_LIBRARIES) --outdir=$(@D)/js --bundle --format=cjs --target=es2023 \
		--platform=browser --minify-whitespace --minify-syntax --legal-comments=none \
		'--external:lib:*' '--external:native:*' --alias:tr46=./control/actor/js/lib/url/idna.ts \
		'--banner:js=(function (require, module) { "use strict";' '--footer:js=})'
	$< $(@D)/js/*.js > $@

include control/actor/intl/rules.mk
include control/actor/zones/rules.mk
