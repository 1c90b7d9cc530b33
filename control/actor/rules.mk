# cos-actor, and the TypeScript libraries that it carries.

ENGINE_LIBS = $(JSC_LIBS) -licuuc -lm
ACTOR_SOURCES := $(call sources,control/actor) build/gen/actor/libraries.c
ACTOR_LIBRARIES := $(filter-out %.d.ts,$(wildcard control/actor/js/lib/*.ts)) \
	control/compiler/compiler.ts control/gatekeepers/host/gatekeeper.ts

all: build/bin/cos-actor
$(eval $(call program,cos-actor,$(ACTOR_SOURCES) $(call sources,control/base) \
	$(filter-out control/rpc/json.c,$(call sources,control/rpc)),$$(ENGINE_LIBS) -lseccomp -lsqlite3 -lcrypto -lz))

# The sanitizer allocates as it starts, before instrumented code can run.
$(patsubst %.c,build/asan/obj/%.o,$(call sources,control/actor/system) control/actor/process/memory.c): \
	SANITIZE := -O1 -g -fno-omit-frame-pointer -DCOS_SANITIZED

# Each library becomes one function of (require, module); see engine/library.h.
build/gen/actor/libraries.c: $(shell find control/actor/js control/compiler control/gatekeepers/host \
		-name '*.ts') package-lock.json
	rm -rf $(@D)/js
	$(ESBUILD) $(ACTOR_LIBRARIES) --outdir=$(@D)/js '--entry-names=[name]' --bundle --format=cjs \
		--target=es2023 --platform=browser --minify-whitespace --minify-syntax --legal-comments=none \
		'--external:lib:*' '--external:native:*' --alias:tr46=./control/actor/js/lib/url/idna.ts \
		'--banner:js=(function (require, module) { "use strict";' '--footer:js=})'
	{ echo '#include "actor/engine/library.h"'; echo 'const struct library libraries[] = {'; \
	for file in $(@D)/js/*.js; do echo "{ \"lib:$$(basename $$file .js)\","; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; done; echo '{ 0 } };'; } > $@

include deploy/zones/rules.mk
