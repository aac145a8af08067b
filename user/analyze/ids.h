/* SPDX-License-Identifier: BSD-3-Clause */
/* Keys for maps by ITT id. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

/* Ids hold within a process. */
static inline u64 id_key(const struct process *process, const struct entity_id *id)
{
	const u64 words[] = { process->index, id->d1, id->d2, id->d3 };

	return hash_bytes(words, sizeof(words));
}
