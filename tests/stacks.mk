# SPDX-License-Identifier: BSD-3-Clause
# The program of test_stacks.py without frame pointers and with them, and its plugin.

test-programs: $(O)/tests/programs/stacks-framed $(O)/tests/programs/stacks_plugin.so

$(O)/tests/programs/stacks: CLIENT_CFLAGS += -fomit-frame-pointer

$(O)/tests/programs/stacks-framed: tests/system/programs/stacks.c tests/system/programs/support.h \
		$(ITT_FILES)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS) -fno-omit-frame-pointer,$(ITT_LIBS))

$(O)/tests/programs/stacks_plugin.so: tests/system/libraries/stacks_plugin.cpp
	$(call build_client,$(CXX) $(CLIENT_CXXFLAGS) -shared -fPIC)
