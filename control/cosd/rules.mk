COSD_SOURCES := $(call sources,$(addprefix control/,base rpc data folder loop op outbound store kernel backup mcp cosd))

$(eval $(call program,cosd,$(COSD_SOURCES),-luv -lhiredis -ljansson -lssl -lcrypto -lm))
all: build/bin/cosd
