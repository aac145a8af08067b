/* SPDX-License-Identifier: BSD-3-Clause */
/* Whom the recorder works for: who owns the trace, and who a command runs as. */
#pragma once

#include <sys/types.h>

#include "util/base.h"

struct user {
	bool is_other; /* than the one that the recorder runs as; if not, the rest is unset */
	uid_t uid;
	gid_t gid;
	char *name; /* NULL for an id that has no entry */
	char *home;
};

/* Whoever called sudo, if that is how we came to be root. */
struct user user__caller(void);
/* By name or number. */
int user__find(const char *name, struct user *user);
void user__deinit(struct user *user);

/* Gives up root for good. Returns a negative errno, and prints nothing. */
int user__become(const struct user *user);
