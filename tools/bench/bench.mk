# SPDX-License-Identifier: BSD-3-Clause
.PHONY: bench
bench: all $(O)/bench/pairs
	$(Q)/usr/bin/python3 -B tools/bench/bench.py $(O)

$(O)/bench/%: tools/bench/%.c $(ITT_FILES)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -Iuser $(ITT_CFLAGS),$(ITT_LIBS))
