# SPDX-License-Identifier: BSD-3-Clause
# What tests/system/test_faults.py needs besides the ordinary programs.

test-programs: $(O)/tests/programs/plugin.so
intel-test-programs: $(O)/tests/programs/plugin-intel.so

$(O)/tests/programs/tbb_exit: PROGRAM_LIBS := -ltbb

$(O)/tests/programs/plugin.so: tests/system/libraries/plugin.c $(ITT_FILES)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS) -shared -fPIC,$(ITT_LIBS))

$(O)/tests/programs/plugin-intel.so: tests/system/libraries/plugin.c
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -isystem $(INTEL_ITT)/include -shared -fPIC, \
		$(INTEL_ITT)/lib/libittnotify.a)
