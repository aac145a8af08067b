// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/tracer_state.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "record/bpf/signals.h"
#include "record/host/capabilities.h"
#include "record/host/kernel.h"
#include "record/host/kernel_types.h"
#include "record/host/procfs.h"
#include "util/log.h"

#define DEBUG_VARIABLE "SEATRACE_DEBUG"
#define MAX_OFFSPRING 65536
#define MARK_RETRIES 16

/* libbpf's messages, with the verifier's log, would bury ours. */
static int print_libbpf_message(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv(DEBUG_VARIABLE) ? vfprintf(stderr, format, args) : 0;
}

int tracer__refused(int error, const char *action)
{
	return fail(
		error, "cannot %s: %s; %s", action, strerror(error),
		error == EPERM || error == EACCES
			? "run seatrace as root, outside any sandbox or lockdown that forbids BPF (" DEBUG_VARIABLE
			  "=1 shows more)"
			: "seatrace needs Linux 6.1 or later, with BPF and uprobes (" DEBUG_VARIABLE
			  "=1 shows more)");
}

int tracer__make_ring(u32 size)
{
	return bpf_map_create(BPF_MAP_TYPE_RINGBUF, "seatrace_ring", 0, 0, size, NULL);
}

static bool is_spare(const struct bpf_program *program)
{
	return !strncmp(bpf_program__name(program), "spare_", strlen("spare_"));
}

/* To remove the first of a tracepoint's two programs first takes the kernel a grace period. */
static void detach_spares(struct bpf_object_skeleton *skeleton)
{
	for (int i = 0; i < skeleton->prog_cnt; i++) {
		if (is_spare(*skeleton->progs[i].prog)) {
			bpf_link__destroy(*skeleton->progs[i].link);
			*skeleton->progs[i].link = NULL;
		}
	}
}

static void prepare_calls(struct seatrace_bpf *bpf, bool is_wanted, bool has_multi_links)
{
	bpf_program__set_autoload(bpf->progs.on_call, is_wanted);
	bpf_program__set_autoload(bpf->progs.on_call_with_values, is_wanted);
	bpf_program__set_autoload(bpf->progs.on_usdt, is_wanted);
	bpf_program__set_flags(bpf->progs.on_call_with_values, BPF_F_SLEEPABLE);
	bpf_program__set_flags(bpf->progs.on_usdt, BPF_F_SLEEPABLE);
	bpf_map__set_max_entries(bpf->maps.fetch_plans, is_wanted ? MAX_FETCH_PLANS : 1);
	if (!has_multi_links)
		return;
	bpf_program__set_expected_attach_type(bpf->progs.on_call, ATTACH_UPROBE_MULTI);
	bpf_program__set_expected_attach_type(bpf->progs.on_call_with_values, ATTACH_UPROBE_MULTI);
}

static int open_programs(struct tracer *tracer)
{
	char *path = xasprintf("/proc/self/fd/%d", tracer->kernel_types);
	LIBBPF_OPTS(bpf_object_open_opts, options);
	int err;

	if (!access(path, R_OK))
		options.btf_custom_path = path;
	seatrace_bpf__destroy(tracer->bpf);
	tracer->bpf = seatrace_bpf__open_opts(&options);
	err = tracer->bpf ? 0 : -errno;
	free(path);
	return err;
}

static int study_kernel(struct tracer *tracer, struct kernel_features *features)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct rlimit file_size;
	int err;

	if (!kernel)
		return fail(
			ENOTSUP,
			"this kernel does not describe its types in /sys/kernel/btf/vmlinux; use one built with CONFIG_DEBUG_INFO_BTF");
	kernel__find_features(kernel, features);
	/* The limit holds for a file in memory too. Without that file, libbpf only takes longer. */
	if (!getrlimit(RLIMIT_FSIZE, &file_size) && file_size.rlim_cur == RLIM_INFINITY)
		tracer->kernel_types = memfd_create("kernel types", MFD_CLOEXEC);
	err = open_programs(tracer);
	if (!err && tracer->kernel_types >= 0)
		err = kernel_types__write(kernel, bpf_object__btf(tracer->bpf->obj),
					  tracer->kernel_types);
	btf__free(kernel);
	return err ? fail(-err, "cannot prepare the BPF programs: %s", strerror(-err)) : 0;
}

