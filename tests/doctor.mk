# SPDX-License-Identifier: BSD-3-Clause
# The server, linked as pkg-config would have it but with no run path to the collector.

test-programs: $(O)/tests/programs/server-default

$(O)/tests/programs/server-default: tests/system/programs/server.c $(O)/lib/libseatrace-ittnotify.a
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS),$(O)/lib/libseatrace-ittnotify.a)
