// SPDX-License-Identifier: BSD-3-Clause
/* Ids, and the relations between them. */
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/times.h"

static void emit_id(bool is_created, const __itt_domain *domain, const __itt_clock_domain *clock,
		    u64 timestamp, const __itt_id *id)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_ID,
				      .detail = is_created,
				      .domain = domain__id(domain),
				      .time = own_time(clock, timestamp),
				      .id = id });
}

static void id_create_ex(const __itt_domain *domain, const __itt_clock_domain *clock, u64 timestamp,
			 __itt_id id)
{
	emit_id(true, domain, clock, timestamp, &id);
}

static void id_destroy_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
			  u64 timestamp, __itt_id id)
{
	emit_id(false, domain, clock, timestamp, &id);
}

static void id_create(const __itt_domain *domain, __itt_id id)
{
	emit_id(true, domain, NULL, 0, &id);
}

static void id_destroy(const __itt_domain *domain, __itt_id id)
{
	emit_id(false, domain, NULL, 0, &id);
}

static void relation_add_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
			    u64 timestamp, __itt_id head, unsigned int relation, __itt_id tail)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_RELATION,
				      .detail = relation < RELATIONS ? relation : RELATION_UNKNOWN,
				      .domain = domain__id(domain),
				      .time = own_time(clock, timestamp),
				      .id = &head,
				      .other = &tail });
}

static void relation_add(const __itt_domain *domain, __itt_id head, unsigned int relation,
			 __itt_id tail)
{
	relation_add_ex(domain, NULL, 0, head, relation, tail);
}

static void relation_add_to_current_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
				       u64 timestamp, unsigned int relation, __itt_id tail)
{
	relation_add_ex(domain, clock, timestamp, (__itt_id){}, relation, tail);
}

static void relation_add_to_current(const __itt_domain *domain, unsigned int relation,
				    __itt_id tail)
{
	relation_add_ex(domain, NULL, 0, (__itt_id){}, relation, tail);
}

const struct entry_point relation_entry_points[] = {
	ENTRY_POINT(id_create),
	ENTRY_POINT(id_create_ex),
	ENTRY_POINT(id_destroy),
	ENTRY_POINT(id_destroy_ex),
	ENTRY_POINT(relation_add),
	ENTRY_POINT(relation_add_ex),
	ENTRY_POINT(relation_add_to_current),
	ENTRY_POINT(relation_add_to_current_ex),
	{},
};
