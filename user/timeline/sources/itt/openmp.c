// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/openmp.h"

#include "timeline/model/barriers.h"
#include "timeline/model/pairing.h"

#define OPENMP_MARK "$omp$"

/* A frame's own label, and that of the work which led up to it. */
enum wording {
	WITH_KIND,
	WITHOUT_KIND,
};

bool openmp__is_frame(const struct label *label)
{
	return strstr(label->domain, OPENMP_MARK);
}

/* Where in the program a frame is. */
struct site {
	const char *function, *place;
	int function_length, place_length;
};

/* The domain is FUNCTION$omp$KIND[:THREADS]@PATH:LINE[:COLUMN], and the place FILE:LINE. */
static struct site site_in(const char *domain)
{
	const char *mark = strstr(domain, OPENMP_MARK), *path = strchr(mark, '@');
	const char *file = path ? basename(path + 1) : "";
	size_t length = strcspn(file, ":");

	if (file[length])
		length += 1 + strcspn(file + length + 1, ":");
	return (struct site){ domain, file, (int)(mark - domain), (int)length };
}

static const char *name_site(struct model *model, const char *domain, struct site site,
			     enum wording wording)
{
	const char *kind = strstr(domain, OPENMP_MARK) + strlen(OPENMP_MARK);
	int kind_length = wording == WITH_KIND ? (int)strcspn(kind, ":@") : 0;

	return names__format(model, "%.*s%s%.*s%s%.*s", site.function_length, site.function,
			     wording == WITH_KIND ? " " : "", kind_length, kind,
			     site.place_length ? " " : "", site.place_length, site.place);
}

const char *openmp__name_frame(struct model *model, const char *domain)
{
	return name_site(model, domain, site_in(domain), WITH_KIND);
}

static bool has_symbol(const struct definition *code)
{
	return code && code->symbol && code->symbol != code->place;
}

static bool shares_function(struct model *model, const struct image *image,
			    const struct definition *code)
{
	if (!budget__may_search_for_program(&model->budget, image->definitions.count))
		return true;
	map_for_each(entry, &image->definitions)
		if (entry->value != code &&
		    ((struct definition *)entry->value)->symbol == code->symbol)
			return true;
	return false;
}

/*
 * The collector gives the call that led into the runtime. If that called a function of the program,
 * this one jumped there. An address changes with each build, so it is shown only where it must be.
 */
static struct site site_of_call(struct model *model, const struct image *image, u32 call,
				u32 callee)
{
	u32 id = has_symbol(map__get(&image->definitions, callee)) ? callee : call;
	const struct definition *code = map__get(&image->definitions, id);
	const char *function = image__name(model, image, id), *place = "";

	if (has_symbol(code) && code->place && shares_function(model, image, code))
		place = code->place;
	return (struct site){ function, place, (int)strlen(function), (int)strlen(place) };
}

static const struct label *label_of(struct model *model, const struct long_event *event,
				    enum wording wording)
{
	const char *domain = event->edge.label->domain;
	u64 identity[] = { (uintptr_t)domain, wording, event->name, 0 }, key;
	const struct label *label;
	struct site site;

	long_event__word(event, 1, &identity[3]);
	key = hash_bytes(identity, sizeof(identity));
	label = map__get(&event->image->stand_ins, key);
	if (label)
		return label;
	site = event->name ? site_of_call(model, event->image, event->name, identity[3])
			   : site_in(domain);
	label = names__label(model, domain, name_site(model, domain, site, wording));
	map__put(&event->image->stand_ins, key, (void *)label);
	return label;
}

void openmp__add_frame(struct model *model, struct long_event *event, s64 end)
{
	struct span_edge *edge = &event->edge;
	s64 first_arrival = barriers__release(
		model, edge->thread, label_of(model, event, WITHOUT_KIND), edge->time, end);

	/* The runtime's frame for a barrier also covers all the work that led up to it. */
	if (strstr(edge->label->domain, OPENMP_MARK "barrier@"))
		edge->time = first_arrival;
	edge->label = label_of(model, event, WITH_KIND);
	/* Any thread may submit a frame, but these come from the thread that led the team. */
	pairing__add_whole(model, edge, end, false);
}

/* ;PATH;FUNCTION;LINE;COLUMN;; becomes "FUNCTION FILE:LINE". */
const char *openmp__name_sync_object(struct model *model, const char *name)
{
	char path[256], function[256], line[11];
	int end = 0;

	if (sscanf(name, ";%255[^;];%255[^;];%10[0-9];%*[0-9];;%n", path, function, line, &end) !=
		    3 ||
	    !end || name[end])
		return name;
	return names__format(model, "%s %s:%s", function, basename(path), line);
}
