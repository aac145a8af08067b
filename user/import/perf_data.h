/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports what `perf record` wrote. The installed `perf script` decodes it and names its code. */
#pragma once

#include "import/importer.h"

recognizer_fn is_perf_data;
importer_fn import_perf_data;
