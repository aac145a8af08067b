/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* The calling thread is loading the collector, on behalf of a call that is yet to arrive. */
void formatted__note_handshake(void);
