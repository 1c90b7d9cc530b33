# The built-in gatekeepers, which cosd embeds: one for each folder with a main.ts.

GATEKEEPERS := $(patsubst control/gatekeepers/%/main.ts,build/gen/gatekeepers/%.js, \
	$(wildcard control/gatekeepers/*/main.ts))

all: $(GATEKEEPERS)

# A folder has a manifest.json, or a manifest.ts that prints one.
manifest_of = $(if $(wildcard $1/manifest.ts), \
	$(ESBUILD) $1/manifest.ts --bundle | node,cat $1/manifest.json)

build/gen/gatekeepers/%.js: $(wildcard control/gatekeepers/*/*) package-lock.json
	manifest=$$($(call manifest_of,control/gatekeepers/$*)) && test -n "$$manifest" && \
	$(ESBUILD) control/gatekeepers/$*/main.ts --bundle --minify --format=esm --target=es2023 \
		--external:cloudflare:workers --outfile=$@ \
		--alias:api-text=./control/gatekeepers/$*/api.d.ts --loader:.d.ts=text \
		"--banner:js=/*! gatekeeper $$manifest */"

$(addsuffix /control/cosd/outside.o,build/obj build/asan/obj): $(GATEKEEPERS)
