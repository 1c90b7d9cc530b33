# The ICU package that cos-actor embeds: what is out of date in ICU's own data, which may be nothing.
# The system's time zone rules are compiled afresh: distributions split them among packages.

TZDATA ?= /usr/share/zoneinfo/tzdata.zi
ZONES := build/gen/actor/zones.dat
ZONES_PACKAGE = $(ZONES:.dat=)/$(shell pkg-config --variable=ICUDATA_NAME icu-uc).dat
ZONES_INPUTS := $(TZDATA) $(shell command -v derb)

build/obj/control/actor/zones/zones.o build/asan/obj/control/actor/zones/zones.o: $(ZONES)

# An upgrade installs files with their release's date, which may be before the last build.
.PHONY: zones-upgraded
$(ZONES): deploy/zones/convert.mjs deploy/zones/canada.mjs $(ZONES_INPUTS) \
		$(if $(shell find -H $(ZONES_INPUTS) -cnewer $(ZONES) 2>/dev/null),zones-upgraded)
	rm -rf $(@:.dat=) && mkdir -p $(@:.dat=) && : > $@
	zic -b fat -d $(@:.dat=)/tzif $(TZDATA)
	ICU_TIMEZONE_FILES_DIR= node $< $(TZDATA) $(@:.dat=)
	node deploy/zones/canada.mjs $(@:.dat=)
	cd $(@:.dat=) && set -- *.txt && test ! -e $$1 || { genrb -q -e UTF-8 "$$@" >/dev/null && \
		ls *.res > list.lst && icupkg --ignore-deps -a list.lst new $(notdir $(ZONES_PACKAGE)) && \
		mv $(notdir $(ZONES_PACKAGE)) ../$(@F); }
