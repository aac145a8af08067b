/* SPDX-License-Identifier: BSD-3-Clause */
/* The private folder that a command's collectors write to when there is no BPF to drain them. */
#pragma once

#include "record/folder/descendants.h"

struct session_options;

/* All zero is none. */
struct save_folder {
	char *path;
	const char *features; /* as its collectors are told them */
	struct descendants writers;
	bool is_needed; /* it may hold events that no trace has */
};

/* Also sets the variables that tell a command of it, so call this before launch__prepare. */
int save_folder__make(struct save_folder *folder, const struct session_options *options,
		      const struct user *owner);
bool save_folder__is_empty(const struct save_folder *folder);
/* Removes it, or says where it is if it is still needed. */
void save_folder__deinit(struct save_folder *folder);