static int load(struct tracer *tracer, const struct settings *settings,
		const struct kernel_features *features, bool use_fentry)
{
	struct seatrace_bpf *bpf = tracer->bpf;
	struct bpf_program *program;
	int model_ring, err;

	memcpy((void *)&bpf->rodata->settings, settings, sizeof(*settings));
	bpf_object__for_each_program(program, bpf->obj) if (is_spare(program))
		bpf_program__set_autoload(program, settings->has_spare_hooks);
	bpf_object__for_each_program(program, bpf->obj)
		signals__choose(program, settings, features, use_fentry);
	bpf_program__set_autoload(bpf->progs.list_sleepers,
				  settings->sched_scope != SCHED_SCOPE_NONE);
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
	prepare_calls(bpf, settings->want_calls, features->has_uprobe_multi);
	/* perf opens a uprobe only for CAP_SYS_ADMIN; a link needs no more than loading does. */
	if (features->has_uprobe_multi && capabilities__lacking(CAPABILITY(SYS_ADMIN))) {
		tracer->links_collector = true;
		bpf_program__set_expected_attach_type(bpf->progs.on_batch, ATTACH_UPROBE_MULTI);
		bpf_program__set_expected_attach_type(bpf->progs.on_class_probe,
						      ATTACH_UPROBE_MULTI);
	}
	bpf_map__set_autocreate(bpf->maps.stack_ring,
				settings->want_blocking_stacks || settings->sample_hz);
	bpf_map__set_max_entries(bpf->maps.stack_ring, settings->stack_ring_bytes);
	bpf_map__set_max_entries(bpf->maps.offspring, settings->want_offspring ? MAX_OFFSPRING : 1);
	/* Each has a leader and another thread. */
	bpf_map__set_max_entries(bpf->maps.marks_in_transit, procfs__most_threads() / 2);
	bpf_map__set_max_entries(bpf->maps.rings, tracer->cpu_count);
	bpf_map__set_max_entries(bpf->maps.cpu_states, tracer->cpu_count);
	model_ring = tracer__make_ring(getpagesize());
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

	tracer->kernel_types = -1;
	libbpf_set_print(print_libbpf_message);
	err = cpus < 0 ? tracer__refused(-cpus, "count the CPUs") : study_kernel(tracer, &features);
	if (err)
		goto cleanup;
	tracer->cpu_count = cpus;
	settings.recorder_pid = getpid();
	if (getrandom(&settings.salt, sizeof(settings.salt), 0) < 0) {
		err = tracer__refused(errno, "get random bytes");
		goto cleanup;
	}
	settings.in_pid_namespace = !procfs__in_first_pid_namespace();
	tracer->has_multi_links = features.has_uprobe_multi;
	tracer->ring_bytes = settings.ring_bytes;
	settings.has_rcu_kfuncs = features.has_rcu_kfuncs;
	settings.refuses_lookups = features.refuses_lookups;
	settings.has_spare_hooks = features.preempts_tracepoints;
	settings.hardirq_mask = features.hardirq_mask;
	settings.preempt_count_offset = features.preempt_count_offset;
	err = load(tracer, &settings, &features, true);
	if (err && (features.has_exit_mm_release || !features.has_signal[SIGNAL_SOCKETS])) {
		/* Without fentry, a last batch that no hook is in time for counts as lost. */
		err = open_programs(tracer);
		if (!err)
			err = load(tracer, &settings, &features, false);
	}
	close_fd(&tracer->kernel_types);
	if (err && !features.has_uprobe_multi && capabilities__lacking(CAPABILITY(SYS_ADMIN))) {
		err = fail(
			EPERM,
			"cannot load the BPF programs without CAP_SYS_ADMIN; grant that, or use Linux 6.6 or later");
		goto cleanup;
	}
	if (err) {
		err = tracer__refused(-err, "load the BPF programs");
		goto cleanup;
	}
	signals__list_missing(tracer->bpf->obj, tracer->lacks_signal);
	tracer->cpu_states = mmap(NULL, cpus * sizeof(struct cpu_state), PROT_READ | PROT_WRITE,
				  MAP_SHARED, bpf_map__fd(tracer->bpf->maps.cpu_states), 0);
	if (tracer->cpu_states == MAP_FAILED) {
		tracer->cpu_states = NULL;
		err = tracer__refused(errno, "map the BPF counters");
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
	vec_for_each(link, &tracer->usdt_links)
		bpf_link__destroy(*link);
	vec_free(&tracer->usdt_links);
	links__close_without_delay(&tracer->probe_links);
	if (tracer->cpu_states)
		munmap(tracer->cpu_states, tracer->cpu_count * sizeof(struct cpu_state));
	if (tracer->bpf)
		detach_spares(tracer->bpf->skeleton);
	seatrace_bpf__destroy(tracer->bpf);
	close_fd(&tracer->kernel_types);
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
int tracer__mark_target(struct tracer *tracer, int pidfd)
{
	const struct task_state state = { .is_target = true };
	int err = has_mark(tracer, pidfd) ? 0 : -EAGAIN;

	/* Of two that give a task its first storage at once, one is told to try again. */
	for (int tries = 0; err == -EAGAIN && tries < MARK_RETRIES; tries++)
		err = bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.task_states), &pidfd,
					  &state, BPF_ANY);
	return err;
}

