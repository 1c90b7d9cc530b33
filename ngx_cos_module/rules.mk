# build/ngx_http_cos_module.so, made from `config` by nginx's own build system, and its sanitized
# twin for the tests. NGINX_DEV is where Debian's nginx-dev has nginx's headers and configure.

NGINX_DEV ?= $(firstword $(wildcard build/tools/nginx/usr/share/nginx/src) /usr/share/nginx/src)

include ngx_cos_module/browser/rules.mk

MODULE_SOURCES := $(sort $(wildcard ngx_cos_module/*.c))
MODULE_HEADERS := $(sort $(wildcard ngx_cos_module/*.h)) control/base/embed.h control/base/protocol.h
MODULE_ASSETS := $(addprefix $(BROWSER_OUT)/,\
	frame.html strict/frame.html export.html shell.css shell.js lookout.hash page.html wrapper.html)
MODULE_FILES := $(MODULE_SOURCES) $(MODULE_HEADERS)
MODULE_CPPFLAGS := -I. -Icontrol $(addprefix -isystem build/nginx/, \
	objs src/core src/event src/event/modules src/event/quic src/os/unix \
	src/http src/http/modules src/http/v2 src/http/v3)

UNIT_SOURCES += ngx_cos_module/ngx_cos_ws.c

all: build/ngx_http_cos_module.so
test-programs: build/asan/ngx_http_cos_module.so

.PHONY: module-assets
module-assets: $(MODULE_ASSETS)

# configure is slow. It runs again only for another nginx, or when the list of files changes.
MODULE_CONFIGURED := build/nginx/configured-$(firstword $(shell \
	{ echo $(MODULE_FILES); cat $(NGINX_DEV)/conf_flags $(NGINX_DEV)/src/core/nginx.h; } 2>&1 | cksum))

# It writes to the folder that it runs in, so it gets one of ours.
$(MODULE_CONFIGURED): config | $(MODULE_ASSETS)
	@test -e $(NGINX_DEV)/conf_flags || { echo "found no nginx-dev in $(NGINX_DEV)" >&2; exit 1; }
	rm -rf $(@D)
	mkdir -p $(@D)
	ln -sr $(addprefix $(NGINX_DEV)/,auto conf_flags configure src) $(@D)
	cd $(@D) && CFLAGS= bash -c '. ./conf_flags && sh configure "$${NGX_CONF_FLAGS[@]}" "$$@"' - \
		--with-cc='$(CC)' --add-dynamic-module=../.. --with-ld-opt='-Wl,-z,relro,-z,now $(LDFLAGS)' \
		--with-cc-opt='$(CPPFLAGS) $(CFLAGS) -fstack-protector-strong -fno-semantic-interposition' \
		>configure.log 2>&1 || { tail configure.log >&2; exit 1; }
	touch $@

# A CFLAGS given to this make must not replace nginx's, and an nginx that has the old file loaded
# must not see it change.
build/ngx_http_cos_module.so: private MAKEOVERRIDES =
build/ngx_http_cos_module.so: $(MODULE_CONFIGURED) $(MODULE_FILES) $(MODULE_ASSETS)
	$(MAKE) -s -C build/nginx -f objs/Makefile modules
	cp --remove-destination build/nginx/objs/$(@F) $@

MODULE_ASAN_OBJECTS := $(MODULE_SOURCES:ngx_cos_module/%.c=build/asan/module/%.o)

build/asan/module/%.o: ngx_cos_module/%.c $(MODULE_HEADERS) $(MODULE_CONFIGURED)
	@mkdir -p $(@D)
	$(CC) $(MODULE_CPPFLAGS) $(SANITIZE) -fPIC -c -o $@ $<

$(patsubst %,build/asan/module/ngx_http_cos_%.o,asset lookout sandbox_headers): $(MODULE_ASSETS)

# It stays loaded, so that a leak report at exit can name its functions.
build/asan/ngx_http_cos_module.so: $(MODULE_ASAN_OBJECTS)
	$(CC) $(MODULE_CPPFLAGS) $(SANITIZE) -fPIC -shared -Wl,-z,nodelete -o $@ $^ \
		build/nginx/objs/ngx_http_cos_module_modules.c -lz

build/lint/ngx_cos_module/%.ok: TIDY_FLAGS = $(MODULE_CPPFLAGS)
$(MODULE_SOURCES:%=build/lint/%.ok): $(MODULE_CONFIGURED)
