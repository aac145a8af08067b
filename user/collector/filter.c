// SPDX-License-Identifier: BSD-3-Clause
#include "collector/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/files.h"
#include "collector/memory.h"
#include "collector/names.h"

#define MAX_FILE_SIZE ((size_t)1 << 20)
#define OFF '#'
#define LINE_ENDS "\r\n"
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Lines, each ended by a NUL. */
struct lines {
	char *text;
	size_t size;
};

#define for_each_line(line, lines)                                                               \
	for (const char *line = (lines)->text; (line) && (line) < (lines)->text + (lines)->size; \
	     (line) += strlen(line) + 1)

static struct text path;
static struct lines loaded;

/* A file that is not there has no lines. */
static int read_lines(struct lines *lines)
{
	long size;

	lines->text = memory__map(MAX_FILE_SIZE + 1);
	size = lines->text ? file__read(path.bytes, lines->text, MAX_FILE_SIZE) : -ENOMEM;
	if (size < 0)
		return size == -ENOENT ? 0 : (int)size;
	if (size == MAX_FILE_SIZE)
		return -EFBIG;
	if (memchr(lines->text, '\0', size))
		return -EILSEQ;
	if (!strncmp(lines->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		memset(lines->text, '\n', strlen(BYTE_ORDER_MARK));
	/* Backwards, to drop the blanks at a line's end: nobody sees them in an editor. */
	for (long i = size - 1; i >= 0; i--)
		if (strchr(lines->text[i + 1] ? LINE_ENDS : LINE_ENDS BLANKS, lines->text[i]))
			lines->text[i] = '\0';
	lines->size = size + 1;
	return 0;
}

void filter__load(const char *name)
{
	int err;

	if (!*name)
		return;
	err = text__set_path(&path, name) ?: read_lines(&loaded);
	if (err) {
		say("cannot read the filter %s: %s", name,
		    err == -EILSEQ ? "it is not UTF-8 text" : error_text(err));
		path.length = 0;
	}
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool turns_off(const char *line)
{
	return *skip_blanks(line) == OFF;
}

static const char *domain_of(const char *line)
{
	return skip_blanks(skip_blanks(line) + turns_off(line));
}

bool filter__allows(const char *domain)
{
	for_each_line(line, &loaded)
		if (turns_off(line) && !strcmp(domain_of(line), skip_blanks(domain)))
			return false;
	return true;
}

/* Of two lines for one domain, that which turns it off comes first. */
static int compare_lines(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;

	return strcmp(domain_of(a), domain_of(b)) ?: turns_off(b) - turns_off(a);
}

/* Some names cannot be put on a line, or would read as another's. */
static bool reads_back(const char *domain)
{
	return *domain && !turns_off(domain) && !strpbrk(domain, LINE_ENDS) &&
	       !strchr(BLANKS, domain[strlen(domain) - 1]);
}

static void add_domains(struct lines *lines)
{
	size_t size = __atomic_load_n(&name_table.size, __ATOMIC_ACQUIRE);

	for (size_t at = 0; at < size;) {
		const struct name_entry *entry = (const void *)(uintptr_t)(name_table.entries + at);

		at += entry->words ? (size_t)entry->words * 8
				   : NAME_BLOCK_SIZE - at % NAME_BLOCK_SIZE;
		if (entry->words && entry->kind == NAME_DOMAIN && reads_back(entry->text) &&
		    lines->size + strlen(entry->text) + 1 < MAX_FILE_SIZE)
			lines->size =
				stpcpy(lines->text + lines->size, entry->text) + 1 - lines->text;
	}
}

/* Returns the size of the text. */
static size_t join_sorted(const struct lines *lines, const char **order, char *text)
{
	size_t count = 0;
	char *to = text;

	for_each_line(line, lines)
		if (*line)
			order[count++] = line;
	qsort(order, count, sizeof(*order), compare_lines);
	for (size_t i = 0; i < count; i++) {
		if (i && !strcmp(domain_of(order[i]), domain_of(order[i - 1])))
			continue;
		to = stpcpy(to, order[i]);
		*to++ = '\n';
	}
	return to - text;
}

/* By way of a new file, so that a full disk or a second process cannot leave half of one. */
static int replace_file(const char *text, size_t size)
{
	static char real_path[PATH_MAX];
	const char *target = realpath(path.bytes, real_path) ?: path.bytes;
	struct text temporary = {};
	struct stat old;
	bool exists = !stat(target, &old);
	int err;

	if (exists && (!S_ISREG(old.st_mode) || access(target, W_OK)))
		return -EACCES;
	text__add(&temporary, "%s.%u", target, getpid());
	err = file__write(temporary.bytes, O_CREAT | O_EXCL, 0, text, size);
	if (!err && exists && !chown(temporary.bytes, old.st_uid, old.st_gid))
		chmod(temporary.bytes, old.st_mode & 0777);
	if (!err && rename(temporary.bytes, target))
		err = -errno;
	if (err && err != -EEXIST)
		unlink(temporary.bytes);
	return err;
}

__attribute__((destructor)) static void rewrite_file(void)
{
	struct shelter shelter;
	struct lines lines = {};
	const char **order;
	char *text;
	int err;

	if (!path.length)
		return;
	shelter__enter(&shelter);
	order = memory__map(MAX_FILE_SIZE * sizeof(*order));
	text = memory__map(MAX_FILE_SIZE + 1);
	/* It is read again, since the user or another process may have changed it. */
	err = order && text ? read_lines(&lines) : -ENOMEM;
	if (!err) {
		add_domains(&lines);
		err = replace_file(text, join_sorted(&lines, order, text));
	}
	if (err)
		say("cannot rewrite the filter %s: %s", path.bytes, error_text(err));
	shelter__leave(&shelter);
}
