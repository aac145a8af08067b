# SPDX-License-Identifier: BSD-3-Clause
# The programs that the system tests record: one for each file in tests/system/programs.

PROGRAM_SOURCES := tests/system/programs
PROGRAMS := $(O)/tests/programs
PROGRAM_DEPS := $(wildcard $(PROGRAM_SOURCES)/*.h) $(ITT_FILES) user/wire/itt.h

.PHONY: test-programs intel-test-programs
test-programs: $(PROGRAMS)/openmp-libgomp $(addprefix $(PROGRAMS)/, \
	$(basename $(notdir $(wildcard $(PROGRAM_SOURCES)/*.c $(PROGRAM_SOURCES)/*.cpp))))
intel-test-programs: $(PROGRAMS)/annotations-intel $(PROGRAMS)/server-intel \
	$(PROGRAMS)/conformance-intel $(PROGRAMS)/loading-intel

$(PROGRAMS)/%: CLIENT_CFLAGS += -Wno-unused-parameter
$(PROGRAMS)/handshake $(PROGRAMS)/x86_lengths: CLIENT_CFLAGS += -Iuser
$(PROGRAMS)/x86_lengths: user/symbols/x86.c user/symbols/x86.h
$(PROGRAMS)/onednn: PROGRAM_LIBS := -ldnnl
$(PROGRAMS)/tbb $(PROGRAMS)/flow_graph $(PROGRAMS)/tbb_straggler: PROGRAM_LIBS := -ltbb

$(PROGRAMS)/%: $(PROGRAM_SOURCES)/%.c $(PROGRAM_DEPS)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) $(ITT_CFLAGS),$(ITT_LIBS) $(PROGRAM_LIBS))

$(PROGRAMS)/%: $(PROGRAM_SOURCES)/%.cpp $(PROGRAM_DEPS)
	$(call build_client,$(CXX) $(CLIENT_CXXFLAGS) $(ITT_CFLAGS),$(ITT_LIBS) $(PROGRAM_LIBS))

# NAME-intel is NAME with Intel's header and static part, found in the folder $(INTEL_ITT).
$(PROGRAMS)/%-intel: $(PROGRAM_SOURCES)/%.c $(PROGRAM_DEPS)
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -isystem $(INTEL_ITT)/include, \
		$(INTEL_ITT)/lib/libittnotify.a)

$(PROGRAMS)/openmp: $(PROGRAM_SOURCES)/openmp.c
	$(call build_client,$(CLANG) $(CLIENT_CFLAGS) -fopenmp=libomp)

$(PROGRAMS)/openmp_straggler: $(PROGRAM_SOURCES)/openmp_straggler.c $(PROGRAM_DEPS)
	$(call build_client,$(CLANG) $(CLIENT_CFLAGS) $(ITT_CFLAGS) -fopenmp=libomp,$(ITT_LIBS))

$(PROGRAMS)/openmp-libgomp: $(PROGRAM_SOURCES)/openmp.c
	$(call build_client,gcc $(CLIENT_CFLAGS) -fopenmp)

# A collector of each version of the handshake, which shares nothing with seatrace.
test-programs: $(foreach version,0 1 2,$(PROGRAMS)/collector-v$(version).so)

$(PROGRAMS)/collector-v%.so: tests/system/libraries/printing_collector.c
	$(call build_client,$(CC) $(CLIENT_CFLAGS) -Wno-unused-parameter -DVERSION=$* -shared -fPIC)
