/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * Sets the collector up, once. It is the library's constructor, and each handshake calls it too:
 * another library's constructor can reach a preloaded collector before ours has run.
 */
void collector__start(void);
