// SPDX-License-Identifier: BSD-3-Clause
#include "import/packed_input.h"

#include <archive_entry.h>

#include "import/packed_stream.h"
#include "util/file.h"
#include "util/log.h"

/* How far data may unpack: a trace is compressed already, and a text shrinks some 20 times. */
#define MAX_UNPACKED_TRACE(packed) ((1U << 20) + 16 * (packed))
#define MAX_UNPACKED_OTHER(packed) ((64U << 20) + 200 * (packed))
/* `atrace -z` prints this line, and then a zlib stream, which libarchive does not know. */
#define ATRACE_START "TRACE:\n\x78"
#define MAX_ATRACE_PREAMBLE 256

struct unpacking {
	const char *name;
	content_fn *content_of;
	struct archive *archive;
	int copy;
	char *member;	  /* the one that is in `copy` */
	char *flaw;	  /* why the data ends early, or NULL */
	u64 unpacked;	  /* bytes, of all members */
	bool is_doubtful; /* that member may be no recording */
	struct packed_stream stream;
	size_t block_size;
	u8 block[START_SIZE];
	u8 text[START_SIZE];
};

static void note_flaw(struct unpacking *in, const char *flaw)
{
	if (!in->flaw)
		in->flaw = xstrdup(flaw && *flaw ? flaw : "it ends early");
}

/* Fills the block, all of it but at the member's end. */
static size_t read_block(struct unpacking *in)
{
	la_ssize_t got = 1;

	for (in->block_size = 0; got > 0 && !in->flaw && in->block_size < START_SIZE;) {
		got = archive_read_data(in->archive, in->block + in->block_size,
					START_SIZE - in->block_size);
		if (got < 0)
			note_flaw(in, archive_error_string(in->archive));
		else
			in->block_size += got;
	}
	return in->block_size;
}

static int check_growth(const struct unpacking *in, enum content content, u64 size)
{
	u64 packed = in->stream.furthest;

	if (size >
	    (content == CONTENT_TRACE ? MAX_UNPACKED_TRACE(packed) : MAX_UNPACKED_OTHER(packed)))
		return fail(
			EFBIG,
			"%s unpacks to more than a recording of its size does, and is refused; if you trust it, unpack it first",
			in->name);
	return 0;
}

static int copy_failure(const char *name, int error)
{
	return fail(error,
		    "cannot copy %s to a temporary file: %s; check TMPDIR and its free space", name,
		    strerror(error));
}

static int keep(struct unpacking *in, enum content content, const u8 *data, size_t size)
{
	int err = check_growth(in, content, in->unpacked += size);

	if (err || content == CONTENT_UNKNOWN)
		return err;
	err = write_fully(in->copy, data, size);
	return err ? copy_failure(in->name, -err) : 0;
}

static int inflate_atrace(struct unpacking *in, const u8 *start)
{
	z_stream stream = { .next_in = (u8 *)start,
			    .avail_in = in->block + in->block_size - start };
	int result = inflateInit(&stream), err = 0;

	while (result == Z_OK && !err) {
		if (!stream.avail_in) {
			stream.next_in = in->block;
			stream.avail_in = read_block(in);
		}
		stream.next_out = in->text;
		stream.avail_out = START_SIZE;
		result = inflate(&stream, Z_NO_FLUSH);
		err = keep(in, CONTENT_OTHER_RECORDING, in->text, START_SIZE - stream.avail_out);
	}
	if (result != Z_STREAM_END)
		note_flaw(in, stream.msg);
	inflateEnd(&stream);
	return err;
}

static const u8 *find_atrace_stream(const struct unpacking *in)
{
	const u8 *line = memmem(in->block, MIN(in->block_size, MAX_ATRACE_PREAMBLE), ATRACE_START,
				strlen(ATRACE_START));

	return line ? line + strlen(ATRACE_START) - 1 : NULL;
}

