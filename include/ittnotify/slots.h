/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a call reaches the collector: through its slot, a function pointer in libittnotify.a. A slot
 * starts at a stub that loads the collector, and is NULL afterwards if nothing takes the call.
 */
#ifndef SEATRACE_ITT_SLOTS_H
#define SEATRACE_ITT_SLOTS_H

#include "types.h"

#ifndef INTEL_ITTNOTIFY_PREFIX
#define INTEL_ITTNOTIFY_PREFIX __itt_
#endif
#ifndef INTEL_ITTNOTIFY_POSTFIX
#define INTEL_ITTNOTIFY_POSTFIX _ptr_
#endif

/* Programs written for Intel's header use these. */
#define ITT_OS_WIN 1
#define ITT_OS_LINUX 2
#define ITT_OS_MAC 3
#define ITT_OS_FREEBSD 4
#define ITT_OS_OPENBSD 5
#define ITT_PLATFORM_WIN 1
#define ITT_PLATFORM_POSIX 2
#define ITT_PLATFORM_MAC 3
#define ITT_PLATFORM_FREEBSD 4
#define ITT_PLATFORM_OPENBSD 5
#ifndef ITT_OS
#define ITT_OS ITT_OS_LINUX
#endif
#ifndef ITT_PLATFORM
#define ITT_PLATFORM ITT_PLATFORM_POSIX
#endif
#define ITT_MAJOR 3
#define ITT_MINOR 0
#define ITTAPI
#define ITTAPI_CALL
#define LIBITTAPI
#define LIBITTAPI_CALL
#define ITT_JOIN_AUX(head, tail) head##tail
#define ITT_JOIN(head, tail) ITT_JOIN_AUX(head, tail)
#define SEATRACE_ITT_SYMBOL(name) ITT_JOIN(INTEL_ITTNOTIFY_PREFIX, name)
#define ITTNOTIFY_NAME(name) \
	SEATRACE_ITT_SYMBOL(ITT_JOIN(ITT_JOIN(name, INTEL_ITTNOTIFY_POSTFIX), _3_0))

#if defined(INTEL_NO_ITTNOTIFY_API) || defined(INTEL_NO_MACRO_BODY)

#define SEATRACE_ITT_DECLARE(result, name, parameters) result __itt_##name parameters;
#define SEATRACE_ITT_DECLARE_VALUE(result, name, parameters, arguments) \
	result __itt_##name parameters;
#define SEATRACE_ITT_PTR(name) 0
#define SEATRACE_ITT_GET(result, name, arguments) ((result)0)
#define SEATRACE_ITT_DO(wanted, name, arguments) ((void)0)
#define SEATRACE_ITT_DO_IN(domain, wanted, name, arguments) ((void)0)

#else

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Leads to a word that is 0 if there is no collector, or seatrace's while nobody records. Every
 * object carries a weak copy, so it also links with Intel's library, which leaves it alone.
 */
#define SEATRACE_ITT_LISTENERS SEATRACE_ITT_SYMBOL(seatrace_listeners)
static const uint64_t __itt_always_heard = 1;
extern const volatile uint64_t *SEATRACE_ITT_LISTENERS __attribute__((weak, visibility("hidden")));
const volatile uint64_t *SEATRACE_ITT_LISTENERS = &__itt_always_heard; /* NOLINT */

#ifdef __cplusplus
}
#endif

#define SEATRACE_ITT_HEARD                                                                  \
	__builtin_expect(                                                                   \
		__atomic_load_n(__atomic_load_n(&SEATRACE_ITT_LISTENERS, __ATOMIC_RELAXED), \
				__ATOMIC_RELAXED) != 0,                                     \
		0)

#define SEATRACE_ITT_TYPE(name) ITT_JOIN(ITTNOTIFY_NAME(name), _t)
#define SEATRACE_ITT_PTR(name) ITTNOTIFY_NAME(name)
/* Another thread's first call can empty a slot, so the value that is tested is the one called. */
#define SEATRACE_ITT_READ(name) __atomic_load_n(&ITTNOTIFY_NAME(name), __ATOMIC_ACQUIRE)

#define SEATRACE_ITT_DECLARE(result, name, parameters)       \
	result __itt_##name parameters;                      \
	typedef result(*SEATRACE_ITT_TYPE(name)) parameters; \
	extern SEATRACE_ITT_TYPE(name) ITTNOTIFY_NAME(name);

/* These may initialise a global in C++, where no statement expression is allowed. */
#define SEATRACE_ITT_DECLARE_VALUE(result, name, parameters, arguments)       \
	SEATRACE_ITT_DECLARE(result, name, parameters)                        \
	static __inline__ result __itt_call_##name parameters                 \
	{                                                                     \
		SEATRACE_ITT_TYPE(name) __itt_call = SEATRACE_ITT_READ(name); \
		return __itt_call ? __itt_call arguments : (result)0;         \
	}

#define SEATRACE_ITT_GET(result, name, arguments) \
	(SEATRACE_ITT_READ(name) ? __itt_call_##name arguments : (result)0)

#define SEATRACE_ITT_DO(wanted, name, arguments)                                      \
	__extension__({                                                               \
		if (wanted) {                                                         \
			SEATRACE_ITT_TYPE(name) __itt_call = SEATRACE_ITT_READ(name); \
			if (__itt_call)                                               \
				__itt_call arguments;                                 \
		}                                                                     \
		(void)0;                                                              \
	})

#define SEATRACE_ITT_DO_IN(domain, wanted, name, arguments)                            \
	__extension__({                                                                \
		if (wanted) {                                                          \
			const __itt_domain *__itt_in = (domain);                       \
			SEATRACE_ITT_DO(__itt_in && __itt_in->flags, name, arguments); \
		}                                                                      \
		(void)0;                                                               \
	})

#endif
#endif
