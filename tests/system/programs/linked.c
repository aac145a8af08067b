// SPDX-License-Identifier: BSD-3-Clause
/* Scenarios for what exports draw beside tasks: flows, phases, and the states of quiet threads. */
#include <sys/prctl.h>

#include "support.h"

static __itt_id id(int number)
{
	return number ? __itt_id_make(NULL, number) : __itt_null;
}

static void begin_with(const char *name, int own, int parent)
{
	__itt_task_begin(test_domain(), id(own), id(parent), handle(name));
}

static void *work_elsewhere(void *unused)
{
	begin_with("elsewhere", 2, 1);
	end();
	begin("related");
	__itt_relation_add_to_current(test_domain(), __itt_relation_is_dependent_on, id(1));
	end();
	return NULL;
}

static void submit(const char *name, int own, int parent, __itt_timestamp from, __itt_timestamp to)
{
	__itt_task_begin_ex(test_domain(), NULL, from, id(own), id(parent), handle(name));
	__itt_task_end_ex(test_domain(), NULL, to);
}

static void parents(void)
{
	__itt_domain *domain = test_domain(), *other = __itt_domain_create("other");
	__itt_timestamp start;

	begin_with("request", 1, 0);
	begin_with("nested", 0, 1);
	end();
	pthread_join(start_thread(work_elsewhere, NULL), NULL);
	end();
	__itt_task_begin_overlapped(domain, id(3), id(2), handle("overlapped"));
	begin_with("step", 0, 3);
	end();
	__itt_task_end_overlapped(domain, id(3));

	__itt_task_group(domain, id(4), __itt_null, handle("group"));
	for (int i = 0; i < 2; i++) {
		begin_with("member", 0, 4);
		end();
	}
	/* The latest use of an id counts, and one that nothing has gives no flow. */
	begin_with("reused", 1, 99);
	end();
	__itt_task_begin(other, __itt_null, id(1), handle("foreign"));
	__itt_task_end(other);

	start = __itt_get_timestamp();
	compute_for_ms(1);
	submit("submitted first", 0, 5, start + 3000, start + 4000);
	submit("submitted last", 5, 0, start + 1000, start + 2000);
}

static void mark(const char *domain, const char *name)
{
	__itt_marker(__itt_domain_create(domain), __itt_null, handle(name), __itt_scope_task);
}

static void *mark_elsewhere(void *unused)
{
	mark("test", "alone");
	return NULL;
}

static void phases(void)
{
	for (int i = 0; i < 3; i++) {
		mark("test", "load");
		begin("crossing");
		mark("other", "tick");
		mark("test", "draw");
		pthread_join(start_thread(mark_elsewhere, NULL), NULL);
		end();
	}
}

static void *sleep_for_good(void *unused)
{
	prctl(PR_SET_NAME, "sleeper");
	pause();
	return NULL;
}

static void quiet(void)
{
	start_thread(sleep_for_good, NULL);
	begin("nap");
	usleep(200000);
	end();
	begin("busy");
	compute_for_ms(20);
	end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "parents", parents },
		{ "phases", phases },
		{ "quiet", quiet },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
