COSCTL_SOURCES := $(call sources,$(addprefix control/,base rpc folder cosctl))

$(eval $(call program,cosctl,$(COSCTL_SOURCES),-ljansson -lz -lm))
all: build/bin/cosctl
