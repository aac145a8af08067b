// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/identities.h"
#include "record/bpf/rings.h"
#include "record/probes/collector_file.h"
#include "record/probes/finder.h"
#include "record/probes/functions.h"
#include "record/probes/load_watch.h"
#include "record/probes/survey.h"
#include "record/probes/usdt.h"
#include "record/session/capture.h"
#include "record/stacks/stack_capture.h"
#include "record/tracefs/trace_instance.h"
#include "record/tracefs/tracepoint_capture.h"
#include "util/log.h"

#define SCANS_PER_ROUND 4
#define SCAN_EVERY_ROUNDS 5
#define RELEASE_EVERY_ROUNDS 10

/* A thread can fill half a megabyte a millisecond, and the recorder may have to wait for a CPU. */
#define MAX_DEFAULT_RING (32U << 20)
#define FIRST_DEFAULT_RING (16U << 20)
#define MIN_DEFAULT_RING (4U << 20)
#define DEFAULT_RINGS_TOTAL (512U << 20)
#define MAX_WAKE_UP_BYTES (1U << 20)

struct bpf_capture {
	struct capture capture;
	struct tracer *tracer;
	struct rings *rings;
	struct stack_capture *stacks;		/* NULL unless they are asked for */
	struct functions *functions;		/* likewise */
	struct usdt *usdt;			/* likewise */
	struct tracepoint_capture *tracepoints; /* likewise */
	struct finder *finder;			/* NULL but for -a and --cgroup */
	struct load_watch *loads;		/* NULL for those two */
	struct identities *identities;
	struct probes probes;
	s64 cpus_checked;
	s64 hooks_checked;
	s64 start;
	bool has_probes_by_pid;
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
	int result = 0;

	for (size_t i = 0; result >= 0 && i < targets->roots.count; i++) {
		pid_t pid = targets->roots.items[i].pid;
		bool is_32_bit = is_32_bit_process(pid);
		char *own_collector = is_32_bit ? own_collector32_path() : own_collector_path();

		result = probes__cover_process(probes, pid);
		warn_of_unreachable_collector(pid);
		/* If it loads one later, ours is the likeliest. */
		if (!result && own_collector)
			result = probes__attach_path(probes, own_collector, pid);
		else if (!result && is_32_bit)
			log_warning("process %d is a 32-bit program, and " NO_COLLECTOR_32, pid);
		free(own_collector);
	}
	return MIN(result, 0);
}

static int attach_to_command(struct probes *probes, const char *collector, pid_t pid)
{
	char *collector32 = own_collector32_path();
	int err = probes__attach_path(probes, collector, pid);

	if (!err && collector32)
		err = probes__attach_path(probes, collector32, pid);
	free(collector32);
	return err;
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

	err = err ?: identities__take_census(bpf->identities, targets);
	if (!err && options->scope != TARGET_SCOPE_CHOSEN)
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
			     capture->result.ring_bytes, &bpf->rings);

	if (err)
		return err;
	if (options->is_kept_whole)
		rings__lend_names(bpf->rings);
	capture->fd = rings__fd(bpf->rings);
	err = targets__mark(capture->targets, bpf->tracer,
			    !options->no_children && has_running_targets(capture));
	err = err ?: find_targets(bpf);
	if (!err && (options->blocking_stacks || options->sample_hz))
		err = stack_capture__new(bpf->tracer, capture, &bpf->stacks);
	if (!err && options->functions.count)
		err = functions__new(options, capture->targets, &bpf->functions)
			      ?: functions__attach(bpf->functions, bpf->tracer);
	if (!err && bpf->usdt)
		err = usdt__attach(bpf->usdt, capture->targets, bpf->tracer);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__attach(bpf->tracepoints, capture);
	if (launch && !bpf->finder)
		err = err ?: attach_to_command(&bpf->probes, options->collector, launch->pid);
	if (err || !has_running_targets(capture))
		return err;
	/* A thread that has begun a batch announces itself only with its next one. */
	capture->warm_up = BATCH_MAX_AGE_NS;
	return attach_to_running(&bpf->probes, capture->targets);
}

