/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The one way in which a new file takes a name that may be in use. A recording cannot be made
 * again, and no list of formats knows every tracer's. So whatever is there is kept, unless it bears
 * our mark, which says that we derived it from other files and that nobody has changed it since.
 */
#pragma once

#include "util/place.h"

/* A failure, as on a file system without extended attributes, only means that the file is kept. */
void mark_as_derived(int fd);
bool is_derived(int folder, const char *name);

/* Where the files that were in the way have gone. */
struct kept_files {
	bool has_old; /* FILE has become FILE.old */
	u32 older;    /* FILE.old has become FILE.old.N, with this N; or 0 */
};

/*
 * Renames `name`, which is in the same folder, to the place. An empty FILE and a derived FILE.old
 * are overwritten, and nothing else is. Returns a negative errno, having put everything back.
 */
int replace_keeping(const struct place *place, const char *name, struct kept_files *kept);
/* Tells the user of them. `path` is that of FILE. */
void kept_files__show(const struct kept_files *kept, const char *path);
/* FILE.old for 0, or FILE.old.N. For free(). */
char *kept_name(const char *name, u32 number);

/* Returns a negative errno, which is -EEXIST if `to` is taken. */
int rename_to_new(int folder, const char *from, const char *to);
