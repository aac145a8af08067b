// SPDX-License-Identifier: BSD-3-Clause
#include "record/capture.h"
#include "record/collector_file.h"
#include "record/finder.h"
#include "record/functions.h"
#include "record/identities.h"
#include "record/rings.h"
#include "record/stack_capture.h"
#include "record/survey.h"
#include "record/trace_instance.h"
#include "record/tracepoint_capture.h"
#include "util/log.h"

#define SCANS_PER_ROUND 4
#define SCAN_EVERY_ROUNDS 5
#define RELEASE_EVERY_ROUNDS 10

/* A thread can fill half a megabyte a millisecond, and the recorder may have to wait for a CPU. */
#define MAX_DEFAULT_RING (32U << 20)
#define MIN_DEFAULT_RING (4U << 20)
#define DEFAULT_RINGS_TOTAL (512U << 20)
#define MAX_WAKE_UP_BYTES (1U << 20)

struct bpf_capture {
	struct capture capture;
	struct tracer *tracer;
	struct rings *rings;
	struct stack_capture *stacks;		/* NULL unless they are asked for */
	struct functions *functions;		/* likewise */
	struct tracepoint_capture *tracepoints; /* likewise */
	struct finder *finder;			/* NULL but for -a and --cgroup */
	struct identities *identities;
	struct probes probes;
	s64 cpus_checked;
	s64 hooks_checked;
	s64 start;
	bool has_probes_by_pid;
	bool has_warned_of_misses;
	u64 rounds;
};

static struct bpf_capture *bpf_capture_of(struct capture *capture)
{
	return container_of(capture, struct bpf_capture, capture);
}

static bool has_running_targets(const struct capture *capture)
{
	return capture->targets->roots.count > !!capture->options->launch;
}

static int attach_to_running(struct probes *probes, const struct targets *targets)
{
	char *own_collector = own_collector_path();
	int result = 0;

	for (size_t i = 0; result >= 0 && i < targets->roots.count; i++) {
		pid_t pid = targets->roots.items[i].pid;

		result = probes__cover_process(probes, pid);
		warn_of_unreachable_collector(pid);
		/* If it loads one later, ours is the likeliest. */
		if (!result && own_collector)
			result = probes__attach_path(probes, own_collector, pid);
	}
	probes->late_attaches = 0;
	free(own_collector);
	return MIN(result, 0);
}

static void on_target(void *context, const struct record_task *record)
{
	struct capture *capture = context;

	if (capture->options->scope == TARGET_SCOPE_CHOSEN)
		targets__follow(capture->targets, record);
}

static int find_targets(struct bpf_capture *bpf)
{
	const struct session_options *options = bpf->capture.options;
	struct targets *targets = bpf->capture.targets;
	int err = identities__new(bpf->tracer, &bpf->identities);

	/* The finder asks who is in the cgroup, and tells who on the machine has a collector. */
	if (!err && options->scope == TARGET_SCOPE_MACHINE)
		err = finder__new(bpf->tracer, options->scope, &bpf->finder);
	err = err ?: identities__take_census(bpf->identities, targets);
	if (!err && options->scope == TARGET_SCOPE_CGROUP)
		err = finder__new(bpf->tracer, options->scope, &bpf->finder);
	if (bpf->finder)
		bpf->capture.warm_up = BATCH_MAX_AGE_NS;
	return err;
}

static int attach(struct capture *capture)
{
	const struct session_options *options = capture->options;
	struct rings_listener listener = { capture, on_target };
	struct bpf_capture *bpf = bpf_capture_of(capture);
	struct launch *launch = options->launch;
	int err = rings__new(bpf->tracer, capture->sink, listener, &capture->result.tally,
			     &bpf->rings);

	if (err)
		return err;
	capture->fd = rings__fd(bpf->rings);
	err = targets__mark(capture->targets, bpf->tracer,
			    !options->no_children && has_running_targets(capture));
	err = err ?: find_targets(bpf);
	if (!err && (options->blocking_stacks || options->sample_hz))
		err = stack_capture__new(bpf->tracer, capture, &bpf->stacks);
	if (!err && options->functions.count)
		err = functions__new(options, capture->targets, &bpf->functions)
			      ?: functions__attach(bpf->functions, bpf->tracer);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__attach(bpf->tracepoints, capture);
	if (launch && !bpf->finder)
		err = err ?: probes__attach_path(&bpf->probes, options->collector, launch->pid);
	if (err || !has_running_targets(capture))
		return err;
	/* A thread that has begun a batch announces itself only with its next one. */
	capture->warm_up = BATCH_MAX_AGE_NS;
	return attach_to_running(&bpf->probes, capture->targets);
}

