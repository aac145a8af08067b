/* SPDX-License-Identifier: BSD-3-Clause */
/* Interns the paths of tasks, as they are asked for. */
#pragma once

struct paths *paths__new(void);
void paths__free(struct paths *paths);
