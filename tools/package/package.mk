# SPDX-License-Identifier: BSD-3-Clause
# Installing and packaging. The scripts take their settings, such as PREFIX, from the environment,
# where make puts those of its command line.

package_script = $(Q)O=$(O) VERSION=$(VERSION) SONAME=$(SONAME) tools/package/$(1)

.PHONY: install uninstall deb

install: all $(wildcard $(SEATRACE_JAR))
	$(call package_script,install)

uninstall:
	$(call package_script,install) --undo

deb: all $(wildcard $(SEATRACE_JAR))
	$(call package_script,deb)
