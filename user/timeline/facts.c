// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/facts.h"

#include "timeline/model/names.h"
#include "util/units.h"

void facts__init(struct model *model)
{
	struct host *host = &model->summary.host;

	host->name = host->kernel = host->machine = host->features = host->recorder =
		names__empty(model);
	host->command = host->sched = host->trigger = host->trigger_task.name = names__empty(model);
}

static void read_merged_host(struct model *model, const char *text)
{
	struct trace_summary *summary = &model->summary;
	struct merged_host host;
	char *rest;

	host.first_cpu = strtoul(text, &rest, 10);
	host.cpus = strtoul(rest, &rest, 10);
	host.name = names__text(model, rest + (*rest == ' '), NAME_MAX_LENGTH);
	if (summary->host_count < MAX_HOSTS)
		summary->hosts[summary->host_count++] = host;
}

static void read_trigger_task(struct model *model, const char *text)
{
	struct trigger_task *task = &model->summary.host.trigger_task;
	char *rest;

	task->tid = strtoul(text, &rest, 10);
	task->start = time_from_wire(strtoull(rest, &rest, 10));
	task->name = names__text(model, rest + (*rest == ' '), NAME_MAX_LENGTH);
}

static void read_fact(struct model *model, const char *fact)
{
	struct host *host = &model->summary.host;
	const struct {
		const char *key, **value;
	} facts[] = {
		{ "name=", &host->name },	  { "kernel=", &host->kernel },
		{ "machine=", &host->machine },	  { "recorder=", &host->recorder },
		{ "command=", &host->command },	  { "sched=", &host->sched },
		{ "features=", &host->features }, { "trigger=", &host->trigger },
	};
	s64 cpus, hz;

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (!strncmp(fact, facts[i].key, strlen(facts[i].key)))
			*facts[i].value =
				names__text(model, fact + strlen(facts[i].key), NAME_MAX_LENGTH);
	if (!strncmp(fact, "cpus=", 5) && parse_integer(fact + 5, 0, CHUNK_MAX_CPUS, &cpus))
		host->cpus = cpus;
	if (!strncmp(fact, "sample_hz=", 10) && parse_integer(fact + 10, 0, NS_PER_S, &hz))
		host->sample_hz = hz;
	if (!strncmp(fact, "trigger_task=", 13))
		read_trigger_task(model, fact + 13);
	if (!strncmp(fact, "host=", 5))
		read_merged_host(model, fact + 5);
	if (!strncmp(fact, "merged=", 7))
		host->is_merged = true;
}

void facts__read(struct model *model, const struct chunk *chunk)
{
	const char *at = chunk->payload, *end = at + chunk->header.stored_size, *nul;

	for (; (nul = memchr(at, '\0', end - at)); at = nul + 1)
		read_fact(model, at);
}

void facts__keep(const struct trace_summary *summary)
{
	const struct host *host = &summary->host;
	const char *names[] = { host->name,	host->kernel,  host->machine,
				host->recorder, host->command, host->sched,
				host->features, host->trigger, host->trigger_task.name };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		timeline__keep_name(names[i]);
	for (u32 i = 0; i < summary->host_count; i++)
		timeline__keep_name(summary->hosts[i].name);
}
