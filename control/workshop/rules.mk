# What cosd embeds: the Workshop's page, script and style.

WORKSHOP_OUT := build/gen/workshop
WORKSHOP_SOURCES := $(wildcard control/workshop/* ngx_cos_module/browser/common/*) package-lock.json
WORKSHOP_BUNDLE = $(ESBUILD) --bundle --minify --target=es2022 --outfile=$@ $<

all: $(addprefix $(WORKSHOP_OUT)/,index.html nested.html workshop.js workshop.css)

$(WORKSHOP_OUT)/workshop.js: control/workshop/main.ts $(WORKSHOP_SOURCES)
	$(WORKSHOP_BUNDLE) --format=esm

$(WORKSHOP_OUT)/workshop.css: control/workshop/workshop.css $(WORKSHOP_SOURCES)
	$(WORKSHOP_BUNDLE)

$(WORKSHOP_OUT)/index.html: control/workshop/index.html
	@mkdir -p $(@D)
	cp $< $@

# The same page, for an address one level down.
$(WORKSHOP_OUT)/nested.html: $(WORKSHOP_OUT)/index.html
	sed 's|"\./|"../|' $< > $@
