# SPDX-License-Identifier: BSD-3-Clause
# `make tidy/FILE` runs clang-tidy on FILE with the flags that it is built with.

# Drops the count of warnings in system headers, which is printed even when all is well.
tidy = $(Q)out=$$(clang-tidy --quiet $< -- $(1) 2>&1) || \
	{ echo "$$out" | grep -v ' generated\.$$'; exit 1; }

tidy/%.c: %.c
	$(call tidy,$(ALL_CPPFLAGS) -std=gnu11)

tidy/user/record/%.c: user/record/%.c $(O)/gen/seatrace.skel.h
	$(call tidy,$(ALL_CPPFLAGS) -std=gnu11)

tidy/user/loader/%.c: user/loader/%.c $(O)/gen/itt_entry_points.h
	$(call tidy,$(ALL_CPPFLAGS) -std=gnu11)

tidy/bpf/%.c: bpf/%.c
	$(call tidy,$(BPF_CFLAGS))

tidy/tools/examples/%.c: tools/examples/%.c
	$(call tidy,$(CLIENT_CFLAGS) $(ITT_CFLAGS))

tidy/tests/system/%.c: tests/system/%.c
	$(call tidy,$(CLIENT_CFLAGS) -Iuser $(ITT_CFLAGS) -fopenmp)

tidy/%.cpp: %.cpp
	$(call tidy,$(CLIENT_CXXFLAGS) $(ITT_CFLAGS))
