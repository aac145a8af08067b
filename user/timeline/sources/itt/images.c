// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/images.h"

#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/threads.h"

void images__deinit(struct images *images)
{
	map_for_each(entry, &images->by_number)
		image__free(entry->value);
	map__free(&images->by_number);
}

struct image *images__find(const struct images *images, u32 pid, u32 number)
{
	return map__get(&images->by_number, (u64)pid << 32 | number);
}

struct image *images__get(struct model *model, struct images *images, u32 pid, u32 number)
{
	size_t before = images->by_number.count;
	struct image *image =
		map__get_or_make(&images->by_number, (u64)pid << 32 | number, sizeof(*image));

	model->budget.thread_bytes += (images->by_number.count - before) * sizeof(*image);
	return image;
}

const struct label *images__look_up_label(struct model *model, struct label_cache_slot *slot,
					  const struct image *image, u64 ids)
{
	u64 unnamed = model->summary.anomalies[ANOMALY_UNNAMED];
	const struct label *label = names__label(model, image__domain(model, image, ids >> 32),
						 image__name(model, image, (u32)ids));

	/* A name that is missing may still arrive. */
	if (unnamed == model->summary.anomalies[ANOMALY_UNNAMED])
		*slot = (struct label_cache_slot){ image, ids, label };
	return label;
}

/* Names are fed ahead of the events that are played, and so before their process is born. */
static bool is_gone(const struct model *model, u32 pid, const struct image *image)
{
	const struct process_node *process = threads__by_pid(model, pid);
	s64 silence = model->now - image->last_used;

	if (image->is_kept || silence <= LINGER_TIME)
		return false;
	if (!process)
		return silence > SILENCE_TIME;
	return !process->is_kept || image->last_used < process->image_since;
}

static bool sweep_image(void *context, const struct map_entry *entry)
{
	struct image *image = entry->value;
	struct model *model = context;

	if (is_gone(model, entry->key >> 32, image)) {
		for (int account = 0; account < ACCOUNTS; account++)
			budget__set_charge(&model->budget, &image->charges, account, 0);
		image__free(image);
		return false;
	}
	image->is_kept = false;
	image->made_bytes = 0;
	image__charge_events(model, image, model->budget.name_bytes);
	image__keep(image);
	return true;
}

void images__sweep(struct model *model, struct images *images)
{
	map__filter(&images->by_number, sweep_image, model);
	memset(images->cache, 0, sizeof(images->cache));
}
