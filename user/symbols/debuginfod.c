// SPDX-License-Identifier: BSD-3-Clause
/* The client is loaded on demand, as libdw and perf do it: it brings an HTTP and TLS stack. */
#include "symbols/debuginfod.h"

#include <dlfcn.h>

#include "util/log.h"
#include "wire/counter.h"

#define LIBRARY "libdebuginfod.so.1"
/* For all files together. What was fetched stays in the client's cache. */
#define PATIENCE_S 120

struct debuginfod {
	void *client;
	int (*find)(void *client, const char *build_id, int length, char **path);
	void (*end)(void *client);
};

/* The client's callback has no context of ours without a further call, and there is one client. */
static u64 deadline;

static int is_too_late(void *client, long done, long total)
{
	return read_clock(CLOCK_MONOTONIC) > deadline;
}

bool debuginfod_is_wanted(void)
{
	/* A program with file capabilities must not reach out for whoever starts it. */
	const char *urls = secure_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

struct debuginfod *debuginfod__new(void)
{
	void (*set_progress)(void *client, int (*callback)(void *, long, long));
	struct debuginfod debuginfod;
	void *library, *(*begin)(void);

	if (!debuginfod_is_wanted())
		return NULL;
	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library) {
		log_warning(
			"DEBUGINFOD_URLS is set, but %s; install elfutils' client (Debian's libdebuginfod1)",
			dlerror());
		return NULL;
	}
	begin = dlsym(library, "debuginfod_begin");
	set_progress = dlsym(library, "debuginfod_set_progressfn");
	debuginfod = (struct debuginfod){ .client = begin(),
					  .find = dlsym(library, "debuginfod_find_debuginfo"),
					  .end = dlsym(library, "debuginfod_end") };
	if (!debuginfod.client)
		out_of_memory();
	deadline = read_clock(CLOCK_MONOTONIC) + PATIENCE_S * NS_PER_S;
	set_progress(debuginfod.client, is_too_late);
	return xmemdup(&debuginfod, sizeof(debuginfod));
}

void debuginfod__free(struct debuginfod *debuginfod)
{
	if (debuginfod)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

int debuginfod__fetch(struct debuginfod *debuginfod, const char *build_id, const char *path)
{
	int fd = -ETIME;

	log_status("asking debuginfod for the symbols of %s", path);
	/* A length of 0 says that the id is in hex. */
	if (!is_too_late(NULL, 0, 0))
		fd = debuginfod->find(debuginfod->client, build_id, 0, NULL);
	log_clear_status();
	if (fd < 0 && is_too_late(NULL, 0, 0))
		fd = -ETIME;
	if (fd < 0 && fd != -ENOENT)
		log_warning("debuginfod gave no symbols for %s: %s; check DEBUGINFOD_URLS", path,
			    strerror(-fd));
	return fd;
}
