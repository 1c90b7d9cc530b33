# What cosd embeds: the Workshop's page, scripts and style. The module's policies name each script,
# so those that are loaded on demand are whole bundles with fixed names.

WORKSHOP_OUT := build/gen/workshop
WORKSHOP_SOURCES := $(shell find control/workshop ngx_cos_module/browser/common -type f) \
	package-lock.json
WORKSHOP_BUNDLE = $(ESBUILD) --bundle --minify --target=es2022 --outfile=$@ $<

WORKSHOP_ASSETS := $(addprefix $(WORKSHOP_OUT)/, \
	workshop.js workshop.css workshop-gadget.js workshop-editor.js workshop-markdown.js)
WORKSHOP_FILES := $(WORKSHOP_OUT)/index.html $(WORKSHOP_OUT)/nested.html \
	$(WORKSHOP_ASSETS) $(WORKSHOP_ASSETS:=.gz)

$(addsuffix /control/cosd/routes/workshop.o,build/obj build/asan/obj): $(WORKSHOP_FILES)

$(WORKSHOP_OUT)/workshop.js: control/workshop/main.tsx $(WORKSHOP_SOURCES)
	$(WORKSHOP_BUNDLE) --format=esm

$(WORKSHOP_OUT)/workshop-gadget.js: control/workshop/gadget/main.tsx $(WORKSHOP_SOURCES)
	$(WORKSHOP_BUNDLE) --format=esm

$(WORKSHOP_OUT)/workshop-%.js: control/workshop/lazy/%.ts package-lock.json
	$(WORKSHOP_BUNDLE) --format=esm

$(WORKSHOP_OUT)/workshop.css: control/workshop/workshop.css $(WORKSHOP_SOURCES)
	$(WORKSHOP_BUNDLE)

$(WORKSHOP_OUT)/%.gz: $(WORKSHOP_OUT)/%
	gzip -9 --no-name <$< >$@

$(WORKSHOP_OUT)/index.html: control/workshop/index.html
	@mkdir -p $(@D)
	cp $< $@

# The same page, for an address one level down.
$(WORKSHOP_OUT)/nested.html: $(WORKSHOP_OUT)/index.html
	sed 's|"\./|"../|' $< > $@
