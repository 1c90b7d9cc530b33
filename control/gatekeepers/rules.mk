# The built-in gatekeepers, which cosd embeds: one for each folder with a manifest.json.

GATEKEEPERS := $(patsubst control/gatekeepers/%/manifest.json,build/gen/gatekeepers/%.js, \
	$(wildcard control/gatekeepers/*/manifest.json))

all: $(GATEKEEPERS)

build/gen/gatekeepers/%.js: $(wildcard control/gatekeepers/*/*) package-lock.json
	$(ESBUILD) control/gatekeepers/$*/main.ts --bundle --minify --format=esm --target=es2023 \
		--external:cloudflare:workers --outfile=$@ \
		--alias:api-text=./control/gatekeepers/$*/api.d.ts --loader:.d.ts=text \
		"--banner:js=/*! gatekeeper $$(cat control/gatekeepers/$*/manifest.json) */"

$(addsuffix /control/cosd/outside.o,build/obj build/asan/obj): $(GATEKEEPERS)
