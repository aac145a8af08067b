// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_line.h"

#include "import/scan.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
/* What `-F +misc` prints. */
#define MISC_LETTERS "KUHGgMESp"
/* The time stands within this many bytes, whatever the columns before it. */
#define MAX_PREFIX 256
#define ADDRESS_WIDTH 16

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool ends_word(char c)
{
	return !c || is_blank(c);
}

bool perf_take_id(char **text, u32 *id)
{
	char *digits = *text + (**text == '-');
	size_t count = strspn(digits, DIGITS);

	if (!count || count > 9 || (digits != *text && strtoul(digits, NULL, 10) != 1))
		return false;
	*id = digits == *text ? strtoul(digits, NULL, 10) : PERF_NO_ID;
	*text = digits + count;
	return true;
}

/* Returns what follows the colon, or NULL. */
static char *take_time(char *text, struct perf_line *line)
{
	bool is_time = scan_seconds(&text, &line->time, &line->resolution) &&
		       line->resolution <= NS_PER_US && scan_text(&text, ":");

	return is_time ? text : NULL;
}

/* A word of a line that is read from right to left, since a thread's name may hold anything. */
struct word {
	char *start, *end;
};

static struct word word_before(const char *line, char *at)
{
	struct word word = { at, at };

	while (word.end > line && is_blank(word.end[-1]))
		word.end--;
	for (word.start = word.end; word.start > line && !is_blank(word.start[-1]);)
		word.start--;
	return word;
}

static bool is_made_of(struct word word, const char *letters)
{
	return word.start < word.end && word.start + strspn(word.start, letters) == word.end;
}

/* Returns where the thread's name ends, or NULL. */
static char *parse_ids(struct perf_line *line, const char *text, char *time)
{
	struct word word = word_before(text, time);
	char *at;

	/* `-F +tod` adds the date and the time of day. */
	if (is_made_of(word, DIGITS ":.") && memchr(word.start, ':', word.end - word.start))
		word = word_before(text, word_before(text, word.start).start);
	if (is_made_of(word, MISC_LETTERS))
		word = word_before(text, word.start);
	line->pid = line->cpu = PERF_NO_ID;
	if (*word.start == '[') {
		at = word.start + 1;
		if (!perf_take_id(&at, &line->cpu) || *at != ']')
			return NULL;
		word = word_before(text, word.start);
	}
	at = word.start;
	if (!perf_take_id(&at, &line->tid))
		return NULL;
	if (*at == '/') {
		at++;
		line->pid = line->tid;
		if (!perf_take_id(&at, &line->tid))
			return NULL;
	}
	return at == word.end ? word_before(text, word.start).end : NULL;
}

static void parse_event(struct perf_line *line, char *text)
{
	size_t digits = strspn(text, DIGITS), size;
	char *next = skip_spaces(text + digits);
	bool is_number = digits && ends_word(text[digits]);

	line->period = 0;
	line->event = "";
	size = strcspn(is_number ? next : text, BLANKS);
	/* With no event's name after it, a number is an address if a symbol follows. */
	if (is_number && (strspn(next, HEX_DIGITS) == size || next[size - 1] == ':')) {
		line->period = strtoull(text, NULL, 10);
		text = next;
	}
	size = strcspn(text, BLANKS);
	if (size && text[size - 1] == ':' && strncmp(text, "PERF_RECORD_", 12) != 0) {
		text[size - 1] = '\0';
		line->event = text;
		text += size;
	}
	line->rest = skip_spaces(text);
}

bool perf_line__parse(struct perf_line *line, char *text)
{
	text = skip_spaces(text);
	for (char *at = text; *at && at - text < MAX_PREFIX;
	     at = skip_spaces(at + strcspn(at, BLANKS))) {
		char *rest = take_time(at, line);
		char *comm_end = rest ? parse_ids(line, text, at) : NULL;
		char *id = text + 1;
		u32 tid;

		if (!comm_end)
			continue;
		*comm_end = '\0';
		/* perf calls a thread ":TID" if it knows no better. */
		line->comm = *text == ':' && perf_take_id(&id, &tid) && !*id ? "" : text;
		parse_event(line, skip_spaces(rest));
		return true;
	}
	return false;
}

/* Finds the "(" of " (MODULE)". That of a C++ function's arguments has no blank before it. */
static char *find_module(char *text, char *end)
{
	int depth = 0;

	if (end == text || end[-1] != ')')
		return NULL;
	for (char *at = end; at-- > text;) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at == text || is_blank(at[-1]) ? at : NULL;
	}
	return NULL;
}

static const char *known(const char *name)
{
	return strcmp(name, "[unknown]") ? name : "";
}

bool perf_frame__parse(struct perf_frame *frame, char *text)
{
	char *end, *module, *offset;
	size_t digits;

	text = skip_spaces(text);
	digits = strspn(text, HEX_DIGITS);
	if (!digits || digits > ADDRESS_WIDTH || !ends_word(text[digits]))
		return false;
	*frame = (struct perf_frame){ .address = strtoull(text, NULL, 16), .module = "" };
	text = skip_spaces(text + digits);
	end = text + strlen(text);
	module = find_module(text, end);
	if (module) {
		end[-1] = '\0';
		frame->module = strcmp(module + 1, "inlined") ? known(module + 1) : "";
		*word_before(text, module).end = '\0';
	}
	offset = strrchr(text, '+');
	if (offset && !strncmp(offset, "+0x", 3) && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
		*offset = '\0';
	frame->function = known(text);
	return true;
}

/* A blank, and then an address that is padded on the left. */
static bool is_address_column(const char *at)
{
	size_t blanks = 0, digits;

	while (blanks <= ADDRESS_WIDTH && at[blanks] == ' ')
		blanks++;
	digits = strspn(at + blanks, HEX_DIGITS);
	return blanks && digits && blanks + digits == 1 + ADDRESS_WIDTH &&
	       ends_word(at[blanks + digits]);
}

void perf_cut_frame(char *text)
{
	char *end = text + strlen(text);
	bool has_module = find_module(text, end);

	for (char *at = end; (at = memrchr(text, ' ', at - text));) {
		/* A number in the event's own text is seldom followed by a module. */
		if (is_address_column(at) && (has_module || !strncmp(at, " ffff", 5))) {
			*word_before(text, at).end = '\0';
			return;
		}
	}
}
