// SPDX-License-Identifier: BSD-3-Clause
/* `doctor`: runs the checks and shows them. */
#include "cli/doctor.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>

#include "cli/command.h"
#include "util/json.h"
#include "util/units.h"

#define VERDICT_WIDTH 9
#define NAME_WIDTH 19

static const char help[] =
	"Usage: seatrace doctor [-p PID] [--json]\n"
	"\n"
	"Checks what you can record here, and gives the fix for what you cannot.\n"
	"It changes nothing. The exit status is 1 if recording cannot work.\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID  Also check whether this process can be recorded\n"
	"      --json     Print one JSON object\n"
	"  -h, --help     Show this help\n"
	"\n"
	"Examples:\n"
	"  seatrace doctor\n"
	"  sudo seatrace doctor -p 1234\n";

static const char *const verdict_names[] = { "ok", "skipped", "warning", "failed" };

printf_like(1, 0) static char *format_text(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

void checks__add(check_vec *checks, const char *name, enum verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(checks, (struct check){ name, verdict, format_text(format, args), NULL });
	va_end(args);
}

void checks__advise(check_vec *checks, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	checks->items[checks->count - 1].fix = format_text(format, args);
	va_end(args);
}

static void print_text(struct output *out, const check_vec *checks, enum verdict worst)
{
	static const char *const colors[] = { "\033[32m", "\033[2m", "\033[33m", "\033[1;31m" };

	vec_for_each(check, checks) {
		output__printf(out, "%s%-*s%s%-*s", out->color ? colors[check->verdict] : "",
			       VERDICT_WIDTH, verdict_names[check->verdict],
			       out->color ? "\033[0m" : "", NAME_WIDTH, check->name);
		output__name(out, check->finding);
		output__char(out, '\n');
		if (!check->fix)
			continue;
		output__spaces(out, VERDICT_WIDTH + NAME_WIDTH);
		output__text(out, "fix: ");
		output__name(out, check->fix);
		output__char(out, '\n');
	}
	output__text(out, worst == VERDICT_FAILED
				  ? "\nRecording cannot work until the failures are fixed.\n"
			  : worst == VERDICT_WARNING
				  ? "\nRecording works, within the limits above.\n"
				  : "\nRecording works.\n");
}

static void print_json(struct output *out, const check_vec *checks, enum verdict worst)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__bool(&json, "can_record", worst != VERDICT_FAILED);
	json__open(&json, "checks", '[');
	vec_for_each(check, checks) {
		json__open(&json, NULL, '{');
		json__string(&json, "name", check->name);
		json__string(&json, "status", verdict_names[check->verdict]);
		json__string(&json, "finding", check->finding);
		json__string(&json, "fix", check->fix);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__end_line(&json);
}

static int examine(pid_t pid, bool as_json)
{
	enum verdict worst = VERDICT_OK;
	check_vec checks = {};
	struct output out;

	if (output__open(&out, "-"))
		return STATUS_FAILED;
	check_machine(&checks, pid);
	if (pid)
		check_process(&checks, pid);
	vec_for_each(check, &checks)
		worst = MAX(worst, check->verdict);
	(as_json ? print_json : print_text)(&out, &checks, worst);
	vec_for_each(check, &checks) {
		free(check->finding);
		free(check->fix);
	}
	vec_free(&checks);
	return output__close(&out) || worst == VERDICT_FAILED ? STATUS_FAILED : STATUS_OK;
}

int doctor_main(int argc, char **argv)
{
	enum {
		OPT_JSON = 256
	};
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool as_json = false;
	s64 pid = 0;
	int option;

	while ((option = getopt_long(argc, argv, ":hp:", options, NULL)) != -1) {
		switch (option) {
		case 'p':
			if (pid)
				return usage_error("doctor", "-p can be given only once");
			if (!parse_integer(optarg, 1, INT_MAX, &pid))
				return usage_error("doctor", "-p takes one process id, not '%s'",
						   optarg);
			break;
		case OPT_JSON:
			as_json = true;
			break;
		case 'h':
			fputs(help, stdout);
			return STATUS_OK;
		default:
			return option_error("doctor", option, argv);
		}
	}
	if (optind < argc)
		return usage_error("doctor", "unexpected argument '%s'; a process goes after -p",
				   argv[optind]);
	return examine((pid_t)pid, as_json);
}
