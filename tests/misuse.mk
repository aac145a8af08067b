# SPDX-License-Identifier: BSD-3-Clause
# The program that misuses ITT, also with sanitizers in itself, its loader and its collector.

MISUSE_CALLS := $(O)/gen/misuse_calls.h
MISUSE_DEPS := $(wildcard include/*.h include/*/*.h user/wire/*.h)
MISUSE_CC = $(CC) $(ALL_CPPFLAGS) -std=gnu11 $(if $(WERROR),-Werror) -O1 -g1 -pthread \
	-fsanitize=$(MISUSE_SANITIZE_$*) -fno-sanitize-recover=all
MISUSE_SANITIZE_asan := address,undefined
MISUSE_SANITIZE_tsan := thread
MISUSE_PROGRAMS := $(O)/tests/programs/misuse-asan $(O)/tests/programs/misuse-tsan

test-programs: $(MISUSE_PROGRAMS) $(MISUSE_PROGRAMS:=.so)

$(MISUSE_CALLS): tests/system/programs/misuse_calls.awk user/loader/entry_points.txt
	$(say) GEN $@
	@mkdir -p $(@D)
	$(Q)awk -f $^ > $@

$(O)/tests/programs/misuse tidy/tests/system/programs/misuse.c: $(MISUSE_CALLS)
$(O)/tests/programs/misuse tidy/tests/system/programs/misuse.c: \
	CLIENT_CFLAGS += -isystem $(O)/gen -Wno-unused-parameter

$(MISUSE_PROGRAMS): $(O)/tests/programs/misuse-%: tests/system/programs/misuse.c $(MISUSE_CALLS) \
	$(wildcard user/loader/*.[ch] tests/system/programs/*.h) $(O)/gen/itt_entry_points.h \
	$(MISUSE_DEPS)
	$(call build_client,$(MISUSE_CC),$(filter user/%.c,$^))

$(MISUSE_PROGRAMS:=.so): $(O)/tests/programs/misuse-%.so: $(wildcard user/collector/*.[ch]) \
	$(MISUSE_DEPS)
	$(say) CC $@
	@mkdir -p $(@D)
	$(Q)$(MISUSE_CC) -fPIC -fvisibility=hidden -shared -Wl,-z,nodelete,-z,now,-Bsymbolic \
		$(filter %.c,$^) -o $@

test-programs: $(O)/tests/programs/eager_plugin.so

$(O)/tests/programs/eager_plugin.so: tests/system/libraries/eager_plugin.c $(ITT_FILES)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS) -shared -fPIC,$(ITT_LIBS))
