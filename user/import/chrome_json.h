/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports Chrome's trace event JSON. */
#pragma once

#include "import/importer.h"

recognizer_fn is_json;
importer_fn import_chrome_json;
