/* SPDX-License-Identifier: BSD-3-Clause */
/* Lets an ftrace recording that runs beside ours be aligned with it. */
#pragma once

/* Writes the time-sync lines to trace_marker, or silently nothing if that cannot be done. */
void time_sync__write(void);
