# The ICU package that zones.c embeds: the system's time zone rules, or nothing if ICU's own are as
# new. They are compiled afresh because distributions split the compiled files among packages.

TZDATA ?= /usr/share/zoneinfo/tzdata.zi
ZONES := build/gen/actor/zones.dat
ZONES_PACKAGE = $(ZONES:.dat=)/$(shell pkg-config --variable=ICUDATA_NAME icu-uc).dat
ZONES_INPUTS := $(TZDATA) $(shell command -v derb)

build/obj/control/actor/zones/zones.o build/asan/obj/control/actor/zones/zones.o: $(ZONES)

# An upgrade installs files with their release's date, which may be before the last build.
.PHONY: zones-upgraded
$(ZONES): control/actor/zones/convert.mjs $(ZONES_INPUTS) \
		$(if $(shell find -H $(ZONES_INPUTS) -cnewer $(ZONES) 2>/dev/null),zones-upgraded)
	rm -rf $(@:.dat=) && mkdir -p $(@:.dat=) && : > $@
	zic -b fat -d $(@:.dat=)/tzif $(TZDATA)
	ICU_TIMEZONE_FILES_DIR= node $< $(TZDATA) $(@:.dat=)
	test ! -e $(@:.dat=)/zoneinfo64.txt || { genrb -q -d $(@:.dat=) $(@:.dat=)/*.txt >/dev/null && \
		icupkg -s $(@:.dat=) -a zoneinfo64.res new $(ZONES_PACKAGE) && \
		icupkg -s $(@:.dat=) -a metaZones.res $(ZONES_PACKAGE) && mv $(ZONES_PACKAGE) $@; }
