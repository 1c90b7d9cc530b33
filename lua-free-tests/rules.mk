# Each unit/NAME_test.c is one cmocka program, build/asan/unit/NAME_test. It is linked against an
# archive, so it gets only the objects that it uses. Other parts may add to UNIT_SOURCES.

UNIT_SOURCES += $(filter-out %/main.c control/actor/system/%,$(call sources,control))
UNIT_LIBRARIES += $(ENGINE_LIBS) -lcmocka -ljansson -lhiredis -luv -lseccomp \
	-lsqlite3 -lssl -lcrypto -lz -lm
UNIT_TESTS := $(patsubst lua-free-tests/%.c,build/asan/%,$(wildcard lua-free-tests/unit/*_test.c))

build/asan/obj/lua-free-tests/%.o: COS_CPPFLAGS += -Ingx_cos_module

build/asan/libcos.a: $(UNIT_SOURCES:%.c=build/asan/obj/%.o)
	@rm -f $@
	$(AR) rcsT $@ $^

# A test stands in for NAME by defining __wrap_NAME.
build/asan/unit/%: build/asan/obj/lua-free-tests/unit/%.o build/asan/libcos.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(COS_LDFLAGS) -o $@ $^ \
		$$(nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') $(UNIT_LIBRARIES)

build/puppet: build/obj/lua-free-tests/support/puppet.o
	$(CC) $(COS_LDFLAGS) -o $@ $^

# Everything that the tests run.
.PHONY: test-programs
test-programs: all $(PROGRAMS:%=build/asan/bin/%) $(UNIT_TESTS) build/puppet

include lua-free-tests/lint.mk
include lua-free-tests/fuzz/rules.mk
include lua-free-tests/describe/rules.mk
