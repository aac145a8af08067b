/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each tracer's ordinary way to mark up two nested tasks, as set_up() and NESTED_PAIR(outer,
 * inner), where the two are the digits that end their names.
 */
#pragma once

#include <stdio.h>

#if defined(WITH_LTTNG)

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#define set_up()
#define NESTED_PAIR(outer, inner)                  \
	lttng_ust_tracepoint(bench, begin, outer); \
	lttng_ust_tracepoint(bench, begin, inner); \
	lttng_ust_tracepoint(bench, end);          \
	lttng_ust_tracepoint(bench, end)

#elif defined(WITH_TRACY)

#define TRACY_ENABLE
#include <tracy/TracyC.h>
#include <unistd.h>

static inline void set_up(void)
{
	for (int tries = 0; tries < 5000 && !TracyCIsConnected; tries++)
		usleep(1000);
}

#define NESTED_PAIR(outer, inner)                          \
	do {                                               \
		TracyCZoneN(around, "task" #outer, 1);     \
		{                                          \
			TracyCZoneN(in, "task" #inner, 1); \
			TracyCZoneEnd(in);                 \
		}                                          \
		TracyCZoneEnd(around);                     \
	} while (0)

#elif defined(WITH_UFTRACE)

#define TWO_FUNCTIONS(outer, inner)                          \
	static __attribute__((noipa)) void task##inner(void) \
	{                                                    \
		__asm__ volatile("");                        \
	}                                                    \
	static __attribute__((noipa)) void task##outer(void) \
	{                                                    \
		task##inner();                               \
		__asm__ volatile("");                        \
	}

TWO_FUNCTIONS(0, 1)
TWO_FUNCTIONS(2, 3)
TWO_FUNCTIONS(4, 5)
TWO_FUNCTIONS(6, 7)

#define set_up()
#define NESTED_PAIR(outer, inner) task##outer()

#elif defined(WITH_NVTX)

#include <nvtx3/nvToolsExt.h>

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t events[8];

static inline void set_up(void)
{
	domain = nvtxDomainCreateA("bench");
	for (int i = 0; i < 8; i++) {
		char name[16];

		snprintf(name, sizeof(name), "task%d", i);
		events[i].version = NVTX_VERSION;
		events[i].size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
		events[i].messageType = NVTX_MESSAGE_TYPE_REGISTERED;
		events[i].message.registered = nvtxDomainRegisterStringA(domain, name);
	}
}

#define NESTED_PAIR(outer, inner)                      \
	nvtxDomainRangePushEx(domain, &events[outer]); \
	nvtxDomainRangePushEx(domain, &events[inner]); \
	nvtxDomainRangePop(domain);                    \
	nvtxDomainRangePop(domain)

#else

#include <ittnotify.h>

static __itt_domain *domain;
static __itt_string_handle *names[8];

static inline void set_up(void)
{
	domain = __itt_domain_create("bench");
	for (int i = 0; i < 8; i++) {
		char name[16];

		snprintf(name, sizeof(name), "task%d", i);
		names[i] = __itt_string_handle_create(name);
	}
}

#define NESTED_PAIR(outer, inner)                                       \
	__itt_task_begin(domain, __itt_null, __itt_null, names[outer]); \
	__itt_task_begin(domain, __itt_null, __itt_null, names[inner]); \
	__itt_task_end(domain);                                         \
	__itt_task_end(domain)

#endif
