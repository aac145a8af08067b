/* SPDX-License-Identifier: BSD-3-Clause */
/* Interns texts and labels. */
#pragma once

#include "timeline/model/context.h"

struct label_node {
	struct label label;
	bool is_selected; /* by the filter of the timeline that made it */
	bool is_kept;
};

struct names *names__new(void);
void names__free(struct names *names);

/* Interns text that ends at a NUL or after `limit` bytes. */
const char *names__text(struct model *model, const char *text, size_t limit);
const char *names__format(struct model *model, const char *format, ...) printf_like(2, 3);
const char *names__empty(const struct model *model);
/* Both texts must be interned. */
const struct label *names__label(struct model *model, const char *domain, const char *name);

size_t names__count(const struct names *names);
/* Frees what has not been kept since the last sweep. */
void names__sweep(struct names *names);

static inline bool label__is_selected(const struct model *model, const struct label *label)
{
	return container_of(label, struct label_node, label)->is_selected || !model->filter.domain;
}
