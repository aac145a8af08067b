// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The analyser assumes that no function of a system header frees, and sees the skeleton leak. */
#ifdef __clang_analyzer__
void release_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton release_skeleton
#endif

#include "record/capabilities.h"
#include "record/kernel.h"
#include "record/procfs.h"
#include "seatrace.skel.h"
#include "util/log.h"
#include "util/units.h"
#include "util/vec.h"

#define DEBUG_VARIABLE "SEATRACE_DEBUG"
/* Without uprobe_multi links, each probe takes about 0.1 s to remove. */
#define MAX_SINGLE_PROBES 256
#define MAX_OFFSPRING 65536
#define MARK_RETRIES 16

struct tracer {
	struct seatrace_bpf *bpf;
	VEC(struct bpf_link *) samplers; /* by CPU */
	link_vec probe_links;
	bool has_multi_links;
	bool links_collector; /* by uprobe_multi links, and not through perf */
	size_t single_probes;
	struct cpu_state *cpu_states;
	u64 skipped_hooks[LOSS_KINDS]; /* as far as they have been taken */
	u32 cpu_count;
	u32 ring_bytes;
};

/* libbpf's messages, with the verifier's log, would bury ours. */
static int print_libbpf_message(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv(DEBUG_VARIABLE) ? vfprintf(stderr, format, args) : 0;
}

static int kernel_failure(int error, const char *action)
{
	return fail(
		error, "cannot %s: %s; %s", action, strerror(error),
		error == EPERM || error == EACCES
			? "run seatrace as root, outside any sandbox or lockdown that forbids BPF (" DEBUG_VARIABLE
			  "=1 shows more)"
			: "seatrace needs Linux 6.1 or later, with BPF and uprobes (" DEBUG_VARIABLE
			  "=1 shows more)");
}

static int probe_failure(int error, const char *file)
{
	char *action = xasprintf("put a probe on %s", file);
	int err;

	if (error == EACCES && capabilities__lacking(CAPABILITY(SYS_ADMIN)))
		err = fail(error,
			   "cannot %s without CAP_SYS_ADMIN; grant that, or use Linux 6.6 or later",
			   action);
	else
		err = kernel_failure(error, action);
	free(action);
	return err;
}

static int create_ring(u32 size)
{
	return bpf_map_create(BPF_MAP_TYPE_RINGBUF, "seatrace_ring", 0, 0, size, NULL);
}

static int load(struct tracer *tracer, const struct settings *settings,
		const struct kernel_features *features, bool use_fentry)
{
	struct seatrace_bpf *bpf = seatrace_bpf__open();
	int model_ring, err;

	if (!bpf)
		return -errno;
	tracer->bpf = bpf;
	memcpy((void *)&bpf->rodata->settings, settings, sizeof(*settings));
	bpf_program__set_flags(bpf->progs.on_batch, BPF_F_SLEEPABLE);
	bpf_program__set_autoload(bpf->progs.on_waking, settings->sched_scope != SCHED_SCOPE_NONE);
	bpf_program__set_autoload(bpf->progs.on_prepare_exec, features->has_prepare_exec);
	bpf_program__set_autoload(bpf->progs.on_exit_mm_release,
				  use_fentry && features->has_exit_mm_release);
	bpf_program__set_autoload(bpf->progs.on_exec_mm_release,
				  use_fentry && features->has_exec_mm_release &&
					  !features->has_prepare_exec);
	bpf_program__set_autoload(bpf->progs.on_blocking, settings->want_blocking_stacks);
	bpf_program__set_autoload(bpf->progs.on_sample, settings->sample_hz);
	bpf_program__set_autoload(bpf->progs.on_call, settings->want_functions);
	if (features->has_uprobe_multi)
		bpf_program__set_expected_attach_type(bpf->progs.on_call, ATTACH_UPROBE_MULTI);
	/* perf opens a uprobe only for CAP_SYS_ADMIN; a link needs no more than loading does. */
	if (features->has_uprobe_multi && capabilities__lacking(CAPABILITY(SYS_ADMIN))) {
		tracer->links_collector = true;
		bpf_program__set_expected_attach_type(bpf->progs.on_batch, ATTACH_UPROBE_MULTI);
		bpf_program__set_expected_attach_type(bpf->progs.on_class_probe,
						      ATTACH_UPROBE_MULTI);
	}
	bpf_map__set_autocreate(bpf->maps.stack_ring,
				settings->want_blocking_stacks || settings->sample_hz);
	bpf_map__set_max_entries(bpf->maps.stack_ring, MIN(settings->ring_bytes, 1U << 29) * 2);
	bpf_map__set_max_entries(bpf->maps.offspring, settings->want_offspring ? MAX_OFFSPRING : 1);
	/* Each has a leader and another thread. */
	bpf_map__set_max_entries(bpf->maps.marks_in_transit, procfs__most_threads() / 2);
	bpf_map__set_max_entries(bpf->maps.rings, tracer->cpu_count);
	bpf_map__set_max_entries(bpf->maps.cpu_states, tracer->cpu_count);
	model_ring = create_ring(getpagesize());
	if (model_ring < 0)
		return model_ring;
	bpf_map__set_inner_map_fd(bpf->maps.rings, model_ring);
	err = seatrace_bpf__load(bpf);
	close(model_ring);
	return err ?: seatrace_bpf__attach(bpf);
}

