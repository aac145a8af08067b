# SPDX-License-Identifier: BSD-3-Clause
# The test programs of the bindings that need more than the rules of system.mk.

BINDING_PROGRAMS := $(O)/tests/programs

test-programs: $(BINDING_PROGRAMS)/flat-seapi $(BINDING_PROGRAMS)/Bindings.class

$(BINDING_PROGRAMS)/scopes: private CLIENT_CXXFLAGS += -std=c++11
$(BINDING_PROGRAMS)/instrumented: private CLIENT_CXXFLAGS += -finstrument-functions

$(BINDING_PROGRAMS)/flat: tests/system/programs/flat.c $(O)/lib/libseatrace.so
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -Iinclude,-L$(O)/lib -lseatrace)

# As if linked with Intel SEAPI's library: it asks for that name, and for no symbol versions.
$(BINDING_PROGRAMS)/flat-seapi: tests/system/programs/flat.c include/seatrace.h
	@mkdir -p $(@D)
	$(Q)grep -o 'itt_[a-z0-9_]*(' include/seatrace.h | sed 's/.*/void &void) {}/' | \
		$(CC) -shared -Wl,-soname,libIntelSEAPI64.so -xc - -o $@.so
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -Iinclude,$@.so)

$(BINDING_PROGRAMS)/%.class: tests/system/programs/%.java $(SEATRACE_JAR)
	$(say) JAVAC $<
	$(Q)$(JAVAC) -cp $(SEATRACE_JAR) -d $(@D) $<

$(BINDING_PROGRAMS)/coroutines tidy/tests/system/programs/coroutines.cpp: \
	private CLIENT_CXXFLAGS += -std=c++20

intel-test-programs: $(BINDING_PROGRAMS)/filtered-intel

tidy/tests/system/nvtx/ranges.c: private CLIENT_CFLAGS += -isystem \
	$(shell bash -c '. tools/lib/setup.sh && echo $$(conda_package nvtx-headers)/targets/*/include')
