/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of the folder's importer share. */
#pragma once

#include "import/folder_files.h"
#include "store/builder.h"
#include "util/map.h"
#include "wire/folder.h"

struct folder_import {
	struct chunk_builder definitions;
	struct chunk_builder events;
	struct code_namer *namer;
	struct map points; /* the earliest clock point of each stretch of time */
	struct clock_point last_point;
	u64 start, end;
	bool is_damaged;

	/* Of the image that is being read. */
	struct folder_process process;
	u32 image;
	VEC(struct folder_part) windows; /* the times that are wanted, in order */
	u64 lost;
};

/* Says so, and goes on: the trace will count as incomplete. */
void folder_import__damaged(struct folder_import *import, const char *path, const char *why);
/* Reads a file that must have `size` bytes or more. If it has not, says so. */
bool folder_import__read(struct folder_import *import, const char *path, void *data, size_t size);
void folder_import__add_point(struct folder_import *import, const struct clock_point *point);
int folder_import__add_thread(struct folder_import *import, u32 tid, const char *comm);
/* Reads the files of one lane. */
int folder_import__add_lane(struct folder_import *import, const struct folder_file *files,
			    size_t count);