bool tracer__is_permitted(void)
{
	return !capabilities__lacking_for_bpf();
}

int tracer__new(struct settings settings, struct tracer **result)
{
	struct tracer *tracer = xcalloc(1, sizeof(*tracer));
	struct kernel_features features = {};
	int err, cpus = libbpf_num_possible_cpus();

	libbpf_set_print(print_libbpf_message);
	err = cpus < 0 ? kernel_failure(-cpus, "count the CPUs") : kernel__find_features(&features);
	if (err)
		goto cleanup;
	tracer->cpu_count = cpus;
	settings.recorder_pid = getpid();
	settings.in_pid_namespace = !procfs__in_first_pid_namespace();
	tracer->has_multi_links = features.has_uprobe_multi;
	tracer->ring_bytes = settings.ring_bytes;
	settings.has_rcu_kfuncs = features.has_rcu_kfuncs;
	settings.hardirq_mask = features.hardirq_mask;
	settings.preempt_count_offset = features.preempt_count_offset;
	err = load(tracer, &settings, &features, true);
	if (err && features.has_exit_mm_release) {
		/* Without fentry, a last batch that no hook is in time for counts as lost. */
		seatrace_bpf__destroy(tracer->bpf);
		tracer->bpf = NULL;
		err = load(tracer, &settings, &features, false);
	}
	if (err && !features.has_uprobe_multi && capabilities__lacking(CAPABILITY(SYS_ADMIN))) {
		err = fail(
			EPERM,
			"cannot load the BPF programs without CAP_SYS_ADMIN; grant that, or use Linux 6.6 or later");
		goto cleanup;
	}
	if (err) {
		err = kernel_failure(-err, "load the BPF programs");
		goto cleanup;
	}
	tracer->cpu_states = mmap(NULL, cpus * sizeof(struct cpu_state), PROT_READ | PROT_WRITE,
				  MAP_SHARED, bpf_map__fd(tracer->bpf->maps.cpu_states), 0);
	if (tracer->cpu_states == MAP_FAILED) {
		tracer->cpu_states = NULL;
		err = kernel_failure(errno, "map the BPF counters");
		goto cleanup;
	}
	*result = tracer;
	return 0;
cleanup:
	tracer__free(tracer);
	return err;
}

void tracer__free(struct tracer *tracer)
{
	if (!tracer)
		return;
	vec_for_each(link, &tracer->samplers)
		bpf_link__destroy(*link);
	vec_free(&tracer->samplers);
	links__close_without_delay(&tracer->probe_links);
	if (tracer->cpu_states)
		munmap(tracer->cpu_states, tracer->cpu_count * sizeof(struct cpu_state));
	seatrace_bpf__destroy(tracer->bpf);
	free(tracer);
}

void tracer__set_recording(struct tracer *tracer, bool on)
{
	__atomic_store_n(&tracer->bpf->bss->is_recording, on, __ATOMIC_SEQ_CST);
}

static bool has_mark(const struct tracer *tracer, int pidfd)
{
	struct task_state state;

	return !bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.task_states), &pidfd, &state) &&
	       state.is_target;
}

