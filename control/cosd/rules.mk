COSD_SOURCES := $(call sources,$(addprefix control/,base rpc folder loop outbound store kernel cosd))

$(eval $(call program,cosd,$(COSD_SOURCES),-luv -lhiredis -ljansson -lssl -lcrypto -lm))
all: build/bin/cosd