static int start(struct capture *capture)
{
	struct bpf_capture *bpf = bpf_capture_of(capture);
	int err = bpf->functions ? functions__define(bpf->functions, capture->sink) : 0;

	if (!err && bpf->usdt)
		err = usdt__define(bpf->usdt, capture->sink);
	if (err)
		return err;
	if (!bpf->finder)
		bpf->loads = load_watch__new(&bpf->probes, capture->options->collector);
	bpf->probes.is_recording = true;
	bpf->start = bpf->cpus_checked = bpf->hooks_checked = monotonic_now();
	tracer__set_recording(bpf->tracer, true);
	rings__flush_cpus(bpf->rings);
	tracer__list_sleepers(bpf->tracer);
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

/* The kernel ties a probe for one process to its main thread. */
static void replace_lapsed_probes(struct bpf_capture *bpf)
{
	struct targets *targets = bpf->capture.targets;
	u64 lapsed = bpf->has_probes_by_pid ? tracer__take_ended_leaders(bpf->tracer) : 0;

	if (!lapsed)
		return;
	if (bpf->probes.by_pid)
		log_warning(
			"a target has outlived its main thread, which the probes of --no-children were tied to, so %s may be missing; record it without --no-children",
			bpf->functions || bpf->usdt ? "some ITT events and all later calls"
						    : "some ITT events");
	while (lapsed--)
		misses__add_silently(&bpf->probes.misses, 0, monotonic_now() - ROUND_PERIOD);
	bpf->probes.by_pid = false;
	/* That these probes come late is counted already. */
	bpf->probes.is_recording = false;
	targets__scan(targets, &bpf->probes, targets->live.count);
	bpf->probes.is_recording = true;
}

static int look_for_collectors(struct bpf_capture *bpf, size_t more)
{
	u64 missed;
	s64 since;

	if (bpf->finder) {
		missed = finder__take_misses(bpf->finder, &since);
	} else {
		replace_lapsed_probes(bpf);
		targets__scan(bpf->capture.targets, &bpf->probes, more);
		load_watch__read(bpf->loads, false);
		missed = misses__take(&bpf->probes.misses, &since);
	}
	if (!missed)
		return 0;
	/* A live reader has moved on from what is much older. */
	since = MAX(since, MAX(bpf->start, monotonic_now() - 5 * ROUND_PERIOD));
	return rings__add_loss(bpf->rings, LOSS_UNREAD, since, missed);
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
	s64 since = MAX(bpf->hooks_checked - ROUND_PERIOD, bpf->start);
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
	tracer__list_sleepers(bpf->tracer);
	tracer__set_recording(bpf->tracer, false);
	if (!err && bpf->tracepoints)
		err = tracepoint_capture__set_recording(bpf->tracepoints, false);
	*end = monotonic_now();
	/* A hook that had begun has time to commit, and the last two clock points lie apart. */
	usleep(1000);
	load_watch__read(bpf->loads, true);
	load_watch__free(bpf->loads);
	bpf->loads = NULL;
	capture->result.saw_collector =
		bpf->probes.saw_collector_mapped || tracer__saw_collector(bpf->tracer);
	capture->result.saw_libgomp = bpf->probes.saw_libgomp;
	if (bpf->finder)
		finder__stop(bpf->finder);
	if (!err)
		err = look_for_collectors(bpf, 0);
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
	usdt__free(bpf->usdt);
	rings__free(bpf->rings);
	load_watch__free(bpf->loads);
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
	u32 first_bytes = options->ring_bytes ?: MIN(ring_bytes, FIRST_DEFAULT_RING);
	u32 stack_bytes =
		MIN(ring_bytes, options->ring_bytes ? 1U << 29 : MAX_DEFAULT_RING / 4) * 2;
	struct settings settings = { .scope = options->scope,
				     .cgroup = options->cgroup,
				     .sched_scope = options->sched,
				     .requests = options->requests,
				     .ring_bytes = first_bytes,
				     .stack_ring_bytes = stack_bytes,
				     .wake_up_bytes = MIN(ring_bytes / 4, MAX_WAKE_UP_BYTES),
				     .sample_hz = options->sample_hz,
				     .want_blocking_stacks = options->blocking_stacks,
				     .follow_children = !options->no_children,
				     .want_offspring =
					     options->no_children && options->tracepoints.count,
				     .start_paused = options->start_paused,
				     .want_calls = session_options__have_probes(options),
				     .want_sync = options->sync,
				     .want_heap = options->heap };
	struct bpf_capture *bpf;
	struct tracer *tracer;
	struct usdt *usdt = NULL;
	int err = options->probes.count || options->presets.count ? usdt__new(options, &usdt) : 0;

	if (err)
		return err;
	/* With -a and --cgroup there are other servers too. */
	if (usdt && usdt__gives_requests(usdt) && settings.requests == REQUESTS_AUTO &&
	    options->scope == TARGET_SCOPE_CHOSEN)
		settings.requests = REQUESTS_OFF;
	err = tracer__new(settings, &tracer);
	if (err) {
		usdt__free(usdt);
		return err;
	}
	bpf = xmalloc(sizeof(*bpf));
	*bpf = (struct bpf_capture){
		.capture = { .ops = &bpf_capture_ops, .result.ring_bytes = ring_bytes },
		.tracer = tracer,
		.usdt = usdt,
		.probes = { .tracer = tracer,
			    .misses.tracer = tracer,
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
