/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The ITT API for C and C++. Link libittnotify.a. ittnotify/calls.h lists the calls. They are
 * macros, and do not evaluate their arguments when the call is skipped.
 *
 * Define one of these first to change what you get:
 *   INTEL_NO_ITTNOTIFY_API         calls compile to nothing, and no library is needed
 *   INTEL_NO_MACRO_BODY            prototypes in place of the macros, for writing a collector
 *   INTEL_ITTNOTIFY_API_PRIVATE    also marks, timed overlapped tasks and the error handler
 *   INTEL_ITTNOTIFY_ENABLE_LEGACY  also legacy/ittnotify.h
 */
#include "ittnotify/slots.h"

#ifdef INTEL_ITTNOTIFY_ENABLE_LEGACY
#include "legacy/ittnotify.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef _ITTNOTIFY_H_
#define _ITTNOTIFY_H_
#define SEATRACE_ITT_WANTS_PUBLIC

/* Loads the collector if no call has yet, and tells how that went. */
__itt_collection_state __itt_get_collection_state(void);
/* Frees the handles that were made before the load. Nothing may use them afterwards. */
void __itt_release_resources(void);
/* These do nothing: seatrace does not use Processor Trace. */
void __itt_mark_pt_region_begin(__itt_pt_region region);
void __itt_mark_pt_region_end(__itt_pt_region region);

#if defined(INTEL_NO_ITTNOTIFY_API) && !defined(INTEL_NO_MACRO_BODY)
#define __itt_get_collection_state() __itt_collection_collector_absent
#define __itt_release_resources() ((void)0)
#define __itt_mark_pt_region_begin(region) ((void)0)
#define __itt_mark_pt_region_end(region) ((void)0)
#endif
#endif

/* Guarded apart, so that a second inclusion can add it. */
#if defined(INTEL_ITTNOTIFY_API_PRIVATE) && !defined(_ITTNOTIFY_PRIVATE_)
#define _ITTNOTIFY_PRIVATE_
#define SEATRACE_ITT_WANTS_PRIVATE

/* Returns the handler before. Without one, the loader fails in silence. */
__itt_error_handler_t *__itt_set_error_handler(__itt_error_handler_t *handler);

#if defined(INTEL_NO_ITTNOTIFY_API) && !defined(INTEL_NO_MACRO_BODY)
#define __itt_set_error_handler(handler) ((__itt_error_handler_t *)0)
#endif
#endif

#include "ittnotify/calls.h"

#ifdef __cplusplus
}
#endif
