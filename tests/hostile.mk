# SPDX-License-Identifier: BSD-3-Clause
# A program that forges its batches, and one that forges trace files.

test-programs: $(O)/tests/programs/forge
$(O)/tests/programs/scribbler: CLIENT_CFLAGS += -Iuser
$(O)/tests/programs/scribbler: user/wire/batch.h user/wire/event.h

$(O)/tests/programs/forge: $(O)/obj/tests/hostile/forge.o $(O)/obj/libcore.a
	$(say) LINK $@
	@mkdir -p $(@D)
	$(Q)$(CC) $^ $(ALL_LDFLAGS) $(CORE_LIBS) -o $@