static int read_member(struct unpacking *in, const char *member)
{
	size_t size = read_block(in);
	const u8 *atrace = find_atrace_stream(in);
	enum content content = size ? in->content_of(in->block, size) : CONTENT_UNKNOWN;
	int err = 0;

	if (content == CONTENT_ANY_JSON && in->member)
		content = CONTENT_UNKNOWN;
	if (atrace || content != CONTENT_UNKNOWN) {
		if (in->is_doubtful && (ftruncate(in->copy, 0) || lseek(in->copy, 0, SEEK_SET)))
			return copy_failure(in->name, errno);
		if (in->member && !in->is_doubtful)
			return fail(
				EINVAL,
				"%s holds several recordings, such as %s and %s; unpack it, and name one or give them to 'seatrace merge'",
				in->name, in->member, member);
		free(in->member);
		in->member = xstrdup(member);
		in->is_doubtful = content == CONTENT_ANY_JSON;
	} else if (archive_format(in->archive) == ARCHIVE_FORMAT_RAW) {
		/* What is no recording may also have no end. Its start will tell what it is. */
		return keep(in, CONTENT_OTHER_RECORDING, in->block, size);
	}
	if (atrace)
		return inflate_atrace(in, atrace);
	for (; size && !err; size = read_block(in))
		err = keep(in, content, in->block, size);
	return err;
}

static int read_members(struct unpacking *in)
{
	struct archive_entry *entry;
	int err = 0;

	while (!err && !in->flaw) {
		int result = archive_read_next_header(in->archive, &entry);

		if (result == ARCHIVE_EOF)
			break;
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
			note_flaw(in, archive_error_string(in->archive));
			break;
		}
		if (archive_entry_is_encrypted(entry))
			return fail(EINVAL, "%s is encrypted; unpack it first", in->name);
		/* A header counts too, so that no number of empty members is free. */
		err = keep(in, CONTENT_UNKNOWN, NULL, 512);
		if (!err)
			err = read_member(in, archive_entry_pathname(entry) ?: "one with no name");
		if (archive_format(in->archive) == ARCHIVE_FORMAT_RAW)
			break;
	}
	return err;
}

static int judge(const struct unpacking *in)
{
	if (in->flaw && !in->member)
		return fail(EINVAL,
			    "cannot unpack %s, which is cut off or damaged (%s); copy it again",
			    in->name, in->flaw);
	if (in->flaw)
		log_warning("%s is cut off or damaged (%s). What could be unpacked is used",
			    in->name, in->flaw);
	if (!in->member && archive_format(in->archive) != ARCHIVE_FORMAT_RAW &&
	    archive_format(in->archive) != ARCHIVE_FORMAT_EMPTY)
		return fail(
			EINVAL,
			"%s is not a recording, nor an archive with one in a file; if it holds a packed file or a collector's folder, unpack it and name that",
			in->name);
	return 0;
}

static struct archive *new_reader(void)
{
	struct archive *archive = archive_read_new();

	if (!archive)
		out_of_memory();
	/* They are listed, since for some of the others libarchive would run a program. */
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_7zip(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	return archive;
}

int unpack_input(int fd, const char *name, content_fn *content_of, bool *is_cut)
{
	int copy = open_temporary_file(), err = 0;
	struct unpacking *in;

	if (copy < 0)
		return copy_failure(name, -copy);
	in = xcalloc(1, sizeof(*in));
	in->name = name;
	in->content_of = content_of;
	in->archive = new_reader();
	in->copy = copy;
	in->stream.fd = fd;
	if (packed_stream__open(&in->stream, in->archive) == ARCHIVE_OK)
		err = read_members(in);
	else
		note_flaw(in, archive_error_string(in->archive));
	if (!err) {
		if (in->member)
			packed_stream__finish(&in->stream);
		if (in->stream.flaw)
			note_flaw(in, in->stream.flaw);
		err = judge(in);
	}
	*is_cut = in->flaw;
	archive_read_free(in->archive);
	packed_stream__deinit(&in->stream);
	free(in->member);
	free(in->flaw);
	free(in);
	if (err)
		close(copy);
	return err ?: copy;
}
