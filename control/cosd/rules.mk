COSD_SOURCES := $(call sources,$(addprefix control/,base rpc data folder loop op outbound store kernel backup mcp cosd))

$(eval $(call program,cosd,$(COSD_SOURCES),-luv -lhiredis -ljansson -lssl -lcrypto -lm))
all: build/bin/cosd

VERSION_OBJECTS := $(addsuffix /control/cosd/config/version.o,build/obj build/asan/obj)
$(VERSION_OBJECTS): deploy/debian/changelog
$(VERSION_OBJECTS) build/lint/control/cosd/config/version.c.ok: COS_CPPFLAGS += -DCOS_VERSION='"$(VERSION)"'
