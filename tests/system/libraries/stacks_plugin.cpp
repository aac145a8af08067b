// SPDX-License-Identifier: BSD-3-Clause
// A library with a function that only its full symbol table names.

namespace plugin
{
__attribute__((noinline, visibility("hidden"))) void relay(void (*callback)())
{
	callback();
	__asm__ volatile("" ::: "memory");
}
} // namespace plugin

extern "C" void enter_plugin(void (*callback)())
{
	plugin::relay(callback);
	__asm__ volatile("" ::: "memory");
}
