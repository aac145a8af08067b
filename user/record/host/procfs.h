/* SPDX-License-Identifier: BSD-3-Clause */
/* What /proc tells of a process. Any of it can fail, since the process can end at any time. */
#pragma once

#include "util/vec.h"
#include "wire/record.h"

typedef VEC(pid_t) pid_vec;

struct proc_status {
	char comm[COMM_SIZE];
	char state;
	pid_t parent;
};

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 device;
	u64 inode;
	u64 generation; /* of the inode; /proc does not tell it */
	bool is_executable;
	const char *path; /* as the process sees it; empty for anonymous memory */
};

/* Stands for the file, in a struct map. */
u64 mapping__key(const struct mapping *mapping);

/* How many threads the machine allows. */
u32 procfs__most_threads(void);
/* The inode of our own, or 0 without /proc. */
u32 procfs__pid_namespace(void);
bool procfs__in_first_pid_namespace(void);
/* Whether /proc numbers processes as our own pid namespace does. */
bool procfs__is_ours(void);
/* The real user of a process; that of nobody if it has gone. */
uid_t procfs__user(pid_t pid);
gid_t procfs__group(pid_t pid);

/* Both replace what `ids` holds. */
void procfs__list_processes(pid_vec *ids);
void procfs__list_threads(pid_t pid, pid_vec *ids);

/* `id` may be any thread's. */
bool procfs__read_status(pid_t id, struct proc_status *status);
/* The process's own id, or another thread's if the main one has ended; 0 if all have. */
pid_t procfs__live_thread(pid_t pid);
/* The variable as it was at exec, for free(); or NULL. */
char *procfs__getenv(pid_t id, const char *name);
bool procfs__read_memory(pid_t id, u64 address, void *data, size_t size);
void procfs__for_each_mapping(pid_t id, void (*visit)(void *context, const struct mapping *mapping),
			      void *context);

/*
 * Open a regular file for reading, or return a negative errno. A path is looked up inside the
 * process's own root, which no link leads out of.
 */
int procfs__open_path(pid_t id, const char *path);
int procfs__open_in_root(int root, const char *path);
int procfs__open_mapping(pid_t id, const struct mapping *mapping);
/* The process may have gone. The file is then sought where it and we would look for it. */
int procfs__open_past_mapping(pid_t pid, const struct mapping *mapping);
/*
 * For a struct file_opener. A process that has ended has no view left, so ours is used; the build
 * id then tells whether the file is the same.
 */
int procfs__open_as(void *unused, u32 pid, const char *path);
