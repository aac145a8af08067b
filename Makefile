# SPDX-License-Identifier: BSD-3-Clause
VERSION := 1.1.0
SONAME := libseatrace.so.1

# Everything that is built goes under $(O).
O ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# WERROR=1 makes warnings errors; SANITIZE=address,undefined adds sanitizers; V=1 shows commands.

ifneq ($(words $(O)),1)
$(error O must be one word, since make cannot name files with spaces; try a relative path)
endif

# $(call quote,TEXT) is one word for the shell.
quote = '$(subst ','\'',$(1))'

ifeq ($(V),1)
Q :=
say := @:
else
Q := @
say := @printf '  %-7s %s\n'
endif

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers -Wno-unused-parameter $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
TRACE_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libtracefs))
ALL_CPPFLAGS := -D_GNU_SOURCE -DSEATRACE_VERSION='"$(VERSION)"' -Iuser -I. -Iinclude \
	-isystem $(O)/gen $(TRACE_INCLUDES) $(CPPFLAGS)
ALL_CFLAGS := -std=gnu11 $(WARNINGS) $(SANITIZERS) -pthread -MD -MP $(CFLAGS)
ALL_LDFLAGS := $(SANITIZERS) -pthread -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(shell find $(1) -name '*.c')))

COLLECTOR_OBJS := $(call objects,user/collector)
# All that reads and writes traces, and needs no kernel.
CORE_OBJS := $(call objects,user/wire user/util user/store user/symbols user/import user/timeline \
	 user/merge user/analyze user/export user/render)
CORE_LIBS = $(shell $(PKG_CONFIG) --libs libtraceevent sqlite3 zlib libzstd libdw libelf libarchive libseccomp) \
	-liberty -lm
RECORD_OBJS := $(call objects,user/record)
RECORD_LIBS = $(shell $(PKG_CONFIG) --libs libbpf libelf libtracefs)
CLI_OBJS := $(call objects,user/flight user/cli)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(O)/bin/seatrace $(O)/lib/libseatrace.so

clean:
	rm -rf $(O)

$(O)/obj/%.o: %.c Makefile
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c $< -o $@

# The collector

$(COLLECTOR_OBJS): ALL_CFLAGS += -fPIC -fvisibility=hidden -fno-plt

# Threads keep running its code until the process ends, so dlclose must not unmap it.
$(O)/lib/$(SONAME): $(COLLECTOR_OBJS) user/collector/exports.map
	$(say) LINK $@
	@mkdir -p $(@D)
	$(Q)$(CC) -shared -Wl,-soname,$(SONAME),-z,nodelete,-Bsymbolic \
		-Wl,--version-script=user/collector/exports.map $(COLLECTOR_OBJS) $(ALL_LDFLAGS) -o $@

$(O)/lib/libseatrace.so: $(O)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# The BPF programs, embedded through a skeleton

TRIPLET := $(subst -unknown-,-,$(subst -pc-,-,$(shell $(CC) -dumpmachine)))
BPF_ARCH := $(if $(filter aarch64%,$(TRIPLET)),arm64,x86)
BPF_CFLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Iuser -I. \
	-idirafter /usr/include/$(TRIPLET) -idirafter /usr/$(TRIPLET)/include \
	-fdebug-prefix-map=$(call quote,$(CURDIR))=. \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wno-gnu-variable-sized-type-not-at-end $(if $(WERROR),-Werror)

$(O)/obj/bpf/%.bpf.o: bpf/%.bpf.c
	$(say) BPF $<
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_CFLAGS) -MMD -MP -c $< -o $@

# Linking drops the DWARF and keeps the BTF.
$(O)/gen/%.skel.h: $(O)/obj/bpf/%.bpf.o
	$(say) SKEL $@
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(Q)$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $*_bpf > $@

$(RECORD_OBJS): | $(O)/gen/seatrace.skel.h

# The program

$(O)/obj/libcore.a: $(CORE_OBJS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(O)/bin/seatrace: $(CLI_OBJS) $(RECORD_OBJS) $(O)/obj/libcore.a
	$(say) LINK $@
	@mkdir -p $(@D)
	$(Q)$(CC) $^ $(ALL_LDFLAGS) $(RECORD_LIBS) $(CORE_LIBS) -o $@

# Unit tests: tests/unit/test_*.c, each linked with the other files there

UNIT_TESTS := $(patsubst tests/unit/%.c,$(O)/tests/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(filter-out $(O)/obj/tests/unit/test_%,$(call objects,tests/unit))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(O)/tests/unit/%: $(O)/obj/tests/unit/%.o $(UNIT_HELPERS) $(O)/obj/libcore.a
	$(say) LINK $@
	@mkdir -p $(@D)
	$(Q)$(CC) $^ $(ALL_LDFLAGS) $(CORE_LIBS) $(shell $(PKG_CONFIG) --libs cmocka) -o $@

include $(wildcard user/*/*.mk)
include tools/examples/examples.mk
include $(sort $(wildcard tests/*.mk))
include tools/scenes/scenes.mk
include tools/bench/bench.mk
include tools/package/package.mk
include tools/lint.mk

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
