// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/links.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "util/file.h"

#define MAX_LINKS_TO_WAIT_FOR 8
#define UPROBE_EVENT_TYPE "/sys/bus/event_source/devices/uprobe/type"

/* libbpf learned this only in 1.3. A `pid` of 0 stands for all. */
static int create_multi_link(int program_fd, const char *path, const struct probe_sites *sites,
			     pid_t pid)
{
	struct {
		u32 program, target, attach_type, link_flags;
		u64 path, offsets, semaphores, cookies;
		u32 count, flags, pid, padding;
	} attr = { .program = program_fd,
		   .attach_type = ATTACH_UPROBE_MULTI,
		   .path = (uintptr_t)path,
		   .offsets = (uintptr_t)sites->offsets,
		   .semaphores = (uintptr_t)sites->semaphores,
		   .cookies = (uintptr_t)sites->cookies,
		   .count = sites->count,
		   .pid = pid };
	int link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));

	return link < 0 ? -errno : link;
}

/*
 * At first such a link took its pid for one thread, and passed over the others. The repair, of
 * Linux 6.10, also refuses a negative pid before it finds that the path is no regular file.
 */
bool links__multi_covers_all_threads(int program_fd)
{
	const struct probe_sites site = { .offsets = &(u64){ 0 }, .count = 1 };

	return create_multi_link(program_fd, "/", &site, -1) == -EINVAL;
}

static int create_perf_link(int program_fd, const char *path, const struct probe_sites *sites,
			    size_t index, pid_t pid)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = sites->cookies[index]);
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = sites->semaphores ? sites->semaphores[index] << 32
								    : 0,
					.uprobe_path = (uintptr_t)path,
					.probe_offset = sites->offsets[index] };
	byte_vec type = {};
	int event, link, err = read_file_at(AT_FDCWD, UPROBE_EVENT_TYPE, 16, &type);

	attr.type = strtoul((const char *)type.items, NULL, 10);
	vec_free(&type);
	if (err < 0)
		return err;
	/* An event for all processes must name a CPU, though its program runs on every one. */
	event = (int)syscall(SYS_perf_event_open, &attr, pid, pid == ALL_PROCESSES ? 0 : -1, -1,
			     PERF_FLAG_FD_CLOEXEC);
	if (event < 0)
		return -errno;
	link = bpf_link_create(program_fd, event, BPF_PERF_EVENT, &options);
	close(event); /* the link keeps it alive */
	return link;
}

int links__add(link_vec *links, int program_fd, bool is_multi, const struct probe_sites *sites,
	       pid_t pid)
{
	char *path = xasprintf("/proc/self/fd/%d", sites->fd);
	int link = 0;

	for (size_t i = 0; link >= 0 && i < (is_multi ? 1 : sites->count); i++) {
		link = is_multi ? create_multi_link(program_fd, path, sites, MAX(pid, 0))
				: create_perf_link(program_fd, path, sites, i, pid);
		if (link >= 0)
			vec_push(links, link);
	}
	free(path);
	return MIN(link, 0);
}

void links__move(link_vec *links, link_vec *from)
{
	vec_for_each(link, from)
		vec_push(links, *link);
	vec_free(from);
}

void links__close(link_vec *links)
{
	vec_for_each(link, links)
		close(*link);
	vec_free(links);
}

static void *close_and_free(void *links)
{
	links__close(links);
	free(links);
	return NULL;
}

void links__close_in_background(link_vec *links)
{
	link_vec *taken = xmalloc(sizeof(*taken));
	pthread_t thread;

	*taken = *links;
	*links = (link_vec){};
	if (pthread_create(&thread, NULL, close_and_free, taken))
		close_and_free(taken);
	else
		pthread_detach(thread);
}

static int compare_links(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* The kernel removes probes one by one. With many, a child is the last to hold them, and waits. */
void links__close_without_delay(link_vec *links)
{
	int gate[2] = { -1, -1 }, first = 0;

	if (links->count > MAX_LINKS_TO_WAIT_FOR && !pipe2(gate, O_CLOEXEC)) {
		vec_push(links, gate[0]);
		vec_sort(links, compare_links);
		if (!fork()) {
			vec_for_each(link, links) {
				if (*link > first)
					close_range(first, *link - 1, 0);
				first = *link + 1;
			}
			close_range(first, ~0U, 0);
			_exit(read(gate[0], &first, 1) != 0);
		}
	}
	links__close(links);
	close_fd(&gate[1]);
}
