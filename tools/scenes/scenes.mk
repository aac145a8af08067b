# SPDX-License-Identifier: BSD-3-Clause
# The scenes of tools/exam.

SCENE_SOURCES := $(wildcard tools/scenes/*.c)
SCENE_CFLAGS := $(CLIENT_CFLAGS) $(ITT_CFLAGS) -Wno-unused-parameter -Itests/system/programs

.PHONY: scenes
scenes: $(O)/scenes/scenes $(O)/scenes/Collection.class
test-programs: scenes

$(O)/scenes/scenes: $(SCENE_SOURCES) $(wildcard tools/scenes/*.h tests/system/programs/*.h) \
		$(ITT_FILES)
	$(call build_client,$(CC) $(SCENE_CFLAGS),$(filter-out $<,$(SCENE_SOURCES)) $(ITT_LIBS) -luring)

$(O)/scenes/%.class: tools/scenes/%.java $(SEATRACE_JAR)
	$(say) JAVAC $<
	$(Q)$(JAVAC) -Xlint:all $(if $(WERROR),-Werror) -cp $(SEATRACE_JAR) -d $(@D) $<

tidy/tools/scenes/%.c: tools/scenes/%.c
	$(call tidy,$(SCENE_CFLAGS))
