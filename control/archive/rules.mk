# The reader and writer of .gadget archives, which cosd embeds and runs in an actor.
build/gen/archive/server.js: $(wildcard control/archive/*.ts) package-lock.json
	$(ESBUILD) control/archive/server.ts --bundle --minify --format=esm --target=es2022 \
		--external:cloudflare:workers --outfile=$@

$(addsuffix /control/cosd/actors/decoder.o,build/obj build/asan/obj): build/gen/archive/server.js