bool tracer__describe_target(const struct tracer *tracer, pid_t pid, struct target_facts *facts)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct task_state state = {};
	struct proc_status status = {};

	bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.task_states), &pidfd, &state);
	close_fd(&pidfd);
	*facts = (struct target_facts){ .has_collector = state.has_collector };
	if (state.is_target) {
		facts->user = procfs__user(pid);
		facts->group = procfs__group(pid);
		procfs__read_status(pid, &status);
		memcpy(facts->comm, status.comm, sizeof(facts->comm));
	}
	/* Last, since it may have ended meanwhile. */
	return !bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.ended_targets), &pid, facts) ||
	       state.is_target;
}

bool tracer__is_target(const struct tracer *tracer, pid_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	bool is_marked = has_mark(tracer, pidfd);
	struct target_facts unused;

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

	return fd < 0 ? tracer__refused(-fd, "list the processes") : fd;
}

void tracer__list_sleepers(struct tracer *tracer)
{
	const struct bpf_link *link = tracer->bpf->links.list_sleepers;
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	char unused;

	/* The kernel takes a breath after a million threads. Without this, they stay unknown. */
	while (fd >= 0 && read(fd, &unused, 1) < 0 && (errno == EAGAIN || errno == EINTR))
		;
	close_fd(&fd);
}

bool tracer__lacks_signal(const struct tracer *tracer, enum kernel_signal signal)
{
	return tracer->lacks_signal[signal];
}

int tracer__identity_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.identity_ring);
}

int tracer__arrival_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.arrival_ring);
}

int tracer__stack_ring(const struct tracer *tracer)
{
	return bpf_map__fd(tracer->bpf->maps.stack_ring);
}

void tracer__deepen_stacks(const struct tracer *tracer, u32 pid)
{
	bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.deep_stacks), &pid, &pid, BPF_ANY);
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

int tracer__use_ring(struct tracer *tracer, u32 cpu, int fd)
{
	int err = bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.rings), &cpu, &fd, BPF_ANY);

	return err ? tracer__refused(-err, "give a CPU its ring") : 0;
}

void tracer__flush_cpu(struct tracer *tracer, u32 cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	/* It fails only on a CPU that is offline, where no thread holds anything. */
	bpf_prog_test_run_opts(bpf_program__fd(tracer->bpf->progs.flush_cpu), &run);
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
