// SPDX-License-Identifier: BSD-3-Clause
/* Tasks for `report` to split up and for `diff` to compare. */
#include "requests.h"

static char **words; /* those after the scenario */

static void *serve_three(void *name)
{
	take_name(name);
	for (int i = 0; i < 3; i++) {
		begin("request");
		emit_tasks("parse", 2);
		__itt_task_begin(__itt_domain_create("db"), __itt_null, __itt_null,
				 handle("query"));
		emit_tasks("parse", 1);
		compute_for_ms(2);
		end();
		end();
	}
	return NULL;
}

static void nested(void)
{
	pthread_join(start_thread(serve_three, "first"), NULL);
	pthread_join(start_thread(serve_three, "second"), NULL);
	emit_tasks("parse", 2000);
	begin("request");
	emit_tasks("parse", 5);
}

/* As oneDNN 3 does: the line of its verbose mode, through the format %s. */
static void execute(const char *primitive, const char *details, const char *shape, int count)
{
	__itt_domain *domain = __itt_domain_create("dnnl::primitive::execute");
	char line[1024];

	snprintf(line, sizeof(line), "cpu,%s,%s,%s", primitive, details, shape);
	while (count--) {
		__itt_task_begin(domain, __itt_null, __itt_null, handle(primitive));
		__itt_formatted_metadata_add(domain, handle("%s"), line);
		__itt_task_end(domain);
	}
}

static void shapes(void)
{
	const char *matmul = "gemm:jit:f32,undef,src:f32::blocked:ab::f0 dst:f32::blocked:ab::f0,,";
	char long_details[400] = "";

	memset(long_details, 'x', sizeof(long_details) - 1);
	execute("matmul", matmul, "32x32:32x32", 5);
	execute("matmul", matmul, "8x64:64x16", 3);
	execute("convolution", long_details, "mb1_ic3oc8_ih9oh7kh3sh1dh0ph0", 2);
}

static void numbered(const char *name, unsigned long long *numbers, size_t count)
{
	begin(name);
	__itt_metadata_add(test_domain(), __itt_null, handle("size"), __itt_metadata_u64, count,
			   numbers);
}

static void arguments(void)
{
	for (unsigned long long i = 0; i < 6; i++) {
		numbered("read", (unsigned long long[]){ 9 + i % 2 }, 1);
		end();
	}
	numbered("read", (unsigned long long[]){ 3, 4 }, 2);
	end();
	emit_tasks("read", 4);
	begin("write");
	__itt_formatted_metadata_add(test_domain(), handle("resize=1 size=[%s] fd=%d"), "2 kB", 7);
	end();
	numbered("read", (unsigned long long[]){ 9 }, 1);
}

static void many_values(void)
{
	for (unsigned long long i = 0; i < 70000; i++) {
		numbered("read", &i, 1);
		end();
	}
}

static void recursion(void)
{
	for (int i = 0; i < 5000; i++)
		begin("descend");
	for (int i = 0; i < 5000; i++)
		end();
}

/* Each word names a domain, a task, a value, a counter and the thread. */
static void named(void)
{
	for (char **word = words; *word; word++) {
		__itt_domain *domain = __itt_domain_create(*word);

		__itt_thread_set_name(*word);
		__itt_counter_inc(__itt_counter_create(*word, *word));
		__itt_task_begin(domain, __itt_null, __itt_null, handle(*word));
		__itt_metadata_str_add(domain, __itt_null, handle("word"), *word, 0);
		compute_for_ms(1);
		__itt_task_end(domain);
	}
}

static void work(const char *name, long long running_us, long long blocked_us)
{
	long long until;

	begin(name);
	until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + running_us * 1000;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		;
	if (blocked_us)
		usleep(blocked_us);
	end();
}

/* The words are the microseconds that a request runs and sleeps, and the name of one more task. */
static void requests(void)
{
	require(words[0] && words[1] && words[2]);
	take_turns(1);
	for (int i = 0; i < 60; i++) {
		work("request", strtol(words[0], NULL, 10), strtol(words[1], NULL, 10));
		work("steady", 200, 0);
		emit_tasks("empty", 20);
	}
	work(words[2], 100, 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "nested", nested },	    { "shapes", shapes },
		{ "arguments", arguments }, { "many_values", many_values },
		{ "recursion", recursion }, { "named", named },
		{ "requests", requests },
	};

	words = argv + 2;
	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