static int start(struct capture *capture)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);

	if (bpf->functions) {
		int err = functions__define(bpf->functions, capture->sink);

		if (err)
			return err;
	}
	bpf->start = bpf->cpus_checked = bpf->hooks_checked = monotonic_now();
	tracer__set_recording(bpf->tracer, true);
	rings__flush_cpus(bpf->rings);
	return bpf->tracepoints ? tracepoint_capture__set_recording(bpf->tracepoints, true) : 0;
}

static bool has_children(struct capture *capture)
{
	const struct tracer *tracer = bpf_capture_of(capture)->tracer;

	if (capture->options->scope != TARGET_SCOPE_CHOSEN && !capture->options->launch)
		return true;
	if (tracer__may_have_missed_exit(tracer) && !capture->targets->live.count)
		return false;
	return tracer__has_live_children(tracer);
}

/* The kernel ties a probe for one process to its main thread. Returns how many have lapsed. */
static u64 replace_lapsed_probes(struct bpf_capture *bpf)
{
	struct targets *targets = bpf->capture.targets;
	u64 lapsed = bpf->has_probes_by_pid ? tracer__take_ended_leaders(bpf->tracer) : 0;

	if (!lapsed)
		return 0;
	if (bpf->probes.by_pid)
		log_warning(
			"a target has outlived its main thread, which the probes of --no-children were tied to, so %s may be missing; record it without --no-children",
			bpf->functions ? "some ITT events and all later calls" : "some ITT events");
	bpf->has_warned_of_misses = true;
	bpf->probes.by_pid = false;
	targets__scan(targets, &bpf->probes, targets->live.count);
	bpf->probes.late_attaches = 0;
	return lapsed;
}

static int look_for_collectors(struct bpf_capture *bpf, size_t more)
{
	s64 since = monotonic_now() - ROUND_PERIOD;
	u64 late;

	if (bpf->finder) {
		late = finder__take_misses(bpf->finder, &since);
	} else {
		late = replace_lapsed_probes(bpf);
		targets__scan(bpf->capture.targets, &bpf->probes, more);
		late += bpf->probes.late_attaches;
		bpf->probes.late_attaches = 0;
	}
	if (!late)
		return 0;
	if (!bpf->has_warned_of_misses)
		log_warning(
			"a target loaded a collector before there was a probe on it, so its first events may be missing; start it with " COLLECTOR_VARIABLE
			" naming the one that is recorded");
	bpf->has_warned_of_misses = true;
	/* A live reader has moved on from what is much older. */
	since = MAX(since, MAX(bpf->start, monotonic_now() - 5 * ROUND_PERIOD));
	return rings__add_loss(bpf->rings, LOSS_UNREAD, since, late);
}

static int read_rings(struct capture *capture)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);
	int err = bpf->tracepoints ? tracepoint_capture__read(bpf->tracepoints) : 0;

	return err ?: rings__read(bpf->rings) ?: look_for_collectors(bpf, 0);
}

/* A CPU may have come online at any time in the round, so all its samples count as lost. */
static int sample_new_cpus(struct bpf_capture *bpf)
{
	u64 hz = bpf->capture.options->sample_hz;
	s64 since = bpf->cpus_checked;
	int cpus = stack_capture__follow_cpus(bpf->stacks);

	bpf->cpus_checked = monotonic_now();
	if (cpus <= 0 || !hz)
		return MIN(cpus, 0);
	return rings__add_loss(bpf->rings, LOSS_STACK, since,
			       cpus * ((bpf->cpus_checked - since) / (NS_PER_S / hz) + 1));
}

static int count_skipped_hooks(struct bpf_capture *bpf)
{
	s64 since = bpf->hooks_checked;
	int err = 0;

	bpf->hooks_checked = monotonic_now();
	for (enum loss_kind what = 0; !err && what < LOSS_KINDS; what++) {
		u64 count = tracer__take_skipped_hooks(bpf->tracer, what);

		err = count ? rings__add_loss(bpf->rings, what, since, count) : 0;
	}
	return err;
}

static int write_identities(struct bpf_capture *bpf)
{
	pid_vec pids = {};
	int err = identities__write(bpf->identities, bpf->capture.sink,
				    bpf->tracepoints ? &pids : NULL);

	if (!err && pids.count)
		err = tracepoint_capture__follow(bpf->tracepoints, &pids);
	vec_free(&pids);
	return err;
}

