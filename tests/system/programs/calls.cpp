// SPDX-License-Identifier: BSD-3-Clause
/* Functions with no markup, which leave in every way that a function can. */
#include <setjmp.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <stdexcept>

#include "support.h"

#define PROBED extern "C" __attribute__((noipa))
#define REPEAT(count) for (int turn = 0; turn < (count); turn++)

static volatile int sink;
static jmp_buf landing;
static ucontext_t contexts[3];

namespace shop
{
__attribute__((noipa)) void buy(int count)
{
	sink = count;
}

__attribute__((noipa)) void buy(const char *what)
{
	sink = static_cast<unsigned char>(*what);
}

template <typename T> __attribute__((noipa)) T price(T value)
{
	return value;
}
} // namespace shop

static inline __attribute__((always_inline)) void melted()
{
	sink = 7;
}

PROBED void leaf()
{
	melted();
}

PROBED void empty()
{
}

PROBED void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	sink = depth;
}

PROBED void helper()
{
	leaf();
	sink = 1;
}

/* The shapes that optimisers make, written out so that no compiler flag changes them. */
#define ASSEMBLY(name, code)                                                                    \
	extern "C" void name(long, void (*)());                                                 \
	asm(".pushsection .text; .type " #name ", @function; " #name ": " code "; .size " #name \
	    ", . - " #name "; .popsection")

ASSEMBLY(tail_direct, "jmp leaf");
ASSEMBLY(tail_helper, "jmp helper");
ASSEMBLY(tail_indirect, "jmp *%rsi");
ASSEMBLY(tail_maybe, "test %rdi, %rdi; jnz leaf; ret");
ASSEMBLY(tail_loop, "dec %rdi; jnz tail_loop; ret");
ASSEMBLY(odd_data, "jmp 1f; .byte 0xb8; 1: nop; nop; nop; nop; ret");
ASSEMBLY(odd_start, "lock incl (%rdi); ret");

#define MANY(n)                \
	PROBED void many_##n() \
	{                      \
		sink = 1##n;   \
	}
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FIFTY(f) TEN(f, 0) TEN(f, 1) TEN(f, 2) TEN(f, 3) TEN(f, 4)
#define CALL_MANY(n) many_##n();
FIFTY(MANY)

/* Calls `inner`, and is no tail call. */
PROBED void around(void (*inner)())
{
	inner();
	sink = 2;
}

PROBED void maybe_throw(int should)
{
	if (should)
		throw std::runtime_error("thrown");
}

PROBED void maybe_jump(int should)
{
	if (should)
		longjmp(landing, 1);
}

PROBED void yield_to(int from, int to)
{
	swapcontext(&contexts[from], &contexts[to]);
	sink = 3;
}

static void plain()
{
	REPEAT(100) leaf();
	empty();
	recurse(200);
	shop::buy(1);
	REPEAT(2) shop::buy("tea");
	shop::price(1.5);
	FIFTY(CALL_MANY)
}

static void tails()
{
	tail_direct(0, nullptr);
	tail_helper(0, nullptr);
	tail_indirect(0, empty);
	tail_maybe(0, nullptr);
	tail_maybe(1, nullptr);
	tail_loop(5, nullptr);
	helper();
}

static void nested()
{
	REPEAT(1000)
	{
		begin("outer");
		around([] {
			begin("inner");
			leaf();
			end();
		});
		end();
	}
}

static void overlapping()
{
	around([] { begin("task"); });
	leaf();
	around(end);
	leaf();
}

static void throwing()
{
	around([] {
		REPEAT(10)
		try {
			maybe_throw(turn % 2);
		} catch (const std::runtime_error &) {
			sink = 4;
		}
	});
}

static void jumping()
{
	around([] {
		for (volatile int turn = 0; turn < 10; turn = turn + 1)
			if (!setjmp(landing))
				maybe_jump(turn % 2);
	});
}

static void cancelling()
{
	static bool is_cleaned;
	pthread_t thread = start_thread(
		[](void *) -> void * {
			struct guard {
				~guard()
				{
					is_cleaned = true;
				}
			} guard;

			around([] { pause(); });
			return nullptr;
		},
		nullptr);

	require(!pthread_cancel(thread) && !pthread_join(thread, nullptr) && is_cleaned);
}

static void switching()
{
	static char stacks[2][1 << 16];

	for (int i = 1; i <= 2; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = { stacks[i - 1], 0, sizeof(stacks[0]) };
		contexts[i].uc_link = &contexts[0];
	}
	makecontext(
		&contexts[1],
		[] {
			REPEAT(5)
			yield_to(1, 2);
		},
		0);
	makecontext(
		&contexts[2],
		[] {
			REPEAT(5)
			yield_to(2, 1);
		},
		0);
	yield_to(0, 1);
}

static void exiting()
{
	around([] { exit(0); });
}

static void forking()
{
	around([] {
		if (must_fork())
			wait(nullptr);
	});
	leaf();
}

/* For each line of input, calls `leaf` that often and answers with the time that it took. */
static void serving()
{
	around([] {
		tell("{}");
		for (int count; scanf("%d", &count) == 1 && count;) {
			long long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

			REPEAT(count) leaf();
			tell("{\"ns\": %lld}", clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
		}
	});
}

int main(int argc, char **argv)
{
	static const scenario scenarios[] = {
		{ "plain", plain },	      { "tails", tails },
		{ "nested", nested },	      { "overlapping", overlapping },
		{ "throwing", throwing },     { "jumping", jumping },
		{ "cancelling", cancelling }, { "switching", switching },
		{ "exiting", exiting },	      { "forking", forking },
		{ "serving", serving },
	};

	return run_scenario(argc > 1 ? argv[1] : nullptr, scenarios, ARRAY_SIZE(scenarios));
}
