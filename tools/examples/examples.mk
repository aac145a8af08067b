# SPDX-License-Identifier: BSD-3-Clause
# Programs that use ITT as an application would: the examples here, and those of the system tests.

CLIENT_FLAGS := -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
CLIENT_CFLAGS := -std=gnu11 $(CLIENT_FLAGS)
CLIENT_CXXFLAGS := -std=c++17 $(CLIENT_FLAGS)
ITT_CFLAGS := -Iinclude
ITT_LIBS := $(O)/lib/libittnotify.a
ITT_FILES := $(wildcard include/*.h* include/*/*.h) $(ITT_LIBS)

# $(call build_client,COMPILER AND FLAGS,LIBRARIES)
define build_client
$(say) CC $<
@mkdir -p $(@D)
$(Q)$(1) $< $(2) -o $@
endef

.PHONY: examples
examples: $(patsubst tools/%.c,$(O)/%,$(wildcard tools/examples/*.c))

$(O)/examples/%: tools/examples/%.c $(ITT_FILES)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS),$(ITT_LIBS))

# Apart from `examples`, since these need a C++ compiler and a JDK.
.PHONY: binding-examples
binding-examples: $(O)/examples/markup $(O)/examples/Markup.class

$(O)/examples/%: tools/examples/%.cpp $(ITT_FILES)
	$(call build_client,$(CXX) $(CLIENT_CXXFLAGS) $(ITT_CFLAGS),$(ITT_LIBS))

$(O)/examples/%.class: tools/examples/%.java $(SEATRACE_JAR)
	$(say) JAVAC $<
	$(Q)$(JAVAC) -Xlint:all $(if $(WERROR),-Werror) -cp $(SEATRACE_JAR) -d $(@D) $<
