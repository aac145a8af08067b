// SPDX-License-Identifier: BSD-3-Clause
#include "util/output.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "util/log.h"
#include "util/replace.h"

#define BUFFER_SIZE (128U << 10)
#define PRIVATE_MODE 0600

/* The file to remove if the program ends before it is whole. */
static const char *volatile unfinished_name;
static volatile int unfinished_folder;

static void remove_unfinished(void)
{
	if (unfinished_name)
		unlinkat(unfinished_folder, unfinished_name, 0);
}

static void remove_unfinished_and_die(int number)
{
	remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

static void guard_unfinished(int folder, const char *name)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	static bool is_guarded;

	unfinished_folder = folder;
	unfinished_name = name;
	if (is_guarded)
		return;
	is_guarded = true;
	atexit(remove_unfinished);
	/* So that reaching `ulimit -f` is a failed write like any other. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction action;

		if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
			signal(signals[i], remove_unfinished_and_die);
	}
}

static bool is_standard_stream(const char *path)
{
	return strcmp(path, "-") == 0;
}

static bool find_file(const char *path, int standard_fd, struct stat *file)
{
	return (is_standard_stream(path) ? fstat(standard_fd, file) : stat(path, file)) == 0;
}

bool output_would_overwrite(const char *input_path, const char *output_path)
{
	struct stat input, output;

	return find_file(input_path, STDIN_FILENO, &input) &&
	       find_file(output_path, STDOUT_FILENO, &output) && S_ISREG(input.st_mode) &&
	       input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

void output__share_like(struct output *out, const struct stat *source)
{
	mode_t mask = umask(0);
	struct stat earlier;

	umask(mask);
	if (out->temp_name && place__stat(&out->place, &earlier))
		mask |= ~earlier.st_mode;
	out->mode = PRIVATE_MODE | (source->st_mode & 0666 & ~mask);
	out->group = source->st_gid;
}

/* Returns a descriptor, or -1 with errno set. */
static int open_destination(struct output *out, const char *path)
{
	struct place *place = &out->place;
	struct stat file;
	bool exists;
	int fd;

	if (is_standard_stream(path) || strcmp(path, "/dev/stdout") == 0)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	errno = -place__find(place, path, LAST_LINK_FOLLOW);
	if (errno)
		return -1;
	exists = place__stat(place, &file);
	if (place->is_descriptor || (exists && !S_ISREG(file.st_mode)))
		return place__open_existing(place);
	/* A rename would replace even a file that its owner has made read-only. */
	if (exists && faccessat(place->folder, place->name, W_OK, 0) != 0)
		return -1;
	fd = place__create_temporary(place, &out->temp_name);
	if (fd < 0)
		return -1;
	guard_unfinished(place->folder, out->temp_name);
	return fd;
}

void output__open_memory(struct output *out)
{
	*out = (struct output){ .buffer = xmalloc(BUFFER_SIZE), .fd = -1 };
	out->next = out->buffer;
	out->end = out->buffer + BUFFER_SIZE;
}

int output__open(struct output *out, const char *path)
{
	int err;

	*out = (struct output){};
	if (!*path)
		return fail(ENOENT, "the name of the output is empty; give one");
	output__open_memory(out);
	out->name = xstrdup(is_standard_stream(path) ? "standard output" : path);
	out->mode = PRIVATE_MODE;
	out->color = is_standard_stream(path) && stream_wants_color(stdout);
	out->fd = open_destination(out, path);
	if (out->fd >= 0)
		return 0;
	err = errno == -PLACE_REFUSED
		      ? PLACE_REFUSED
		      : fail(errno,
			     "cannot create %s: %s; name a file in a folder that you can write to",
			     out->name, strerror(errno));
	output__discard(out);
	return err;
}

static void flush(struct output *out)
{
	for (const char *from = out->buffer; from < out->next && !out->error;) {
		ssize_t written = write(out->fd, from, out->next - from);

		if (written >= 0) {
			from += written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			out->error = errno;
			if (out->on_failure)
				out->on_failure(out->context);
		}
	}
	out->next = out->buffer;
}

void output__make_room(struct output *out, size_t size)
{
	size_t used, capacity = out->end - out->buffer;

	if (out->fd >= 0)
		flush(out);
	used = out->next - out->buffer;
	if (used + size <= capacity)
		return;
	capacity = MAX(capacity * 2, used + size);
	out->buffer = xreallocarray(out->buffer, capacity, 1);
	out->next = out->buffer + used;
	out->end = out->buffer + capacity;
}

static void forget_temp_name(struct output *out)
{
	unfinished_name = NULL;
	free(out->temp_name);
	out->temp_name = NULL;
}

/* What cannot be granted is left private. */
static void grant_access(const struct output *out)
{
	bool has_group = out->mode & S_IRWXG && !fchown(out->fd, -1, out->group);

	fchmod(out->fd, has_group ? out->mode : out->mode & ~S_IRWXG);
	if (calling_user() != geteuid() && fchown(out->fd, calling_user(), -1))
		log_warning("cannot give %s to user %u: %s", out->name, calling_user(),
			    strerror(errno));
}

static int install(struct output *out)
{
	const struct place *place = &out->place;
	struct kept_files kept;
	int err;

	if (!out->is_recording && is_derived(place->folder, place->name))
		return renameat(place->folder, out->temp_name, place->folder, place->name) ? -errno
											   : 0;
	err = replace_keeping(place, out->temp_name, &kept);
	/* Behind a link, the file has another name. */
	kept_files__show(&kept, strcmp(basename(out->name), place->name) ? place->name : out->name);
	return err;
}

int output__close(struct output *out)
{
	int err = 0;

	flush(out);
	if (out->temp_name && !out->error) {
		mark_as_derived(out->fd);
		grant_access(out);
	}
	if (close(out->fd) != 0 && !out->error)
		out->error = errno;
	out->fd = -1;
	if (out->temp_name && !out->error) {
		out->error = -install(out);
		if (!out->error)
			forget_temp_name(out);
	}
	if (out->error && out->error != EPIPE)
		err = fail(out->error, "cannot write to %s: %s; %s", out->name,
			   strerror(out->error),
			   out->error == ENOSPC ? "free some space, or write elsewhere"
						: "write elsewhere");
	output__discard(out);
	return err;
}

void output__discard(struct output *out)
{
	if (!out->buffer)
		return;
	close_fd(&out->fd);
	if (out->temp_name) {
		unlinkat(out->place.folder, out->temp_name, 0);
		forget_temp_name(out);
	}
	free(out->buffer);
	free(out->name);
	place__deinit(&out->place);
	*out = (struct output){};
}
