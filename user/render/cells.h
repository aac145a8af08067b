/* SPDX-License-Identifier: BSD-3-Clause */
/* Cells that several tables have. */
#pragma once

#include "util/table.h"

void add_id_cell(struct table *table, u32 id);
/* The name of a task as a table shows it, for free(). Only a long C++ signature is changed. */
char *task_name_for_table(const char *name);
void add_task_cell(struct table *table, const char *name);
