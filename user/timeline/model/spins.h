/* SPDX-License-Identifier: BSD-3-Clause */
/* Spins that become known only as they end. */
#pragma once

#include "timeline/model/nodes.h"

/* The thread's running from `spin->start` to `spin->end`, which is now, was that spin. */
void spins__add(struct model *model, struct thread_node *thread, struct stretch *spin);
