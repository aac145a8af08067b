// SPDX-License-Identifier: BSD-3-Clause
/* How functions are spelled: demangled, shortened, and matched. */
#include "store/stack_writer.h"
#include "symbols/demangle.h"
#include "symbols/function_match.h"
#include "symbols/short_name.h"
#include "tests/unit/testing.h"

#define LEGACY_METHOD                                                                    \
	"_ZN67_$LT$names..shop..Cart$LT$u64$GT$$u20$as$u20$names..shop..Total$GT$5total" \
	"17h0123456789abcdefE"

/* Frees `text`. */
static void assert_text(char *text, const char *expected)
{
	assert_non_null(text);
	assert_string_equal(text, expected);
	free(text);
}

static void rust_names_lose_their_hash(void **state)
{
	static const char *const cases[][2] = {
		{ LEGACY_METHOD, "<names::shop::Cart<u64> as names::shop::Total>::total" },
		{ "_ZN5names4main17h0123456789abcdefE.llvm.123", "names::main" },
		{ "_RNvNtCs1234_5names4shop8checkout", "names::shop::checkout" },
		{ "names::main::h0123456789abcdef", "names::main" },
		{ "_ZN5names4mainEv", "names::main()" },
		{ "_Reset", "_Reset" },
		/* With more lifetimes than could ever be counted. */
		{ "_RNvMIC1aFGzzzzzzzzzz_EuEu1f", "_RNvMIC1aFGzzzzzzzzzz_EuEu1f" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_text(demangle(xstrdup(cases[i][0])), cases[i][1]);
}

static void rust_names_match_as_they_are_spelled(void **state)
{
	assert_text(function__match(LEGACY_METHOD, "*Total>::total"),
		    "<names::shop::Cart<u64> as names::shop::Total>::total");
	assert_null(function__match(LEGACY_METHOD ".cold", "*"));
}

static void signatures_are_shortened(void **state)
{
	static const char *const cases[][2] = {
		{ "std::map<int, std::pair<int, void (*)(int)> >::at(int const&) const",
		  "std::map<...>::at" },
		{ "std::pair<int, int> ns::make<int>(int) [clone .isra.0]", "ns::make<...>" },
		{ "(anonymous namespace)::f(int)", "(anonymous namespace)::f" },
		{ "Tree<int>::operator<(Tree<int> const&) const", "Tree<...>::operator<" },
		{ "Job::operator()() &&", "Job::operator()" },
		{ "operator new(unsigned long)", "operator new" },
		{ "A::run() const::{lambda(int)#1}::operator()(int) const",
		  "A::run() const::{lambda(int)#1}::operator()" },
		{ "name[abi:cxx11]()", "name" },
	};
	static const char *const others[] = { "main", "main.(*Server).Serve",
					      "<a::Cart<u64> as a::Total>::total",
					      "py::<module>:/a (1)/b.py", "parse (native)" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_text(short_function_name(cases[i][0]), cases[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_text(short_function_name(others[i]), others[i]);
}

static void check_frame(void *count, const struct record *record)
{
	static const char texts[] = "main\0/opt/app\0c0ffee";

	assert_memory_equal(((const struct record_frame *)record)->texts, texts, sizeof(texts));
	++*(int *)count;
}

static void frames_carry_their_build_id(void **state)
{
	const struct frame_facts frame = { "main", "/opt/app", "c0ffee" };
	int count = 0;
	struct stack_writer writer = { .define = check_frame, .context = &count };

	assert_int_equal(stack_writer__find_frame(&writer, &frame), 1);
	assert_int_equal(stack_writer__define_frame(&writer, 0, &frame), 2);
	assert_int_equal(stack_writer__define_frame(&writer, 2, &frame), 2);
	assert_int_equal(stack_writer__find_frame(&writer, &frame), 1);
	assert_int_equal(count, 3);
	stack_writer__deinit(&writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rust_names_lose_their_hash),
		cmocka_unit_test(rust_names_match_as_they_are_spelled),
		cmocka_unit_test(signatures_are_shortened),
		cmocka_unit_test(frames_carry_their_build_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
