/* SPDX-License-Identifier: BSD-3-Clause */
/* The frames and sync objects of LLVM's OpenMP runtime. */
#pragma once

#include "timeline/sources/itt/long_event.h"

bool openmp__is_frame(const struct label *label);
const char *openmp__name_frame(struct model *model, const char *domain);
/* For one that is submitted whole. */
void openmp__add_frame(struct model *model, struct long_event *event, s64 end);
/* Returns any other program's name as it is. */
const char *openmp__name_sync_object(struct model *model, const char *name);
