# SPDX-License-Identifier: BSD-3-Clause
# The programs of test_parallel.py.

$(O)/tests/programs/uneven: tests/system/programs/uneven.c
	$(call build_client,$(CLANG) $(CLIENT_CFLAGS) -fopenmp=libomp)

$(O)/tests/programs/uneven_tbb: PROGRAM_LIBS := -ltbb
