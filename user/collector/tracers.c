// SPDX-License-Identifier: BSD-3-Clause
#include "collector/tracers.h"

#include <string.h>

#include "collector/emit.h"
#include "collector/handles.h"
#include "collector/put.h"
#include "collector/systrace.h"

/* A deeper task shares the bit, and so the fate, of the one at this level. */
#define LEVELS 64

/* An end is told only to those who were told of the begin. The masks have a bit for each level. */
static __thread struct {
	u64 hidden;  /* by a pause */
	u64 written; /* to trace_marker */
	u32 depth;
} tasks __attribute__((tls_model("initial-exec")));

static const char *domain_text(const __itt_domain *domain)
{
	return domain && domain->nameA ? domain->nameA : "";
}

static const char *string_text(const __itt_string_handle *string)
{
	return string && string->strA ? string->strA : "";
}

static bool is_heard(void)
{
	return !gate__is_paused() && !self.is_ignored;
}

static u64 level_bit(u32 level)
{
	return 1ULL << (level < LEVELS ? level : LEVELS - 1);
}

void tracers__begin_task(const __itt_domain *domain, const __itt_string_handle *name,
			 const void *function)
{
	char address[HEX_DIGITS + 3] = "0x";
	const char *text = function ? address : string_text(name);
	u32 level = tasks.depth++;
	u64 bit = level_bit(level);

	/* From here on a signal handler's tasks use other bits. */
	in_program_order();
	if (level < LEVELS) {
		tasks.hidden = is_heard() ? tasks.hidden & ~bit : tasks.hidden | bit;
		tasks.written &= ~bit;
	}
	if (tasks.hidden & bit)
		return;
	if (function)
		put_hex(address + 2, (uintptr_t)function);
	gate__show_task_begin(domain_text(domain), text);
	if (gate.marker_sink && (level < LEVELS || tasks.written & bit) &&
	    systrace__begin_task(domain_text(domain), text))
		tasks.written |= bit;
}

void tracers__end_task(const __itt_domain *domain)
{
	u32 depth = tasks.depth;
	u64 bit = depth ? level_bit(depth - 1) : 0;

	if (tasks.written & bit)
		systrace__end_task();
	/* With no depth, the task began before the probes were attached. */
	if (depth ? !(tasks.hidden & bit) : is_heard())
		gate__show_task_end(domain_text(domain));
	in_program_order();
	tasks.depth = depth ? depth - 1 : 0;
}

static struct span_key key_of(enum span_kind kind, const __itt_domain *domain, const __itt_id *id)
{
	return (struct span_key){ (u64)kind << 32 | domain__id(domain),
				  { id->d1, id->d2, id->d3 } };
}

void tracers__begin_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id,
			 const __itt_string_handle *name)
{
	struct span_key key = key_of(kind, domain, id);

	if (gate.marker_sink && is_heard() && !domain__is_off(domain))
		systrace__begin_span(&key, domain_text(domain), string_text(name));
}

void tracers__end_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id)
{
	struct span_key key = key_of(kind, domain, id);

	if (gate.marker_sink)
		systrace__end_span(&key);
}

void tracers__marker(const __itt_domain *domain, const __itt_string_handle *name)
{
	if (!is_heard() || domain__is_off(domain))
		return;
	gate__show_marker(domain_text(domain), string_text(name));
	if (gate.marker_sink)
		systrace__marker(domain_text(domain), string_text(name));
}

static bool round_real(double real, s64 *integer)
{
	if (!__builtin_isfinite(real))
		return false;
	if (real <= -0x1p63 || real >= 0x1p63) {
		*integer = real < 0 ? -__INT64_MAX__ : __INT64_MAX__;
		return true;
	}
	*integer = (s64)real;
	real -= (double)*integer;
	*integer += (real >= 0.5) - (real <= -0.5);
	return true;
}

/* Neither BPF nor the readers of ftrace take anything but a signed 64-bit integer. */
static bool to_integer(enum value_type type, const void *value, s64 *integer)
{
	union {
		u64 as_unsigned;
		s64 as_s64;
		s32 as_s32;
		s16 as_s16;
		float as_float;
		double as_double;
	} number = {};

	memcpy(&number, value, value_type_size(type));
	if (type == VALUE_FLOAT || type == VALUE_DOUBLE)
		return round_real(type == VALUE_FLOAT ? number.as_float : number.as_double,
				  integer);
	if (type == VALUE_S32 || type == VALUE_S16)
		*integer = type == VALUE_S32 ? number.as_s32 : number.as_s16;
	else if (type == VALUE_U64 && number.as_unsigned > __INT64_MAX__)
		*integer = __INT64_MAX__;
	else
		*integer = number.as_s64;
	return true;
}

void tracers__counter(const __itt_domain *domain, const char *name, enum value_type type,
		      const void *value)
{
	s64 integer;

	if (!is_heard() || !to_integer(type, value, &integer))
		return;
	gate__show_counter(domain_text(domain), name, integer);
	if (gate.marker_sink)
		systrace__counter(domain_text(domain), name, integer);
}
