# `make install` and `make deb`; docs/operations.md lists what goes where.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),,$(PREFIX))/etc
NGINX_MODULES ?= $(PREFIX)/lib/nginx/modules

DIST := build/dist
TO = $(DESTDIR)$(PREFIX)
INSTALL_DATA := install -D -m 644

$(DIST)/cosctl.1: deploy/install/man.mjs docs/cosctl.md deploy/debian/changelog
	@mkdir -p $(@D)
	node $< $(@F) 'control the daemon of ngx_cos' $(filter %.md,$^) >$@

$(DIST)/cosd.8: deploy/install/man.mjs docs/cosd.md docs/settings.md deploy/debian/changelog
	@mkdir -p $(@D)
	node $< $(@F) 'run untrusted apps behind nginx' $(filter %.md,$^) >$@

$(DIST)/third-party-notices: deploy/install/notices.mjs package-lock.json
	@mkdir -p $(@D)
	node $< >$@

# $(call install_tree,FOLDER,DESTINATION). What an earlier version put there goes.
install_tree = rm -rf "$2" && install -d "$2" && cp -R $1/. "$2" && chmod -R u=rwX,go=rX "$2"

# $(call install_filled,TEMPLATE,DESTINATION)
install_filled = sed -e 's|@PREFIX@|$(PREFIX)|g' -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|g' $1 | \
	$(INSTALL_DATA) /dev/stdin "$2"

.PHONY: install-daemon install-module uninstall packages

install-daemon: $(addprefix build/bin/,cosd cos-actor cosctl) $(PRIVATE_SQLITE) \
		$(addprefix $(DIST)/,cosctl.1 cosd.8 third-party-notices)
	install -D -t "$(TO)/libexec/cos" build/bin/cosd build/bin/cos-actor
	rm -f "$(TO)/libexec/cos/libsqlite3.so.0"
	$(if $(PRIVATE_SQLITE),$(INSTALL_DATA) -t "$(TO)/libexec/cos" $(PRIVATE_SQLITE))
	install -D -t "$(TO)/bin" build/bin/cosctl
	install -d "$(TO)/sbin" "$(DESTDIR)$(SYSCONFDIR)/cos"
	ln -sfn ../libexec/cos/cosd "$(TO)/sbin/cosd"
	$(INSTALL_DATA) -t "$(TO)/share/man/man1" $(DIST)/cosctl.1
	$(INSTALL_DATA) -t "$(TO)/share/man/man8" $(DIST)/cosd.8
	$(call install_tree,deploy/examples,$(TO)/share/cos/blueprints)
	$(call install_tree,deploy/recipes,$(TO)/share/cos/recipes)
	$(INSTALL_DATA) -t "$(TO)/share/cos" deploy/prometheus/alerts.yml
	$(call install_tree,docs,$(TO)/share/doc/cosd/manual)
	$(INSTALL_DATA) -t "$(TO)/share/doc/cosd" LICENSE $(DIST)/third-party-notices
	$(call install_filled,deploy/install/cosd.service.in,$(TO)/lib/systemd/system/cosd.service)
	$(INSTALL_DATA) deploy/install/sysusers.conf "$(TO)/lib/sysusers.d/cosd.conf"
	test -e "$(DESTDIR)$(SYSCONFDIR)/cos/cosd.env" || \
		install -m 600 deploy/install/cosd.env "$(DESTDIR)$(SYSCONFDIR)/cos"

install-module: build/ngx_http_cos_module.so $(DIST)/third-party-notices
	$(INSTALL_DATA) -t "$(DESTDIR)$(NGINX_MODULES)" $<
	$(INSTALL_DATA) -t "$(TO)/share/doc/libnginx-mod-http-cos" LICENSE $(DIST)/third-party-notices

# The settings and the data stay.
uninstall:
	rm -rf $(foreach path,bin/cosctl sbin/cosd libexec/cos share/cos share/doc/cosd \
		share/doc/libnginx-mod-http-cos share/man/man1/cosctl.1 share/man/man8/cosd.8 \
		lib/systemd/system/cosd.service lib/sysusers.d/cosd.conf,"$(TO)/$(path)") \
		"$(DESTDIR)$(NGINX_MODULES)/ngx_http_cos_module.so"

# debhelper works in a folder of its own, and installs what has been built here.
DEB_OUT ?= build/deb

packages: all $(addprefix $(DIST)/,cosctl.1 cosd.8 third-party-notices)
	rm -rf "$(DEB_OUT)/work" "$(DEB_OUT)"/*.deb
	mkdir -p "$(DEB_OUT)/work"
	cp -R deploy/debian "$(DEB_OUT)/work"
	cp $(NGINX_DEV)/debian/libnginx-mod.abisubstvars "$(DEB_OUT)/work/debian"
	cd "$(DEB_OUT)/work" && umask 022 && MAKEFLAGS= COS_CHECKOUT="$(CURDIR)" \
		NGINX_DEV="$(abspath $(NGINX_DEV))" dpkg-buildpackage --build=binary --no-sign \
		--no-pre-clean >../log 2>&1 || { tail -n 30 ../log >&2; exit 1; }
	rm -rf "$(DEB_OUT)/work"
	ls "$(DEB_OUT)"/*.deb
