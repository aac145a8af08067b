/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls of ITT's first versions. New code has no need of them. */
#ifndef _LEGACY_ITTNOTIFY_H_
#define _LEGACY_ITTNOTIFY_H_

#include "../ittnotify/slots.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SEATRACE_ITT_WANTS_LEGACY
#include "../ittnotify/calls.h"

#ifdef __cplusplus
}
#endif

#endif
