// SPDX-License-Identifier: BSD-3-Clause
/* The buffered writer, and the JSON and tables that go through it. */
#include "testing.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "util/json.h"
#include "util/table.h"

/* Returns what was written since the last call. */
static const char *take(struct output *out)
{
	output__char(out, '\0');
	out->next = out->buffer;
	return out->buffer;
}

static void numbers_match_printf_and_read_back(void **state)
{
	struct output out;
	char expected[32];
	u64 seed = 4;

	output__open_memory(&out);
	for (int i = 0; i < 50000; i++) {
		u64 value = random_magnitude(&seed, 64), bits = random_next(&seed);
		double real = (double)(s32)value / 1000;

		snprintf(expected, sizeof(expected), "%09" PRIu64, value);
		output__padded(&out, value, 9, '0');
		assert_string_equal(take(&out), expected);
		snprintf(expected, sizeof(expected), "%" PRId64, (s64)-value);
		output__signed(&out, (s64)-value);
		assert_string_equal(take(&out), expected);
		if (i % 2)
			memcpy(&real, &bits, sizeof(real));
		output__real(&out, real);
		assert_true(strtod(take(&out), NULL) == real || isnan(real));
	}
	output__discard(&out);
}

static void json_has_commas_and_no_nan(void **state)
{
	struct output out;
	struct json json = { .out = &out };

	output__open_memory(&out);
	json__open(&json, NULL, '{');
	json__open(&json, "a", '[');
	json__real(&json, NULL, NAN);
	json__real(&json, NULL, -INFINITY);
	json__real(&json, NULL, -0.05);
	json__signed(&json, NULL, INT64_MIN);
	json__close(&json, ']');
	json__string(&json, "b", "\"");
	json__bool(&json, "c", false);
	json__end_line(&json);
	json__open(&json, NULL, '{');
	json__end_line(&json);
	assert_string_equal(
		take(&out),
		"{\"a\":[null,null,-0.05,-9223372036854775808],\"b\":\"\\\"\",\"c\":false}\n{}\n");
	output__discard(&out);
}

static void add_rows(struct table *table, void *context)
{
	static const char *const cells[] = { "日本", "1", "", "x", "a\nb", "", "", "yy" };

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		table__cell(table, cells[i]);
}

static void tables_align_what_is_shown(void **state)
{
	static const struct column columns[] = {
		{ .title = "A", .left = true },
		{ .title = "NUM" },
		{ .title = "EMPTY", .optional = true },
		{ .title = "LAST", .left = true },
	};
	struct output out;

	output__open_memory(&out);
	print_table(&out, columns, ARRAY_SIZE(columns), add_rows, NULL);
	assert_string_equal(take(&out), "A     NUM  LAST\n"
					"日本    1  x\n"
					"a\\nb    -  yy\n");
	output__discard(&out);
}

static void write_file(struct output *out, size_t size)
{
	assert_int_equal(output__open(out, "file"), 0);
	output__char(out, 'x');
	output__spaces(out, size - 1);
}

/* The folder holds the file, of this size, and nothing else. */
static void check_folder(off_t size)
{
	DIR *folder = opendir(".");
	int fd = open("file", O_RDONLY), entries = 0;

	assert_non_null(folder);
	while (folder && readdir(folder))
		entries++;
	assert_int_equal(entries, 3);
	assert_int_equal(lseek(fd, 0, SEEK_END), size);
	close_fd(&fd);
	if (folder)
		closedir(folder);
}

static void a_file_is_replaced_whole_or_not_at_all(void **state)
{
	char folder[] = "/tmp/seatrace-test-XXXXXX";
	struct output out;
	int status;

	assert_non_null(mkdtemp(folder));
	assert_int_equal(chdir(folder), 0);
	write_file(&out, 1000000);
	assert_int_equal(output__close(&out), 0);
	check_folder(1000000);
	assert_true(output_would_overwrite("file", "./file"));
	assert_false(output_would_overwrite("file", "other"));

	write_file(&out, 2000000);
	output__discard(&out);
	check_folder(1000000);

	if (fork() == 0) {
		write_file(&out, 2000000);
		raise(SIGTERM);
		_exit(0);
	}
	wait(&status);
	assert_int_equal(WTERMSIG(status), SIGTERM);
	check_folder(1000000);
	assert_int_equal(unlink("file") | chdir("/") | rmdir(folder), 0);
}

static void count_failure(void *failures)
{
	++*(int *)failures;
}

static void a_failed_write_is_told_once(void **state)
{
	struct output out;
	int failures = 0;

	assert_int_equal(output__open(&out, "/dev/full"), 0);
	out.on_failure = count_failure;
	out.context = &failures;
	for (int i = 0; i < 1000; i++)
		output__spaces(&out, 1000);
	assert_int_equal(failures, 1);
	assert_int_equal(output__close(&out), -ENOSPC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_match_printf_and_read_back),
		cmocka_unit_test(json_has_commas_and_no_nan),
		cmocka_unit_test(tables_align_what_is_shown),
		cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
		cmocka_unit_test(a_failed_write_is_told_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
