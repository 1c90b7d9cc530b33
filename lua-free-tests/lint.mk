# `make lint` checks every file, and `make format` rewrites them. FILES="..." names some files or
# folders instead.

LINTED = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(FILES) 2>/dev/null || \
	find $(or $(FILES),.ci config control deploy lua-free-tests ngx_cos_module t) -type f))
LINTED := $(if $(filter lint-% format,$(MAKECMDGOALS)),$(LINTED))
LINTED_C := $(filter %.c %.h,$(LINTED))
LINTED_JS := $(filter %.ts %.tsx %.js %.mjs,$(LINTED))
LINTED_SH = $(shell grep -lE '^.(!.*[/ ](ba)?sh$$| shellcheck shell=)' /dev/null $(LINTED))

# A TypeScript project is checked whole if any of its files is named.
TS_PROJECTS = $(foreach config,$(shell find control ngx_cos_module -name tsconfig.json), \
	$(if $(filter $(dir $(config))%.ts $(dir $(config))%.tsx,$(LINTED)),$(config)))

BIOME := node_modules/.bin/biome
HEADERS := $(if $(LINTED_C),$(shell find control ngx_cos_module lua-free-tests -name '*.h'))

.PHONY: lint lint-format lint-tidy lint-biome lint-types lint-shell lint-layers format
lint:
	@deploy/setup test
	@$(BUILD) -k lint-format lint-tidy lint-biome lint-types lint-shell lint-layers

lint-format:
	@$(if $(LINTED_C),clang-format --dry-run --Werror $(LINTED_C))

lint-tidy: $(patsubst %,build/lint/%.ok,$(filter %.c,$(LINTED_C)))

lint-biome:
	@$(if $(LINTED_JS),$(BIOME) check --error-on-warnings --no-errors-on-unmatched $(LINTED_JS))

lint-types:
	@status=0; for config in $(TS_PROJECTS); do \
		node_modules/.bin/tsc -p $$config || status=1; \
	done; exit $$status

lint-shell:
	@$(if $(LINTED_SH),shellcheck $(LINTED_SH))

# All of control/ is checked if any of its files, or the page that states the order, is named.
lint-layers:
	@$(if $(filter control/% docs/architecture.md,$(LINTED)),node lua-free-tests/layers.mjs)

format:
	@deploy/setup test
	@$(if $(LINTED_C),clang-format -i $(LINTED_C))
	@$(if $(LINTED_JS),$(BIOME) check --write --linter-enabled=false --no-errors-on-unmatched $(LINTED_JS))

# How many states the analyser may visit from each function. Its own default, 225000, takes six
# times as long.
TIDY_NODES ?= 20000
TIDY_FLAGS = $(COS_CPPFLAGS) -std=c11
build/lint/lua-free-tests/%.ok: TIDY_FLAGS += -Ingx_cos_module

build/lint/%.ok: % .clang-tidy $(HEADERS)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) \
		>$@ 2>&1 || { grep -v ' generated\.$$' $@; exit 1; }
