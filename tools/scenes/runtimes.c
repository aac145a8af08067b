// SPDX-License-Identifier: BSD-3-Clause
/* Scenes in other languages. They print their own truth, and get the bystander from here. */

#include "scene.h"

static void run_command(const char *command)
{
	require(!system(text("exec %s", command)));
}

#define PYTHON_SCENE(family, name)                                                       \
	SCENE(family, name)                                                              \
	{                                                                                \
		run_command("/usr/bin/python3 -BS \"$SCENE_SOURCES/python.py\" " #name); \
	}

PYTHON_SCENE(python, gil_held)
PYTHON_SCENE(python, gil_shared)
PYTHON_SCENE(python, lock)
PYTHON_SCENE(python, loop_computes)
PYTHON_SCENE(python, loop_sleeps)
PYTHON_SCENE(python, slow_coroutine)
PYTHON_SCENE(python, executor_queue)
PYTHON_SCENE(clean, coroutines)

SCENE(java, serial_gc)
{
	run_command(
		"java -XX:-UsePerfData -Xms512m -XX:+AlwaysPreTouch -XX:+UseSerialGC Collection");
}

SCENE(java, g1_gc)
{
	run_command("java -XX:-UsePerfData -Xms512m -XX:+AlwaysPreTouch -XX:+UseG1GC Collection");
}
