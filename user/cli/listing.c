// SPDX-License-Identifier: BSD-3-Clause
#include "cli/listing.h"

#include <fcntl.h>
#include <pwd.h>

#include "util/file.h"

#define MAX_PROC_FILE (1U << 20)
#define CONTAINER_ID_DIGITS 64

/* The rest of the line that starts with `key`, for free(); or NULL. */
static char *read_line(pid_t pid, const char *file, const char *key)
{
	char *path = xasprintf("/proc/%d/%s", pid, file), *rest, *line, *value = NULL;
	byte_vec text = {};

	read_file_at(AT_FDCWD, path, MAX_PROC_FILE, &text);
	rest = (char *)text.items;
	while (!value && (line = strsep(&rest, "\n")))
		if (!strncmp(line, key, strlen(key)))
			value = xstrdup(line + strlen(key));
	vec_free(&text);
	free(path);
	return value;
}

/* Docker, Podman, containerd and CRI-O all put a container's id in its cgroup's name. */
static char *find_container(const char *cgroup)
{
	const char *id = NULL;

	for (const char *at = cgroup ?: ""; *at;) {
		size_t digits = strspn(at, "0123456789abcdef");

		if (digits == CONTAINER_ID_DIGITS)
			id = at;
		at += MAX(digits, 1);
	}
	return id ? xasprintf("%.*s", CONTAINER_ID_DIGITS, id) : NULL;
}

/* Returns false if the process has ended. */
static bool identify(struct listing_entry *entry)
{
	char *pids = read_line(entry->pid, "status", "NSpid:");
	const char *innermost = pids ? strrchr(pids, '\t') : NULL;
	bool exists = procfs__read_status(entry->pid, &entry->status);
	const struct passwd *user;

	if (exists) {
		entry->uid = procfs__user(entry->pid);
		entry->inner_pid = innermost ? (pid_t)strtol(innermost, NULL, 10) : entry->pid;
		user = getpwuid(entry->uid);
		entry->user = user ? xstrdup(user->pw_name) : NULL;
		entry->cgroup = read_line(entry->survey.thread, "cgroup", "0::");
		entry->container = find_container(entry->cgroup);
	}
	free(pids);
	return exists;
}

/* A kernel thread is hidden like any of root's, but has no memory to load anything into. */
static bool has_memory(pid_t thread)
{
	char *size = read_line(thread, "status", "VmSize:");
	bool found = size;

	free(size);
	return found;
}

void listing__gather(struct listing *listing)
{
	struct map known_files = {};
	pid_vec pids = {};

	procfs__list_processes(&pids);
	vec_for_each(pid, &pids) {
		struct listing_entry entry = { .pid = *pid };
		struct survey *survey = &entry.survey;

		if (*pid == getpid())
			continue;
		survey__take(survey, *pid, &known_files);
		if ((survey->loaded || survey->named_file == NAMED_COLLECTOR) && identify(&entry)) {
			vec_push(&listing->entries, entry);
			continue;
		}
		if ((survey->is_hidden || survey->lacking) && has_memory(survey->thread)) {
			listing->hidden++;
			listing->lacking |= survey->lacking;
		}
		survey__deinit(survey);
	}
	vec_free(&pids);
	map__free(&known_files);
}

void listing__deinit(struct listing *listing)
{
	vec_for_each(entry, &listing->entries) {
		survey__deinit(&entry->survey);
		free(entry->user);
		free(entry->cgroup);
		free(entry->container);
	}
	vec_free(&listing->entries);
}
