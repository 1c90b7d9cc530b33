# What the module embeds: the shell's script and style, and /frame with the srcdoc page inside it.

BROWSER := ngx_cos_module/browser
BROWSER_OUT := build/gen/browser
BROWSER_COMMON := $(wildcard $(BROWSER)/common/*) $(BROWSER)/rules.mk package-lock.json
BROWSER_BUNDLE = $(ESBUILD) --bundle --minify --target=es2022 --outfile=$@ $<

all: $(addprefix $(BROWSER_OUT)/,shell.js shell.css frame.html)

$(BROWSER_OUT)/shell.js: $(BROWSER)/shell/main.ts $(wildcard $(BROWSER)/shell/*.ts) $(BROWSER_COMMON)
	$(BROWSER_BUNDLE) --format=esm

$(BROWSER_OUT)/shell.css: $(BROWSER)/shell/shell.css $(BROWSER_COMMON)
	$(BROWSER_BUNDLE)

# The name keeps this script's lines apart from the gadget's in stack traces.
$(BROWSER_OUT)/sandbox.js: $(BROWSER)/sandbox/main.ts $(wildcard $(BROWSER)/sandbox/*.ts) $(BROWSER_COMMON)
	$(BROWSER_BUNDLE) --footer:js='//# sourceURL=cos-sandbox.js'

$(BROWSER_OUT)/frame.js: $(BROWSER)/frame/main.ts $(BROWSER_OUT)/sandbox.html $(BROWSER_COMMON)
	$(BROWSER_BUNDLE) --loader:.html=text --alias:cos:sandbox=./$(BROWSER_OUT)/sandbox.html

# Puts a script inside its page's <script> element, unless HTML would read part of it as markup.
$(BROWSER_OUT)/%.html: $(BROWSER)/%/page.html $(BROWSER_OUT)/%.js
	@! grep -qiE '<!--|</script' $(word 2,$^) || { echo "$(word 2,$^) cannot be inlined" >&2; exit 1; }
	sed '/^<script>$$/r $(word 2,$^)' $< > $@
