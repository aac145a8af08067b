// SPDX-License-Identifier: BSD-3-Clause
/* Attaches the programs that run on probes and on the sampling clock. */
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "record/bpf/tracer_state.h"
#include "record/host/capabilities.h"
#include "util/log.h"
#include "util/units.h"

/* Without uprobe_multi links, each probe takes about 0.1 s to remove. */
#define MAX_SINGLE_PROBES 256

static int probe_failure(int error, const char *file)
{
	char *action = xasprintf("put a probe on %s", file);
	int err;

	if (error == EACCES && capabilities__lacking(CAPABILITY(SYS_ADMIN)))
		err = fail(error,
			   "cannot %s without CAP_SYS_ADMIN; grant that, or use Linux 6.6 or later",
			   action);
	else
		err = tracer__refused(error, action);
	free(action);
	return err;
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
	return !tracer->has_multi_links || !bpf->rodata->settings.want_calls ||
	       links__multi_covers_all_threads(bpf_program__fd(bpf->progs.on_call));
}

int tracer__attach_sites(struct tracer *tracer, const struct probe_sites *sites, pid_t pid)
{
	const struct bpf_program *program = sites->has_values
						    ? tracer->bpf->progs.on_call_with_values
						    : tracer->bpf->progs.on_call;
	int err;

	tracer->single_probes += tracer->has_multi_links ? 0 : sites->count;
	if (tracer->single_probes > MAX_SINGLE_PROBES)
		return fail(
			E2BIG,
			"that needs %zu probes or more, and before Linux 6.6 the limit is %d; select fewer functions or probes",
			tracer->single_probes, MAX_SINGLE_PROBES);
	err = links__add(&tracer->probe_links, bpf_program__fd(program), tracer->has_multi_links,
			 sites, pid);
	return err ? probe_failure(-err, sites->name) : 0;
}

int tracer__plan_fetch(struct tracer *tracer, u64 id, const struct fetch_plan *plan)
{
	if (!bpf_map_update_elem(bpf_map__fd(tracer->bpf->maps.fetch_plans), &id, plan, BPF_ANY))
		return 0;
	return fail(errno,
		    "cannot read the arguments of over %d functions and probes; select fewer",
		    MAX_FETCH_PLANS);
}

int tracer__attach_usdt(struct tracer *tracer, const struct usdt_probe *probe, pid_t pid)
{
	LIBBPF_OPTS(bpf_usdt_opts, options, .usdt_cookie = probe->site);
	char *path = xasprintf("/proc/self/fd/%d", probe->fd);
	struct bpf_link *link = bpf_program__attach_usdt(tracer->bpf->progs.on_usdt, pid, path,
							 probe->provider, probe->name, &options);
	int error = errno;

	free(path);
	if (link) {
		vec_push(&tracer->usdt_links, link);
		return 0;
	}
	if (error == EACCES && capabilities__lacking(CAPABILITY(SYS_ADMIN)))
		return fail(
			error,
			"cannot read the arguments of %s without CAP_SYS_ADMIN; grant that, or leave them out",
			probe->name);
	if (error == EINVAL || error == ENOENT || error == EBADF)
		return fail(
			error,
			"libbpf cannot read the arguments of %s in %s, which are '%s'; leave them out",
			probe->name, probe->path, probe->operands);
	return probe_failure(error, probe->path);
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
	return err ? tracer__refused(-err, "start the sampling clock") : 0;
}
