// SPDX-License-Identifier: BSD-3-Clause
/* `list`: shows the processes that can give ITT events. */
#include <getopt.h>

#include "cli/command.h"
#include "cli/listing.h"
#include "record/host/capabilities.h"
#include "util/json.h"
#include "util/log.h"
#include "util/table.h"
#include "util/units.h"

#define SHORT_ID_DIGITS 12

static const char help[] =
	"Usage: seatrace list [--json]\n"
	"\n"
	"Shows the running processes that have the collector loaded, or will load it at\n"
	"their first ITT call. Without root it shows your own. Any other process can be\n"
	"recorded too, with no ITT events.\n"
	"\n"
	"Options:\n"
	"      --json  Print one JSON object\n"
	"  -h, --help  Show this help\n"
	"\n"
	"Examples:\n"
	"  sudo seatrace list\n"
	"  sudo seatrace list --json | jq '.processes[].pid'\n";

static const char *state_of(const struct survey *survey)
{
	return !survey->loaded ? "pending" : survey->is_deleted ? "deleted" : "loaded";
}

static void add_number(struct table *table, u32 number, bool is_shown)
{
	char text[MAX_DIGITS + 1] = "";

	if (is_shown)
		put_decimal(text, number, 0, ' ');
	table__cell(table, text);
}

static void add_rows(struct table *table, void *context)
{
	const struct listing *listing = context;

	vec_for_each(entry, &listing->entries) {
		char container[SHORT_ID_DIGITS + 1];

		snprintf(container, sizeof(container), "%s", entry->container ?: "");
		add_number(table, entry->pid, true);
		add_number(table, entry->inner_pid, entry->inner_pid != entry->pid);
		if (entry->user)
			table__cell(table, entry->user);
		else
			add_number(table, entry->uid, true);
		table__cell(table, entry->status.comm);
		table__cell(table, container);
		table__cell(table, entry->container ? "" : entry->cgroup ?: "");
		table__cell(table, state_of(&entry->survey));
		table__cell(table, entry->survey.loaded ?: entry->survey.named);
	}
}

static void print_text(struct output *out, struct listing *listing)
{
	static const struct column columns[] = {
		{ .title = "PID" },
		{ .title = "INNER PID", .optional = true },
		{ .title = "USER", .left = true },
		{ .title = "NAME", .left = true },
		{ .title = "CONTAINER", .left = true, .optional = true },
		{ .title = "CGROUP", .left = true, .optional = true },
		{ .title = "STATE", .left = true },
		{ .title = "COLLECTOR", .left = true },
	};

	if (listing->entries.count)
		print_table(out, columns, ARRAY_SIZE(columns), add_rows, listing);
}

static void print_json(struct output *out, const struct listing *listing)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__open(&json, "processes", '[');
	vec_for_each(entry, &listing->entries) {
		json__open(&json, NULL, '{');
		json__signed(&json, "pid", entry->pid);
		json__signed(&json, "inner_pid", entry->inner_pid);
		json__unsigned(&json, "uid", entry->uid);
		json__string(&json, "user", entry->user);
		json__string(&json, "name", entry->status.comm);
		json__string(&json, "cgroup", entry->cgroup);
		json__string(&json, "container", entry->container);
		json__string(&json, "state", state_of(&entry->survey));
		json__string(&json, "collector", entry->survey.loaded ?: entry->survey.named);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__unsigned(&json, "hidden_processes", listing->hidden);
	json__end_line(&json);
}

static void tell_what_is_missing(const struct listing *listing, bool as_json)
{
	if (!listing->entries.count && !as_json)
		log_note(
			"found no process with the collector, which only ITT events need; 'seatrace record -p' takes any process, and 'seatrace doctor -p' tells why one has none");
	if (listing->hidden && listing->lacking)
		log_note("could not look into %s of the processes; that takes root, or %s",
			 format_count(listing->hidden).text,
			 capabilities__names(listing->lacking).text);
	else if (listing->hidden)
		log_note(
			"could not look into %s of the processes; run it outside any sandbox or user namespace",
			format_count(listing->hidden).text);
}

static int list(bool as_json)
{
	struct listing listing = {};
	struct output out;
	int err;

	if (!procfs__is_ours())
		return fail(
			ENOENT,
			"/proc is missing, or belongs to another pid namespace; mount this namespace's own, as 'unshare --mount-proc' does");
	err = output__open(&out, "-");
	if (err)
		return err;
	listing__gather(&listing);
	if (as_json)
		print_json(&out, &listing);
	else
		print_text(&out, &listing);
	err = output__close(&out);
	tell_what_is_missing(&listing, as_json);
	listing__deinit(&listing);
	return err;
}

int list_main(int argc, char **argv)
{
	enum {
		OPT_JSON = 256
	};
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPT_JSON },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool as_json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return STATUS_OK;
		}
		if (option != OPT_JSON)
			return option_error("list", option, argv);
		as_json = true;
	}
	if (optind < argc)
		return usage_error("list", "unexpected argument '%s'", argv[optind]);
	return list(as_json) ? STATUS_FAILED : STATUS_OK;
}
