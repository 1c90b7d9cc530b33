# The system's time zone rules, for zoneinfo.c. They are compiled afresh because distributions
# split the compiled files among packages.

TZDATA ?= /usr/share/zoneinfo/tzdata.zi

build/obj/control/actor/intl/zoneinfo.o build/asan/obj/control/actor/intl/zoneinfo.o: \
	build/gen/actor/zoneinfo.tar

build/gen/actor/zoneinfo.tar: $(TZDATA)
	rm -rf $(@:.tar=) && mkdir -p $(@:.tar=)
	zic -b fat -d $(@:.tar=) $<
	sed -n '1s/^# version //p' $< > $(@:.tar=)/+VERSION
	tar -C $(@:.tar=) --format=ustar --hard-dereference --sort=name --mtime=@0 --owner=0 --group=0 \
		--numeric-owner -cf $@ .