/* One that is no target can have storage too, as after a fork, and there is nothing in it. */
static int mark(struct tracer *tracer, int pidfd, bool is_adopted)
{
	const struct task_state state = { .is_target = true, .is_adopted = is_adopted };
	int err = has_mark(tracer, pidfd) ? 0 : -EAGAIN;

	/* Of two that give a task its first storage at once, one is told to try again. */
	for (int tries = 0; err == -EAGAIN && tries < MARK_RETRIES; tries++)
		err = bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.task_states), &pidfd,
					  &state, BPF_ANY);
	return err;
}

int tracer__mark_target(struct tracer *tracer, int pidfd)
{
	return mark(tracer, pidfd, false);
}

void tracer__adopt(struct tracer *tracer, pid_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	/* If this fails, the process is adopted at its next batch. */
	mark(tracer, pidfd, true);
	close_fd(&pidfd);
}

bool tracer__is_target(const struct tracer *tracer, pid_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	bool is_marked = has_mark(tracer, pidfd);
	u32 unused;

	close_fd(&pidfd);
	return is_marked ||
	       !bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.ended_targets), &pid, &unused);
}

bool tracer__is_offspring(const struct tracer *tracer, pid_t tid)
{
	u32 unused;

	return !bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.offspring), &tid, &unused);
}

int tracer__open_census(struct tracer *tracer)
{
	int fd = bpf_iter_create(bpf_link__fd(tracer->bpf->links.take_census));

	return fd < 0 ? kernel_failure(-fd, "list the processes") : fd;
}

int tracer__identity_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.identity_ring);
}

int tracer__arrival_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.arrival_ring);
}

int tracer__link_collector(const struct tracer *tracer, int fd, const struct probe_notes *notes,
			   pid_t pid, link_vec *links)
{
	const struct seatrace_bpf *bpf = tracer->bpf;
	const bool is_wanted[PROBE_KINDS] = { true, bpf->rodata->settings.want_sync,
					      bpf->rodata->settings.want_heap };
	int err = 0;

	for (u64 i = 0; !err && i < notes->count; i++) {
		const struct probe_note *note = &notes->items[i];
		const struct bpf_program *program =
			note->kind == PROBE_BATCH ? bpf->progs.on_batch : bpf->progs.on_class_probe;
		const struct probe_sites site = { .fd = fd,
						  .offsets = &note->offset,
						  .cookies = &note->argument,
						  .semaphores = &note->semaphore,
						  .count = 1 };

		if (is_wanted[note->kind])
			err = links__add(links, bpf_program__fd(program), tracer->links_collector,
					 &site, pid);
	}
	return err;
}

void tracer__keep_links(struct tracer *tracer, link_vec *links)
{
	links__move(&tracer->probe_links, links);
}

int tracer__attach_collector(struct tracer *tracer, int fd, const char *name, pid_t pid,
			     link_vec *links)
{
	struct probe_notes notes;
	int err;

	if (!probe_notes__read(&notes, fd))
		return fail(ENOEXEC, "the probes of %s are damaged; install it again", name);
	err = tracer__link_collector(tracer, fd, &notes, pid, links ?: &tracer->probe_links);
	return err ? probe_failure(-err, name) : 0;
}

bool tracer__can_attach_by_pid(const struct tracer *tracer)
{
	const struct seatrace_bpf *bpf = tracer->bpf;

	if (tracer->links_collector)
		return links__multi_covers_all_threads(bpf_program__fd(bpf->progs.on_batch));
	return !tracer->has_multi_links || !bpf->rodata->settings.want_functions ||
	       links__multi_covers_all_threads(bpf_program__fd(bpf->progs.on_call));
}

int tracer__attach_sites(struct tracer *tracer, const struct probe_sites *sites, pid_t pid)
{
	int err;

	tracer->single_probes += tracer->has_multi_links ? 0 : sites->count;
	if (tracer->single_probes > MAX_SINGLE_PROBES)
		return fail(
			E2BIG,
			"-u needs %zu probes or more, and before Linux 6.6 the limit is %d; select fewer functions",
			tracer->single_probes, MAX_SINGLE_PROBES);
	err = links__add(&tracer->probe_links, bpf_program__fd(tracer->bpf->progs.on_call),
			 tracer->has_multi_links, sites, pid);
	return err ? probe_failure(-err, sites->name) : 0;
}

