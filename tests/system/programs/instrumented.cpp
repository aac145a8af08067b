// SPDX-License-Identifier: BSD-3-Clause
// Is built with -finstrument-functions, and has a scope of its own as well.
#include <itt_notify.hpp>

ITT_DOMAIN("cpp");

extern "C" void leaf()
{
}

namespace shapes
{
static void branch(int leaves)
{
	ITT_SCOPE_TASK("scope");
	ITT_ARG("leaves", leaves);
	while (leaves--)
		leaf();
}
} // namespace shapes

int main()
{
	shapes::branch(2);
}
