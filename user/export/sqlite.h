/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "export/export.h"

/* export_sqlite leaves out the command's arguments. */
export_fn export_sqlite_with_command_line;
