# Each NAME_fuzz.c is a libFuzzer program, build/fuzz/NAME_fuzz. libFuzzer needs clang's
# instrumentation, so the parsers are compiled again; the rest comes from the tests' archive.

FUZZ_CC ?= clang
FUZZERS := $(patsubst lua-free-tests/%.c,build/%,$(wildcard lua-free-tests/fuzz/*_fuzz.c))
FUZZED := $(call sources,control/base control/rpc) lua-free-tests/fuzz/peer.c \
	$(addprefix control/cosd/,actors/actor.c actors/sessions.c channels/flow_control.c \
		channels/replay.c channels/request.c channels/resumable.c identity/jwt.c link/link.c \
		routes/resume_route.c) \
	$(addprefix control/actor/,bridge/values.c engine/text.c storage/decode.c web/zlib.c) \
	$(addprefix control/store/storage/,commit.c reader.c storage.c writer.c) \
	control/outbound/url.c control/mcp/message.c \
	$(addprefix control/kernel/consent/,clients.c form.c redirects.c) \
	$(addprefix ngx_cos_module/ngx_cos_,buffer.c wire.c ws.c)

build/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(COS_CPPFLAGS) $(FUZZ_CPPFLAGS) -std=gnu11 -Wall -Werror $(SANITIZE) \
		-fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

FUZZ_CPPFLAGS = -Ingx_cos_module $(MODULE_CPPFLAGS)
FUZZ_NGINX := ngx_cos_module/ngx_cos_buffer ngx_cos_module/ngx_cos_wire \
	lua-free-tests/fuzz/module_frames_fuzz
$(FUZZ_NGINX:%=build/fuzz/obj/%.o) build/lint/lua-free-tests/fuzz/module_frames_fuzz.c.ok: \
	$(MODULE_CONFIGURED)
build/lint/lua-free-tests/fuzz/%.ok: TIDY_FLAGS += $(MODULE_CPPFLAGS)
build/fuzz/obj/lua-free-tests/fuzz/archive_fuzz.o: build/gen/archive/server.js

build/fuzz/libcos.a: $(FUZZED:%.c=build/fuzz/obj/%.o)
	@rm -f $@
	$(AR) rcsT $@ $^

# A target stands in for NAME by defining __wrap_NAME.
build/fuzz/%_fuzz: build/fuzz/obj/lua-free-tests/fuzz/%_fuzz.o build/fuzz/libcos.a \
		build/asan/obj/build/gen/actor/libraries.o build/asan/libcos.a
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ -Wl,--start-group $^ -Wl,--end-group \
		$$(nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') -Wl,--as-needed $(UNIT_LIBRARIES)

test-programs: $(FUZZERS)
-include $(shell find build/fuzz/obj -name '*.d' 2>/dev/null)
