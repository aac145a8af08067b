/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports the folders of .sea files that Intel SEAPI's own collector wrote. */
#pragma once

#include "import/importer.h"

/* Whether `path` is one process's folder, or holds such folders. */
bool is_seapi_folder(const char *path);
importer_fn import_seapi_folder;
