/* SPDX-License-Identifier: BSD-3-Clause */
/* Lanes of a thread that tell what Perfetto's own thread states cannot. */
#pragma once

#include "export/perfetto_event.h"
#include "export/perfetto_tracks.h"

/* Whether its reason says more than its state. */
bool stretch__needs_slice(const struct stretch *stretch);
void write_reason(struct events *events, struct tracks *tracks, const struct stretch *stretch);
/* Each member's work, and its wait for the others. */
void write_team(struct events *events, struct tracks *tracks, const struct team *team);
