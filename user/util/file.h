/* SPDX-License-Identifier: BSD-3-Clause */
/* Small jobs on files. Each returns a negative errno on failure, and prints nothing. */
#pragma once

#include "util/vec.h"

/* $TMPDIR, or else /tmp. */
const char *temporary_folder(void);
/* A file with no name, in that folder. Returns its descriptor. */
int open_temporary_file(void);
int write_fully(int fd, const void *data, size_t size);
/* Returns how much was read, which is less than `size` only at the end of the file. */
ssize_t pread_fully(int fd, void *data, size_t size, off_t offset);
/* Replaces `content` with up to `limit` bytes of a file, and puts a NUL after them. */
int read_file_at(int dir_fd, const char *path, size_t limit, byte_vec *content);
