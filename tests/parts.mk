# SPDX-License-Identifier: BSD-3-Clause
# test_parts opens its files as the recorder does. The library must come after that object.

$(O)/tests/unit/test_parts: $(O)/obj/user/flight/past.o
$(O)/tests/unit/test_parts: private ALL_LDFLAGS += $(O)/obj/libcore.a
