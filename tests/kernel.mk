# SPDX-License-Identifier: BSD-3-Clause
# What tests/system/test_kernel.py preloads into the recorder.

test-programs: $(O)/tests/programs/kernel_faults.so

$(O)/tests/programs/kernel_faults.so: tests/system/libraries/kernel_faults.c
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -shared -fPIC)