static int sample_cpu(struct tracer *tracer, u32 cpu, u32 hz)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = NS_PER_S / hz,
					.exclude_idle = 1,
					.disabled = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC), err;
	struct bpf_link *link;

	if (fd < 0)
		return errno == ENODEV ? 0 : -errno; /* the CPU is offline */
	/* The link takes the descriptor over. */
	link = bpf_program__attach_perf_event(tracer->bpf->progs.on_sample, fd);
	if (!link) {
		err = -errno;
		close(fd);
		return err;
	}
	bpf_link__destroy(*vec_at(&tracer->samplers, cpu));
	tracer->samplers.items[cpu] = link;
	return 0;
}

int tracer__sample_cpu(struct tracer *tracer, u32 cpu)
{
	u32 hz = tracer->bpf->rodata->settings.sample_hz;
	int err = hz ? sample_cpu(tracer, cpu, hz) : 0;

	if (err == -EACCES && capabilities__lacking(CAPABILITY(SYS_ADMIN)))
		return fail(
			EACCES,
			"cannot start the sampling clock without CAP_SYS_ADMIN; grant that, or set kernel.perf_event_paranoid to 2");
	return err ? kernel_failure(-err, "start the sampling clock") : 0;
}

int tracer__stack_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.stack_ring);
}

u32 tracer__cpu_count(const struct tracer *tracer)
{
	return tracer->cpu_count;
}

u32 tracer__ring_bytes(const struct tracer *tracer)
{
	return tracer->ring_bytes;
}

struct cpu_state *tracer__cpu_state(struct tracer *tracer, u32 cpu)
{
	return &tracer->cpu_states[cpu];
}

int tracer__add_ring(struct tracer *tracer, u32 cpu)
{
	int fd = create_ring(tracer->ring_bytes), err = MIN(fd, 0);

	err = err ?: bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.rings), &cpu, &fd, BPF_ANY);
	if (!err)
		return fd;
	close_fd(&fd);
	return fail(-err, "cannot make a ring of %s for CPU %u: %s; try a smaller --buffer-size",
		    format_size(tracer->ring_bytes).text, cpu, strerror(-err));
}

void tracer__flush_cpu(struct tracer *tracer, u32 cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	/* It fails only on a CPU that is offline, where no thread holds anything. */
	bpf_prog_test_run_opts(bpf_program__fd(tracer->bpf->progs.flush_cpu), &run);
}

/* The kernel skips a program on a CPU where it is running already. */
static u64 times_skipped(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);
	int fd = bpf_program__fd(program);

	return fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) ? 0 : info.recursion_misses;
}

/*
 * Recent kernels can preempt the hooks of processes. An interrupt can come into that for wake-ups
 * when a thread wakes itself. Switches have interrupts off, and a skipped drain shows at the next.
 */
static u64 skipped_hooks(const struct seatrace_bpf *bpf, enum loss_kind what)
{
	if (what == LOSS_SCHED)
		return times_skipped(bpf->progs.on_waking);
	if (what != LOSS_PROCESS)
		return 0;
	return times_skipped(bpf->progs.on_fork) + times_skipped(bpf->progs.on_exec) +
	       times_skipped(bpf->progs.on_process_exit) + times_skipped(bpf->progs.on_rename) +
	       times_skipped(bpf->progs.on_cgroup_move);
}

u64 tracer__take_skipped_hooks(struct tracer *tracer, enum loss_kind what)
{
	u64 before = tracer->skipped_hooks[what], total = skipped_hooks(tracer->bpf, what);

	tracer->skipped_hooks[what] = MAX(total, before);
	return tracer->skipped_hooks[what] - before;
}

u64 tracer__take_ended_leaders(struct tracer *tracer)
{
	return __atomic_exchange_n(&tracer->bpf->bss->ended_leaders, 0, __ATOMIC_RELAXED);
}

bool tracer__may_have_missed_exit(const struct tracer *tracer)
{
	return tracer->skipped_hooks[LOSS_PROCESS] ||
	       __atomic_load_n(&tracer->bpf->bss->has_missed_exit, __ATOMIC_RELAXED);
}

bool tracer__has_live_children(const struct tracer *tracer)
{
	return __atomic_load_n(&tracer->bpf->bss->live_children, __ATOMIC_RELAXED) > 0;
}

bool tracer__saw_collector(const struct tracer *tracer)
{
	return __atomic_load_n(&tracer->bpf->bss->saw_collector, __ATOMIC_RELAXED);
}
