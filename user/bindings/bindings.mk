# SPDX-License-Identifier: BSD-3-Clause
# The collector's other name, the two hooks, the jar and the .NET assembly.

JAVAC ?= javac
JAR ?= jar
DOTNET ?= dotnet

HOOKS := $(O)/lib/libseatrace-functions.so $(O)/lib/libseatrace-malloc.so
SEATRACE_JAR := $(O)/lib/seatrace.jar

all: $(O)/lib/libIntelSEAPI64.so $(HOOKS)

# A link and not a copy, so that a process that asks for both names holds one collector.
$(O)/lib/libIntelSEAPI64.so: $(O)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# A sanitizer has its own malloc, which must not be reached through code that it checks.
$(O)/obj/user/bindings/hooks/%.o: user/bindings/hooks/%.c
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(filter-out -fsanitize=%,$(ALL_CFLAGS)) -fPIC \
		-fvisibility=hidden -fno-builtin -c $< -o $@

# With no collector named in the environment, a hook loads the one beside it.
$(HOOKS): $(O)/lib/libseatrace-%.so: $(O)/obj/user/bindings/hooks/%.o \
	$(O)/lib/libseatrace-ittnotify.a
	$(say) LINK $@
	$(Q)$(CC) -shared -Wl,-soname,$(@F),-z,nodelete,--exclude-libs,ALL,-rpath,'$$ORIGIN' $^ \
		$(ALL_LDFLAGS) -o $@

.PHONY: java
java: $(SEATRACE_JAR)

$(SEATRACE_JAR): user/bindings/java/com/intel/sea/IntelSEAPI.java
	$(say) JAR $@
	@rm -rf $(O)/java && mkdir -p $(O)/java $(@D)
	$(Q)$(JAVAC) --release 8 -Xlint:all,-options $(if $(WERROR),-Werror) -d $(O)/java $^
	$(Q)$(JAR) cf $@ -C $(O)/java .

.PHONY: dotnet
dotnet: $(O)/lib/SEAPI.dll

# It needs no package, so its source of them is a folder with none.
$(O)/lib/SEAPI.dll: $(wildcard user/bindings/dotnet/*.cs*)
	$(say) DOTNET $@
	@mkdir -p $(@D)
	$(Q)$(DOTNET) build user/bindings/dotnet --nologo -v quiet -c Release --disable-build-servers \
		--source $(abspath $(@D)) --artifacts-path $(O)/dotnet-build $(if $(WERROR),-warnaserror)
	$(Q)cp $(O)/dotnet-build/bin/SEAPI/release/SEAPI.dll $@
