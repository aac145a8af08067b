// SPDX-License-Identifier: BSD-3-Clause
#include "export/otlp_bookmark.h"

#include <fcntl.h>
#include <sys/file.h>

#include "util/log.h"
#include "util/place.h"
#include "util/units.h"

/* Of one width, so that each line covers the one before it. */
#define LINE "seatrace exported %019" PRId64 " to %019" PRId64 "\n"
#define PREFIX "seatrace exported "
/* A dump may lack events of its last round. It is better to send those twice than never. */
#define MARGIN (100 * NS_PER_MS)

static bool parse_line(struct bookmark *bookmark, char *text)
{
	char *middle = strstr(text, " to ");

	if (!middle || strncmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;
	*middle = '\0';
	return parse_integer(text + strlen(PREFIX), 0, INT64_MAX, &bookmark->from) &&
	       parse_integer(middle + strlen(" to "), 0, INT64_MAX, &bookmark->to);
}

int bookmark__open(struct bookmark *bookmark, const char *path)
{
	struct place place = {};
	int err = place__find(&place, path, LAST_LINK_FOLLOW);
	char text[80] = {};
	ssize_t size = 0;

	*bookmark = (struct bookmark){ path, -1 };
	if (!err) {
		bookmark->fd = openat(place.folder, place.name,
				      O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
		if (bookmark->fd < 0 || flock(bookmark->fd, LOCK_EX) ||
		    (size = pread(bookmark->fd, text, sizeof(text) - 1, 0)) < 0)
			err = -errno;
	}
	place__deinit(&place);
	if (err == PLACE_REFUSED)
		return err;
	if (err)
		return fail(-err,
			    "cannot use %s as the bookmark: %s; name a file that you can write",
			    path, strerror(-err));
	text[strcspn(text, "\r\n")] = '\0';
	if (!size || parse_line(bookmark, text))
		return 0;
	return fail(EEXIST, "%s is no bookmark, and stays as it is; name another file", path);
}

int bookmark__advance(struct bookmark *bookmark, const struct trace_summary *summary,
		      const struct filter *filter)
{
	s64 length = summary->end - summary->start - MARGIN;
	u64 start = (u64)summary->start + summary->real_offset;
	s64 from = (s64)(start + filter->from),
	    to = (s64)(start + (filter->to ? MIN(filter->to, length) : length));

	if (from < 0 || to < MAX(from, bookmark->from))
		return 0;
	if (from <= bookmark->to) {
		from = MIN(from, bookmark->from);
		to = MAX(to, bookmark->to);
	}
	if (dprintf(bookmark->fd, LINE, from, to) > 0)
		return 0;
	return fail(errno, "cannot write to %s: %s; the next export will repeat these spans",
		    bookmark->path, strerror(errno));
}
