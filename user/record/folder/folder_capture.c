// SPDX-License-Identifier: BSD-3-Clause
/* Everything waits in a sorter, since the folder is read only when the recording has ended. */
#include <fcntl.h>

#include "import/folder.h"
#include "record/folder/perf_sched.h"
#include "record/folder/trim.h"
#include "record/host/capabilities.h"
#include "record/session/capture.h"
#include "store/sorter.h"
#include "util/file.h"
#include "util/log.h"

/* What any user may lock for each CPU is 512 KiB; the rest comes out of `ulimit -l`. */
#define DEFAULT_RING (2U << 20)
#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define MAX_USABLE_PARANOID 2

struct folder_capture {
	struct capture capture;
	struct chunk_sink out;
	struct sorter *sorter;
	/* NULL if perf was refused. */
	struct perf_rings *rings;
	struct perf_sched *sched;
};

static struct folder_capture *folder_capture_of(struct capture *capture)
{
	return container_of(capture, struct folder_capture, capture);
}

/* The host goes out at once, so that an output that cannot be written fails before the command. */
static int route_chunk(void *context, const struct chunk *chunk)
{
	struct folder_capture *folder = context;
	struct chunk_sink sink =
		chunk->header.kind == CHUNK_HOST ? folder->out : sorter__sink(folder->sorter);

	return chunk_sink__write(&sink, chunk);
}

static bool is_too_paranoid(void)
{
	byte_vec text = {};
	bool is_too_high = !read_file_at(AT_FDCWD, PARANOID_PATH, 16, &text) &&
			   strtol((const char *)text.items, NULL, 10) > MAX_USABLE_PARANOID;

	vec_free(&text);
	return is_too_high;
}

static const char *advice_for(int error)
{
	if (error == EACCES && is_too_paranoid())
		return "set kernel.perf_event_paranoid to 2, or use sudo";
	if (error == ENOMEM)
		return "raise the limit on locked memory (ulimit -l), or use sudo";
	return geteuid() ? "allow perf_event_open in this sandbox, or use sudo"
			 : "allow perf_event_open in this sandbox";
}

static int open_perf(struct folder_capture *folder)
{
	struct capture *capture = &folder->capture;
	struct perf_rings_options options = {
		.pid = capture->options->launch->pid,
		.switches = capture->options->sched != SCHED_SCOPE_NONE,
		.children = !capture->options->no_children,
		.ring_bytes = capture->options->ring_bytes ?: DEFAULT_RING,
	};
	int err = perf_rings__new(options, &folder->rings);

	capture->sched = !err && options.switches ? SCHED_SCOPE_TARGET : SCHED_SCOPE_NONE;
	if (err)
		return err;
	folder->sched = perf_sched__new(&options, capture->sink, &capture->result.tally);
	capture->fd = perf_rings__fd(folder->rings);
	capture->result.ring_bytes = perf_rings__ring_bytes(folder->rings);
	return 0;
}

static int attach(struct capture *capture)
{
	struct folder_capture *folder = folder_capture_of(capture);
	bool is_privileged = !capabilities__lacking_for_bpf();
	int err;

	folder->out = capture->sink;
	capture->sink = (struct chunk_sink){ route_chunk, folder };
	err = open_perf(folder);
	if (capture->options->sched == SCHED_SCOPE_NONE)
		return 0;
	if (err)
		log_warning(
			"recording without %s, and perf refuses its context switches: %s. Time is not split into running, runnable and blocked; %s",
			is_privileged ? "BPF" : "root", strerror(-err), advice_for(-err));
	else
		log_note(
			"recording without %s: no wake-ups, no other programs' threads, no requests from sockets, and the wait for a CPU after a sleep counts as blocked; %s gives them all",
			is_privileged ? "BPF" : "root", is_privileged ? "BPF" : "sudo");
	return 0;
}

static int start(struct capture *capture)
{
	struct save_folder *folder = capture->options->folder;

	folder->is_needed = true;
	log_note("ITT events wait in %s, which can be read as a trace if the recorder is killed",
		 folder->path);
	return 0;
}

static bool has_children(struct capture *capture)
{
	return !capture->options->no_children &&
	       descendants__remain(&capture->options->folder->writers);
}

static int read_until(struct folder_capture *folder, s64 until)
{
	return folder->rings
		       ? perf_rings__read(folder->rings, until, perf_sched__take, folder->sched)
		       : 0;
}

static int read_rings(struct capture *capture)
{
	descendants__reap(&capture->options->folder->writers);
	return read_until(folder_capture_of(capture), monotonic_now());
}

static int end_round(struct capture *capture)
{
	struct folder_capture *folder = folder_capture_of(capture);

	return folder->sched ? perf_sched__flush(folder->sched) : 0;
}

static int stop_perf(struct folder_capture *folder, s64 end)
{
	int err = read_until(folder, end);

	err = err
		      ?: perf_rings__read_last_losses(folder->rings, end, perf_sched__take,
						      folder->sched);
	perf_rings__free(folder->rings);
	folder->rings = NULL;
	return err ?: perf_sched__flush(folder->sched);
}

static int stop(struct capture *capture, s64 *end)
{
	const struct session_options *options = capture->options;
	struct folder_capture *folder = folder_capture_of(capture);
	const u64 *lost = capture->result.tally.lost;
	struct trim trim = { .sink = capture->sink,
			     .tally = &capture->result.tally,
			     .end = read_all_clocks(),
			     .only_pid = options->no_children ? options->launch->pid : 0 };
	int err;

	*end = (s64)trim.end.monotonic;
	err = write_clock_chunk(&capture->sink, &trim.end, *end);
	if (folder->rings)
		err = err ?: stop_perf(folder, *end);
	trim.knows_threads = folder->sched && !lost[LOSS_SCHED] && !lost[LOSS_PROCESS];
	capture->result.saw_collector = !save_folder__is_empty(options->folder);
	if (capture->result.saw_collector)
		err = err ?: import_folder(options->folder->path, trim__sink(&trim));
	trim__deinit(&trim);
	return err;
}

static int deliver(struct capture *capture)
{
	struct folder_capture *folder = folder_capture_of(capture);
	int err = sorter__write(folder->sorter, folder->out);

	capture->options->folder->is_needed = err && capture->result.saw_collector;
	return err;
}

static void free_capture(struct capture *capture)
{
	struct folder_capture *folder = folder_capture_of(capture);

	perf_sched__free(folder->sched);
	perf_rings__free(folder->rings);
	sorter__free(folder->sorter);
	free(folder);
}

static const struct capture_ops folder_capture_ops = {
	.attach = attach,
	.start = start,
	.has_children = has_children,
	.read = read_rings,
	.end_round = end_round,
	.stop = stop,
	.deliver = deliver,
	.free = free_capture,
};

int folder_capture__new(struct capture **capture)
{
	struct folder_capture *folder;
	struct sorter *sorter;
	int err = sorter__new(&sorter);

	if (err)
		return err;
	folder = xmalloc(sizeof(*folder));
	*folder = (struct folder_capture){ .capture.ops = &folder_capture_ops, .sorter = sorter };
	*capture = &folder->capture;
	return 0;
}
