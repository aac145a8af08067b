# SPDX-License-Identifier: BSD-3-Clause
# The fuzz targets. `make fuzzers` builds them, the program and the unit tests in $(O)/fuzz, with
# clang, ASan and UBSan.

FUZZERS := $(patsubst tests/fuzz/%.c,$(O)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzzers sanitized
fuzzers:
	$(Q)$(MAKE) --no-print-directory O=$(O)/fuzz CC=$(CLANG) SANITIZE=address,undefined \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link' sanitized

sanitized: $(FUZZERS) $(O)/flatten $(O)/bin/seatrace unit-tests

$(O)/obj/tests/fuzz/main.o: user/cli/main.c
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Wno-missing-prototypes -Dmain=seatrace_main -c $< -o $@

$(FUZZERS): $(O)/%: $(O)/obj/tests/fuzz/%.o $(O)/obj/tests/fuzz/driver.o \
	$(O)/obj/tests/unit/known_leaks.o \
	$(O)/obj/tests/fuzz/main.o $(filter-out %/main.o,$(CLI_OBJS)) $(RECORD_OBJS) $(O)/obj/libcore.a
	$(say) LINK $@
	$(Q)$(CC) $^ -fsanitize=fuzzer $(ALL_LDFLAGS) $(RECORD_LIBS) $(CORE_LIBS) -o $@

$(O)/flatten: $(O)/obj/tests/fuzz/flatten.o $(O)/obj/libcore.a
	$(say) LINK $@
	$(Q)$(CC) $^ $(ALL_LDFLAGS) $(CORE_LIBS) -o $@
