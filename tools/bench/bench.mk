# SPDX-License-Identifier: BSD-3-Clause
# tools/bench/run gets the peers, and passes their folders in INTEL_ITT, NVTX and TRACY.

BENCH := $(O)/bench
BENCH_HEADERS := $(wildcard tools/bench/*.h)
BENCH_CFLAGS := $(CLIENT_CFLAGS) -Wno-unused-parameter -Iuser -Itools/bench

.PHONY: bench bench-programs
bench:
	$(Q)O=$(O) tools/bench/run $(ONLY)

bench-programs: $(addprefix $(BENCH)/,floor pairs irregular calls stencil matmul compute paced \
	forks arguments arguments-lttng arguments-tracy \
	pairs-intel pairs-nvtx pairs-lttng pairs-uftrace pairs-tracy)

$(BENCH)/matmul: BENCH_FLAGS := -ldnnl
$(BENCH)/pairs-intel: BENCH_FLAGS = -isystem $(INTEL_ITT)/include $(INTEL_ITT)/lib/libittnotify.a
$(BENCH)/pairs-nvtx: BENCH_FLAGS = -DWITH_NVTX -isystem $(wildcard $(NVTX)/targets/*/include)
$(BENCH)/%-lttng: BENCH_FLAGS := -DWITH_LTTNG -llttng-ust -ldl
$(BENCH)/pairs-uftrace: BENCH_FLAGS := -DWITH_UFTRACE -pg
$(BENCH)/%-tracy: BENCH_FLAGS = -DWITH_TRACY -isystem $(TRACY)/include/tracy -isystem \
	$(TRACY)/include -L$(TRACY)/lib -Wl,-rpath,$(TRACY)/lib -lTracyClient

$(BENCH)/pairs-%: tools/bench/pairs.c $(BENCH_HEADERS)
	$(call build_client,$(CC) $(BENCH_CFLAGS),$(BENCH_FLAGS))

$(BENCH)/arguments-%: tools/bench/arguments.c $(BENCH_HEADERS)
	$(call build_client,$(CC) $(BENCH_CFLAGS),$(BENCH_FLAGS))

$(BENCH)/stencil $(BENCH)/compute: $(BENCH)/%: tools/bench/%.c $(BENCH_HEADERS)
	$(call build_client,$(CLANG) $(BENCH_CFLAGS) -fopenmp=libomp)

$(BENCH)/%: tools/bench/%.c $(BENCH_HEADERS) $(ITT_FILES)
	$(call build_client,$(CC) $(BENCH_CFLAGS) $(ITT_CFLAGS),$(ITT_LIBS) $(BENCH_FLAGS))

tidy/tools/bench/%.c: tools/bench/%.c
	$(call tidy,$(BENCH_CFLAGS) $(ITT_CFLAGS) -fopenmp)