static int end_round(struct capture *capture)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);
	int err;

	rings__flush_cpus(bpf->rings);
	err = write_identities(bpf) ?: rings__write_all(bpf->rings, false);
	err = err ?: count_skipped_hooks(bpf);
	if (!err && bpf->stacks)
		err = sample_new_cpus(bpf)
			      ?: stack_capture__write(bpf->stacks, &capture->complete_until);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__write_all(bpf->tracepoints);
	if (bpf->rounds % RELEASE_EVERY_ROUNDS == 0)
		probes__release_deleted(&bpf->probes, &capture->targets->live);
	if (bpf->rounds++ % SCAN_EVERY_ROUNDS == 0)
		err = err ?: look_for_collectors(bpf, SCANS_PER_ROUND);
	return err;
}

static int stop(struct capture *capture, s64 *end)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);
	int err = look_for_collectors(bpf, SCANS_PER_ROUND);

	/* Twice: the first time makes room for what did not fit, and lets a probe under way end. */
	rings__flush_cpus(bpf->rings);
	err = err ?: rings__write_all(bpf->rings, false);
	rings__flush_cpus(bpf->rings);
	tracer__set_recording(bpf->tracer, false);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__set_recording(bpf->tracepoints, false);
	*end = monotonic_now();
	/* A hook that had begun has time to commit, and the last two clock points lie apart. */
	usleep(1000);
	capture->result.saw_collector =
		bpf->probes.saw_collector_mapped || tracer__saw_collector(bpf->tracer);
	capture->result.saw_libgomp = bpf->probes.saw_libgomp;
	if (!err && bpf->finder) {
		finder__stop(bpf->finder);
		err = look_for_collectors(bpf, 0);
	}
	err = err ?: write_identities(bpf);
	err = err ?: rings__write_all(bpf->rings, true) ?: count_skipped_hooks(bpf);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__finish(bpf->tracepoints);
	return err ?: bpf->stacks ? stack_capture__finish(bpf->stacks) : 0;
}

static void free_capture(struct capture *capture)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);

	tracer__set_recording(bpf->tracer, false);
	tracepoint_capture__free(bpf->tracepoints);
	stack_capture__free(bpf->stacks);
	functions__free(bpf->functions);
	rings__free(bpf->rings);
	probes__deinit(&bpf->probes);
	identities__free(bpf->identities);
	if (finder__free(bpf->finder))
		tracer__free(bpf->tracer);
	free(bpf);
}

static const struct capture_ops bpf_capture_ops = {
	.attach = attach,
	.start = start,
	.has_children = has_children,
	.read = read_rings,
	.end_round = end_round,
	.stop = stop,
	.free = free_capture,
};

static u32 default_ring_bytes(void)
{
	u64 cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	u32 bytes = MAX_DEFAULT_RING;

	while (bytes > MIN_DEFAULT_RING && bytes * cpus > DEFAULT_RINGS_TOTAL)
		bytes /= 2;
	return bytes;
}

int bpf_capture__new(const struct session_options *options, struct capture **capture)
{
	u32 ring_bytes = options->ring_bytes ?: default_ring_bytes();
	struct settings settings = { .scope = options->scope,
				     .cgroup = options->cgroup,
				     .sched_scope = options->sched,
				     .ring_bytes = ring_bytes,
				     .wake_up_bytes = MIN(ring_bytes / 4, MAX_WAKE_UP_BYTES),
				     .sample_hz = options->sample_hz,
				     .want_blocking_stacks = options->blocking_stacks,
				     .follow_children = !options->no_children,
				     .want_offspring =
					     options->no_children && options->tracepoints.count,
				     .start_paused = options->start_paused,
				     .want_functions = options->functions.count,
				     .want_sync = options->sync,
				     .want_heap = options->heap };
	struct bpf_capture *bpf;
	struct tracer *tracer;
	int err = tracer__new(settings, &tracer);

	if (err)
		return err;
	bpf = xmalloc(sizeof(*bpf));
	*bpf = (struct bpf_capture){
		.capture = { .ops = &bpf_capture_ops, .result.ring_bytes = ring_bytes },
		.tracer = tracer,
		.probes = { .tracer = tracer,
			    .by_pid = options->no_children && tracer__can_attach_by_pid(tracer) },
	};
	bpf->has_probes_by_pid = bpf->probes.by_pid;
	trace_root__sweep();
	if (options->tracepoints.count)
		err = tracepoint_capture__new(options, tracer, &bpf->tracepoints);
	if (err) {
		free_capture(&bpf->capture);
		return err;
	}
	*capture = &bpf->capture;
	return 0;
}
