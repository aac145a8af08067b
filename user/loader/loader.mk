# SPDX-License-Identifier: BSD-3-Clause
# The static part that applications link, and the pkg-config file that finds it.

LOADER_OBJS := $(call objects,user/loader)
LOADER_TABLE := user/loader/generate.awk user/loader/entry_points.txt
DEFAULT_COLLECTOR_OBJ := $(O)/obj/user/loader/default_collector-seatrace.o

all: $(O)/lib/libittnotify.a $(O)/lib/libseatrace-ittnotify.a $(O)/lib/pkgconfig/seatrace.pc

.PHONY: itt-header
itt-header:
	$(Q)awk -v output=header -f $(LOADER_TABLE) > include/ittnotify/calls.h

$(O)/gen/itt_entry_points.h: $(LOADER_TABLE)
	$(say) GEN $@
	@mkdir -p $(@D)
	$(Q)awk -v output=list -f $(LOADER_TABLE) > $@

$(LOADER_OBJS) $(DEFAULT_COLLECTOR_OBJ): $(O)/gen/itt_entry_points.h
# Programs link these with any compiler and flags, so they need no sanitizer's library, no gcov
# and no LTO.
$(LOADER_OBJS) $(DEFAULT_COLLECTOR_OBJ): \
	ALL_CFLAGS := $(filter-out --coverage,$(ALL_CFLAGS)) -fPIC -fno-sanitize=all -fno-lto

$(DEFAULT_COLLECTOR_OBJ): user/loader/default_collector.c
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) -DDEFAULT_COLLECTOR='"$(SONAME)"' $(ALL_CFLAGS) -c $< -o $@

$(O)/lib/libittnotify.a: $(LOADER_OBJS)
$(O)/lib/libseatrace-ittnotify.a: $(filter-out %/default_collector.o,$(LOADER_OBJS)) \
	$(DEFAULT_COLLECTOR_OBJ)

$(O)/lib/libittnotify.a $(O)/lib/libseatrace-ittnotify.a:
	$(say) AR $@
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(O)/lib/pkgconfig/seatrace.pc: user/loader/seatrace.pc.in tools/package/fill Makefile
	$(say) GEN $@
	@mkdir -p $(@D)
	$(Q)tools/package/fill --escape $< VERSION=$(VERSION) PREFIX=$(call quote,$(CURDIR)) \
		LIBDIR=$(call quote,$(abspath $(O)/lib)) 'INCLUDEDIR=$${prefix}/include' \
		'RUN_PATH=-Wl,-rpath,$${libdir}' > $@

# The collector and the static part for 32-bit x86 programs. SSE2 stores 64 bits at once, and
# sys/sdt.h, which suits any machine, may be among the host's own headers.

CC32 ?= i686-linux-gnu-gcc
LIBS32 := $(SONAME) libittnotify.a libseatrace-ittnotify.a

.PHONY: lib32
lib32:
	$(Q)$(MAKE) --no-print-directory O=$(O)/i686 CC='$(CC32) -msse2 -mstackrealign' SANITIZE= \
		CPPFLAGS='-D_FILE_OFFSET_BITS=64 -idirafter /usr/include/$(TRIPLET)' \
		$(addprefix $(O)/i686/lib/,$(LIBS32))
	$(Q)install -D -m 644 -C -t $(O)/lib32 $(addprefix $(O)/i686/lib/,$(LIBS32))
	$(Q)ln -sf $(SONAME) $(O)/lib32/libseatrace.so
	$(Q)ln -sf $(SONAME) $(O)/lib32/libIntelSEAPI32.so
