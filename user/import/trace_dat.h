/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports the trace.dat of trace-cmd. */
#pragma once

#include "import/importer.h"

recognizer_fn is_trace_dat;
importer_fn import_trace_dat;
