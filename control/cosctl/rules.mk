$(eval $(call program,cosctl,$(call sources,control/base control/rpc control/cosctl),-ljansson -lm))
all: build/bin/cosctl
