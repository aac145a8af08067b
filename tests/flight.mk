# SPDX-License-Identifier: BSD-3-Clause
# Unit tests of the recorder's files. The library must come once more after these objects.

FLIGHT_TESTS := $(O)/tests/unit/test_flight $(O)/tests/unit/test_parts

$(FLIGHT_TESTS): $(call objects,user/flight) $(O)/obj/user/record/session/trace_file.o \
	$(O)/obj/user/record/session/stall_watch.o
$(FLIGHT_TESTS): private ALL_LDFLAGS += $(O)/obj/libcore.a
