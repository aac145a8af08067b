/* SPDX-License-Identifier: BSD-3-Clause */
/* Who the targets are. Definitions are read ahead, so their times tell which process they mean. */
#pragma once

#include "timeline/model/nodes.h"

struct identity_table *identity_table__new(void);
void identity_table__free(struct identity_table *identities);

void identity_table__define(struct identity_table *identities,
			    const struct record_identity *record);
/* The last that is known of the process, or NULL. */
const struct identity *identity_table__find(const struct identity_table *identities,
					    const struct process_node *process);
