/* SPDX-License-Identifier: BSD-3-Clause */
/* One recording, from attaching to the last chunk. */
#pragma once

#include "record/bpf/targets.h"
#include "record/folder/save_folder.h"
#include "record/session/launch.h"
#include "record/session/tally.h"

struct session_options {
	enum target_scope scope;
	struct cgroup_place cgroup; /* for TARGET_SCOPE_CGROUP */
	enum sched_scope sched;
	enum request_scope requests;
	bool no_children;
	bool start_paused;
	bool sync;
	bool heap;
	bool blocking_stacks;
	bool is_kept_whole;	       /* in one file, and by nothing that forgets */
	u32 sample_hz;		       /* 0 for no samples */
	u32 ring_bytes;		       /* 0 for the default */
	s64 duration;		       /* 0 for as long as the targets live */
	int ready_fd;		       /* or -1 */
	VEC(const char *) tracepoints; /* as -e names them */
	VEC(const char *) functions;   /* as -u names them */
	VEC(const char *) probes;      /* as --probe describes them */
	VEC(const char *) presets;     /* the lists of --probes */
	const char *command_line;
	/* A prepared command and the collector that it will load, or NULL. */
	struct launch *launch;
	const char *collector;
	/* Where that collector will write, if we lack the privileges for BPF; or NULL. */
	struct save_folder *folder;
	/* Called once nothing can keep the recording from starting. May be NULL. */
	int (*on_start)(void *context);
	/* Called a few times a second. */
	void (*on_progress)(void *context, const struct tally *tally, s64 elapsed);
	void (*on_request)(void *context, s64 time); /* for SIGUSR2; may be NULL */
	void *context;
	const bool *is_done; /* the recording ends once a callback has set this; may be NULL */
};

struct session_result {
	struct tally tally;
	s64 duration;
	u32 ring_bytes;
	int signal;		 /* that stopped the recording, or 0 */
	bool signal_reached_all; /* it came from the terminal, so the command has had it too */
	bool saw_collector;
	bool saw_libgomp;
};

struct session;

void session_options__deinit(struct session_options *options);
/* Whether they have -u, --probe or --probes. */
bool session_options__have_probes(const struct session_options *options);
/* Whether the options ask for something that a folder recording cannot give. */
bool session_options__need_bpf(const struct session_options *options);

/* Loads the BPF programs, if they are used. The options and the targets must outlive it. */
int session__new(const struct session_options *options, struct targets *targets,
		 struct session **session);
void session__free(struct session *session);

/* Records until the time is up, the targets have ended or a signal says stop. */
int session__run(struct session *session, struct chunk_sink sink, struct session_result *result);

const char *sched_scope__name(enum sched_scope scope);
