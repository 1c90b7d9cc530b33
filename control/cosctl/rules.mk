COSCTL_SOURCES := $(call sources,$(addprefix control/,base rpc folder cosctl)) \
	control/data/fault.c control/outbound/libcurl.c

$(eval $(call program,cosctl,$(COSCTL_SOURCES),-ljansson -lz -lm))
all: build/bin/cosctl
