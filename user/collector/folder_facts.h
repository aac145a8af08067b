/* SPDX-License-Identifier: BSD-3-Clause */
/* What a folder says about its process and its machine, since it may be read on another. */
#pragma once

#include "wire/folder.h"

/* Fills in a page of zeros. Call it in a shelter. */
void folder_process__describe(struct folder_process *process);
