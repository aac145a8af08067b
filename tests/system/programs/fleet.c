// SPDX-License-Identifier: BSD-3-Clause
/* What a fleet's tools are told of: requests with trace contexts, and awkward names and values. */
#include <math.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#include "support.h"

#define REQUESTS 600
#define SLOW_EVERY 200
#define SLOW_MS 300

static sem_t asked, answered;

static __itt_id id_of(long kind, long number)
{
	return (__itt_id){ kind, number + 1, 0 };
}

static void add_text(__itt_id id, const char *key, const char *text)
{
	__itt_metadata_str_add(test_domain(), id, handle(key), text, strlen(text));
}

static void add_numbers(const char *key, __itt_metadata_type type, size_t count, void *data)
{
	__itt_metadata_add(test_domain(), __itt_null, handle(key), type, count, data);
}

static bool is_slow(long request)
{
	return request % SLOW_EVERY == SLOW_EVERY - 1;
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "storage");
	for (long i = 0; i < REQUESTS; i++) {
		sem_wait(&asked);
		__itt_task_begin(test_domain(), id_of(2, i), id_of(1, i), handle("query"));
		if (i)
			__itt_relation_add(test_domain(), id_of(2, i),
					   __itt_relation_is_dependent_on, id_of(2, i - 1));
		if (is_slow(i))
			usleep(SLOW_MS * 1000);
		end();
		sem_post(&answered);
	}
	return unused;
}

/* Each request learns its trace only after its first child has ended. */
static void requests(void)
{
	pthread_t storage = start_thread(serve, NULL);
	char header[64];

	for (long i = 0; i < REQUESTS; i++) {
		__itt_task_begin(test_domain(), id_of(1, i), __itt_null, handle("request"));
		emit_tasks("parse", 1);
		snprintf(header, sizeof(header), "00-%032lx-%016lx-01", i + 1, i + 7);
		add_text(__itt_null, "traceparent", header);
		add_numbers("number", __itt_metadata_s64, 1, &i);
		sem_post(&asked);
		sem_wait(&answered);
		end();
	}
	pthread_join(storage, NULL);
}

static void values(void)
{
	begin("values \xff\n");
	add_text(__itt_null, "text", "first");
	add_text(__itt_null, "text", "\"caf\xc3\xa9\"\xfe");
	add_text(__itt_null, "seatrace.outlier", "forged");
	add_numbers("least", __itt_metadata_s64, 1, &(int64_t){ INT64_MIN });
	add_numbers("most", __itt_metadata_u64, 1, &(uint64_t){ UINT64_MAX });
	add_numbers("reals", __itt_metadata_double, 2, (double[]){ 0.1, -INFINITY });
	end();
}

/* One task for each line of the input, which is its traceparent. */
static void headers(void)
{
	char line[256];

	while (fgets(line, sizeof(line), stdin)) {
		begin("request");
		add_text(__itt_null, "traceparent", line);
		end();
	}
}

static void names(void)
{
	static const char *const hostile[] = {
		"a\"} 1\nforged{x=\"", "back\\slash\\", "bad\xff", "bad\xfe", "", "tab\t\r"
	};
	char name[4096] = {};

	for (size_t i = 0; i < ARRAY_SIZE(hostile); i++)
		emit_tasks(hostile[i], 2);
	memset(name, 'x', 1000);
	emit_tasks(name, 1);
	name[999] = 'y';
	emit_tasks(name, 1);
	for (int i = 0; i < 1000; i++) {
		snprintf(name, sizeof(name), "name %d", i);
		emit_tasks(name, 1);
	}
}

/* More spans than the export holds back, all below one that has its trace from the start. */
static void crowded(void)
{
	begin("request");
	add_text(__itt_null, "traceparent",
		 "00-0000000000000000000000000000000a-000000000000000b-01");
	emit_tasks("step", 20000);
	end();
}

static void profiled(void)
{
	begin("outer");
	compute_for_ms(30);
	begin("inner");
	compute_for_ms(30);
	usleep(20000);
	end();
	end();
	usleep(10000);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "requests", requests }, { "values", values },	  { "headers", headers },
		{ "names", names },	  { "crowded", crowded }, { "profiled", profiled },
	};

	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
