/* SPDX-License-Identifier: BSD-3-Clause */
/* The name under which the oldest programs include the legacy calls. */
#include "legacy/ittnotify.h"
