# SPDX-License-Identifier: BSD-3-Clause
# The headers of libtracecmd include those of two other libraries by their bare names.
ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libtracecmd))
CORE_LIBS += $(shell $(PKG_CONFIG) --libs libtracecmd)
