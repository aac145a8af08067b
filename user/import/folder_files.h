/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the files that collectors wrote, by their names. */
#pragma once

#include "util/vec.h"

enum folder_file_kind {
	FILE_PROCESS,
	FILE_PART,
	FILE_NAMES,
	FILE_LANE,
	FILE_EVENTS,
};

struct folder_file {
	char *path;
	enum folder_file_kind kind;
	u32 folder; /* with image, tells one run of a program from all others */
	u32 image;
	u32 part;
	u32 lane;
	bool is_in_other_cut; /* than the one that was asked for */
};

typedef VEC(struct folder_file) folder_file_vec;

/*
 * `path` is a process's folder, a cut in one, or holds processes' folders. Each image's files come
 * together, in the order of their kinds, but with each lane followed by its events.
 */
int folder_files__list(const char *path, folder_file_vec *files);
void folder_files__free(folder_file_vec *files);
/* Opens nothing but a regular file. Returns its descriptor, or a negative errno. */
int open_regular_file(const char *path);
/* Returns how much of `size` the file had, or a negative errno. */
ssize_t read_start_of_file(const char *path, void *data, size_t size);
