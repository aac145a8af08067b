/* SPDX-License-Identifier: BSD-3-Clause */
/* All sources, as one. */
#pragma once

#include "timeline/sources/source.h"

struct sources *sources__new(struct model *model);
void sources__free(struct sources *sources);
/* No source gets records of these KIND()s any more. */
void sources__ignore(struct sources *sources, u64 kinds);
struct source *sources__get(const struct sources *sources, const struct source_type *type);

/* Both count a record that is too short, and pass over a kind that is not known. */
void sources__define(struct sources *sources, const struct record *record);
void sources__play(struct sources *sources, const struct record *record, u32 cpu);
void sources__finish(struct sources *sources);
void sources__expire(struct sources *sources, s64 time);
void sources__sweep(struct sources *sources);
