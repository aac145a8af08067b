# SPDX-License-Identifier: BSD-3-Clause
# The presets of --probes, where the program looks for them.

PRESETS := $(patsubst user/record/presets/%,$(O)/lib/seatrace/probes/%, \
	$(wildcard user/record/presets/*.probes))

$(O)/bin/seatrace: | $(PRESETS)

$(O)/lib/seatrace/probes/%: user/record/presets/%
	$(Q)install -D -m 644 $< $@
