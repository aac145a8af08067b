// SPDX-License-Identifier: BSD-3-Clause
/* Whether `record -p` can record a process. To get no ITT events from it is at most a warning. */
#include <sys/syscall.h>

#include "cli/doctor.h"
#include "record/host/capabilities.h"
#include "record/probes/collector_file.h"
#include "record/probes/survey.h"

#define COLLECTOR_CHECK "process_collector"

static bool check_existence(check_vec *checks, pid_t pid, const struct survey *survey)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0), error = pidfd < 0 ? errno : 0;
	struct proc_status status;
	bool is_shown = procfs__read_status(pid, &status);

	close_fd(&pidfd);
	if (is_shown && (error == EINVAL || error == ENOENT)) {
		checks__add(checks, "process", VERDICT_FAILED, "%d is a thread", pid);
		checks__advise(checks, "give -p its process, the Tgid in /proc/%d/status", pid);
	} else if (error && error != ESRCH) {
		checks__add(checks, "process", VERDICT_FAILED, "cannot open process %d: %s", pid,
			    strerror(error));
		checks__advise(checks, "allow pidfd_open in this sandbox");
	} else if (!error && !is_shown) {
		checks__add(checks, "process", VERDICT_FAILED, "/proc does not show process %d",
			    pid);
		checks__advise(checks, "use sudo, or mount /proc without hidepid");
	} else if (error || !survey->thread) {
		checks__add(checks, "process", VERDICT_FAILED,
			    is_shown ? "process %d has ended" : "there is no process %d", pid);
		checks__advise(checks,
			       "find the pid with ps; one from inside a container differs here");
	} else {
		checks__add(checks, "process", VERDICT_OK, "%d is %s", pid, status.comm);
		return true;
	}
	return false;
}

/* Returns whether enough is visible to judge its collector. */
static bool check_access(check_vec *checks, const struct survey *survey)
{
	if (!survey->is_hidden && (!survey->lacking || survey->loaded)) {
		checks__add(checks, "process_access", VERDICT_OK, "/proc shows what it maps");
		return true;
	}
	checks__add(checks, "process_access", VERDICT_WARNING,
		    "/proc hides its %s, so its collector cannot be found",
		    survey->is_hidden ? "mappings" : "environment");
	if (survey->lacking)
		checks__advise(checks, "use sudo, or grant %s",
			       capabilities__names(survey->lacking).text);
	else
		checks__advise(checks, "run seatrace outside any sandbox or user namespace");
	return false;
}

static void check_loaded(check_vec *checks, const struct survey *survey)
{
	if (!survey->is_unreachable) {
		checks__add(checks, COLLECTOR_CHECK, VERDICT_OK, "it has loaded %s%s",
			    survey->loaded,
			    survey->is_deleted
				    ? ", which was deleted or replaced but can still be probed"
				    : "");
		return;
	}
	checks__add(checks, COLLECTOR_CHECK, VERDICT_WARNING, "it has loaded %s, which %s",
		    survey->loaded,
		    survey->is_deleted ? "was deleted or replaced" : "you cannot open");
	checks__advise(checks, "use sudo, or grant %s",
		       capabilities__names(survey__lacking_for_loaded(survey)).text);
}

static void advise_restart(check_vec *checks)
{
	char *own = own_collector_path();

	checks__advise(checks, "for its ITT events, restart it with " COLLECTOR_VARIABLE "=%s",
		       own ?: "/path/to/libseatrace.so");
	free(own);
}

static void check_named(check_vec *checks, const struct survey *survey)
{
	const char *path = survey->named;

	if (survey->named_file == NAMED_COLLECTOR && survey__find_loader(survey)) {
		checks__add(checks, COLLECTOR_CHECK, VERDICT_OK,
			    "it will load %s at its first ITT call", path);
	} else if (survey->named_file == NAMED_COLLECTOR) {
		checks__add(
			checks, COLLECTOR_CHECK, VERDICT_WARNING,
			"its environment names %s, but nothing that it has loaded so far uses ITT",
			path);
		checks__advise(checks,
			       "if you expect ITT events, check that this is the right process");
	} else if (survey->named_file == NAMED_UNREADABLE) {
		checks__add(checks, COLLECTOR_CHECK, VERDICT_WARNING,
			    "its environment names %s, which you cannot open", path);
		checks__advise(checks, "use sudo, or grant CAP_DAC_READ_SEARCH");
	} else if (survey->named_file == NAMED_MISSING && !strchr(path, '/')) {
		checks__add(
			checks, COLLECTOR_CHECK, VERDICT_WARNING,
			"its environment names %s without a folder, so which file it will load is unknown",
			path);
		advise_restart(checks);
	} else {
		checks__add(checks, COLLECTOR_CHECK, VERDICT_WARNING,
			    "its environment names %s, which %s", path,
			    survey->named_file == NAMED_FOREIGN ? "is no seatrace collector"
								: "does not exist among its files");
		advise_restart(checks);
	}
}

static void check_unnamed(check_vec *checks, const struct survey *survey)
{
	switch (survey__find_loader(survey)) {
	case ITT_LOADER_DEFAULT:
		checks__add(
			checks, COLLECTOR_CHECK, VERDICT_WARNING,
			"it was built with seatrace's loader, which found no collector when it started");
		advise_restart(checks);
		break;
	case ITT_LOADER_PLAIN:
		checks__add(checks, COLLECTOR_CHECK, VERDICT_WARNING,
			    "it uses ITT, but was started without " COLLECTOR_VARIABLE);
		advise_restart(checks);
		break;
	case ITT_LOADER_NONE:
		checks__add(checks, COLLECTOR_CHECK, VERDICT_OK,
			    "it needs none, since nothing that it has loaded uses ITT");
		break;
	}
}

void check_process(check_vec *checks, pid_t pid)
{
	struct map known_files = {};
	struct survey survey;

	survey__take(&survey, pid, &known_files);
	if (check_existence(checks, pid, &survey) && check_access(checks, &survey)) {
		if (survey.loaded)
			check_loaded(checks, &survey);
		else if (survey.named_file != NAMED_NOTHING)
			check_named(checks, &survey);
		else
			check_unnamed(checks, &survey);
	}
	if (survey.has_libgomp) {
		checks__add(checks, "process_openmp", VERDICT_WARNING,
			    "it uses GCC's libgomp, which makes no ITT calls");
		checks__advise(
			checks,
			"to see its parallel regions, restart it with LD_PRELOAD=libomp.so.5");
	}
	survey__deinit(&survey);
	map__free(&known_files);
}
