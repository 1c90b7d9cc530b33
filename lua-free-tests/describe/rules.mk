# `make api` rewrites the kernel API's TypeScript and its reference from the method tables. Both
# are committed, so no other target waits for it; e2e/describe-api.test.mjs fails if they are stale.

build/asan/describe-api: $(patsubst %.c,build/asan/obj/%.o,$(call sources,lua-free-tests/describe)) \
		build/asan/libcos.a
	$(CC) $(SANITIZE) $(COS_LDFLAGS) -o $@ $^ $(UNIT_LIBRARIES)

test-programs: build/asan/describe-api

.PHONY: api
api:
	@deploy/setup test
	@$(BUILD) build/asan/describe-api
	@build/asan/describe-api
