/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where a file is to be written: an open folder and a name in it. The path is walked one component
 * at a time, so no symbolic link of another user is followed, even one that appears later.
 */
#pragma once

#include <sys/stat.h>

#include "util/base.h"

struct place {
	int folder; /* O_PATH */
	char *name;
	bool is_descriptor; /* the name is one of /proc's links, as that of /dev/stdout is */
};

enum last_link {
	LAST_LINK_FOLLOW,
	LAST_LINK_KEEP, /* the place is that of the link itself */
};

/* Whoever called sudo, if that is how we came to be root; or else ourselves. */
uid_t calling_user(void);

/*
 * Trusts the links of root, of ourselves and of whoever called sudo. Returns a negative errno, and
 * prints nothing but for PLACE_REFUSED.
 */
#define PLACE_REFUSED (-EKEYREJECTED)
int place__find(struct place *place, const char *path, enum last_link last);
/* Does nothing to a place that is all zero. */
void place__deinit(struct place *place);

/* Whether something is there. */
bool place__stat(const struct place *place, struct stat *file);
/*
 * The next two return a descriptor, or -1 with errno set. This one is for a FIFO, a device or a
 * descriptor, and appends to what a descriptor's file holds.
 */
int place__open_existing(const struct place *place);
/* A private file beside the place. Its name is for free(), and NULL after a failure. */
int place__create_temporary(const struct place *place, char **name);
