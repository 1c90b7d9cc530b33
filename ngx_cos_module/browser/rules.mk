# What the module embeds: the shell's script and style, /frame with the srcdoc page inside it, and
# /frame/export.

BROWSER := ngx_cos_module/browser
BROWSER_OUT := build/gen/browser
BROWSER_COMMON := $(wildcard $(BROWSER)/common/*) $(BROWSER)/rules.mk package-lock.json
BROWSER_BUNDLE = $(ESBUILD) --bundle --minify --target=es2022 --outfile=$@ $<

all: $(addprefix $(BROWSER_OUT)/,shell.js shell.css frame.html strict/frame.html export.html)

$(BROWSER_OUT)/shell.js: $(BROWSER)/shell/main.ts $(wildcard $(BROWSER)/shell/*.ts) $(BROWSER_COMMON)
	$(BROWSER_BUNDLE) --format=esm

$(BROWSER_OUT)/shell.css: $(BROWSER)/shell/shell.css $(BROWSER)/shell/links.css $(BROWSER_COMMON)
	$(BROWSER_BUNDLE)

# This script is inside pages, whose policies name it by its hash.
$(BROWSER_OUT)/lookout.js: $(BROWSER)/lookout/main.ts $(BROWSER_COMMON)
	$(BROWSER_BUNDLE)

$(BROWSER_OUT)/lookout.hash: $(BROWSER_OUT)/lookout.js
	printf "'sha256-%s'" $$(node -p 'crypto.createHash("sha256").update(fs.readFileSync(0)).digest("base64")' <$<) >$@

# The name keeps these scripts' lines apart from the gadget's in stack traces.
BROWSER_RUNTIME = $(BROWSER_BUNDLE) --footer:js='//\# sourceURL=cos-sandbox.js'
BROWSER_SANDBOX := $(wildcard $(BROWSER)/sandbox/*.ts) $(BROWSER_COMMON)
BROWSER_STRICT := $(wildcard $(BROWSER)/strict/*.ts $(BROWSER)/strict/*/*.ts) $(BROWSER_SANDBOX)

# A script that imports guard/install.ts depends on $(BROWSER_GUARD), and is built $(WITH_GUARD).
BROWSER_GUARD := $(BROWSER_OUT)/guard.txt
WITH_GUARD := --alias:cos:guard=./$(BROWSER_GUARD)

$(BROWSER_GUARD): $(BROWSER)/guard/main.ts $(wildcard $(BROWSER)/guard/*.ts) $(BROWSER_COMMON)
	$(BROWSER_RUNTIME)
	@! grep -qiE '<!--|</script' $@ || { echo "$@ cannot be inlined" >&2; exit 1; }

$(BROWSER_OUT)/sandbox.js: $(BROWSER)/sandbox/main.ts $(BROWSER_SANDBOX) $(BROWSER_GUARD)
	$(BROWSER_RUNTIME) $(WITH_GUARD)

$(BROWSER_OUT)/strict/worker.txt: $(BROWSER)/strict/worker/main.ts $(BROWSER_STRICT)
	$(BROWSER_RUNTIME)

# The worker is a string in this script, and has "<!--" in it.
$(BROWSER_OUT)/strict/sandbox.js: $(BROWSER)/strict/host/main.ts $(BROWSER_OUT)/strict/worker.txt
	$(BROWSER_RUNTIME) --alias:cos:worker=./$(word 2,$^)
	sed -i 's/<!--/\\x3c!--/g' $@

$(BROWSER_OUT)/export.js: $(BROWSER)/export/main.ts $(wildcard $(BROWSER)/export/*.ts) $(BROWSER)/guard/seal.ts $(BROWSER_COMMON)
	$(BROWSER_BUNDLE)
	sed -i 's/<!--/\\x3c!--/g' $@

# Each of these is made twice: once for `sealed`, and once in strict/.
BROWSER_FRAMES := $(BROWSER_OUT) $(BROWSER_OUT)/strict

$(BROWSER_FRAMES:=/frame.js): %/frame.js: $(BROWSER)/frame/main.ts %/sandbox.html $(BROWSER_COMMON)
	$(BROWSER_BUNDLE) --loader:.html=text --alias:cos:sandbox=./$(word 2,$^)

# Puts a script inside its page's <script> element, unless HTML would read part of it as markup.
define BROWSER_INLINE
@! grep -qiE '<!--|</script' $(word 2,$^) || { echo "$(word 2,$^) cannot be inlined" >&2; exit 1; }
sed '/^<script>$$/r $(word 2,$^)' $< > $@
endef

$(BROWSER_FRAMES:=/sandbox.html): %.html: $(BROWSER)/sandbox/page.html %.js
	$(BROWSER_INLINE)

$(BROWSER_FRAMES:=/frame.html): %.html: $(BROWSER)/frame/page.html %.js
	$(BROWSER_INLINE)

$(BROWSER_OUT)/export.html: $(BROWSER)/export/page.html $(BROWSER_OUT)/export.js
	$(BROWSER_INLINE)

# The pages of cos_sandbox and cos_frame.
BROWSER_PAGE := $(wildcard $(BROWSER)/page/* $(BROWSER)/shell/links.*) $(BROWSER_SANDBOX)

$(BROWSER_OUT)/page.js: $(BROWSER)/page/main.ts $(BROWSER_PAGE) $(BROWSER_GUARD)
	$(BROWSER_RUNTIME) $(WITH_GUARD)

$(BROWSER_OUT)/framed.txt: $(BROWSER)/page/framed.ts $(BROWSER_PAGE) $(BROWSER_GUARD)
	$(BROWSER_RUNTIME) $(WITH_GUARD)

$(BROWSER_OUT)/wrapper.css: $(BROWSER)/page/wrapper.css $(BROWSER_PAGE)
	$(BROWSER_BUNDLE)

$(BROWSER_OUT)/wrapper.js: $(BROWSER)/page/wrapper.ts $(BROWSER_OUT)/framed.txt $(BROWSER_OUT)/wrapper.css
	$(BROWSER_BUNDLE) --loader:.css=text \
		--alias:cos:framed=./$(word 2,$^) --alias:cos:style=./$(word 3,$^)

$(BROWSER_OUT)/page.html $(BROWSER_OUT)/wrapper.html: %.html: $(BROWSER)/page/page.html %.js
	$(BROWSER_INLINE)
