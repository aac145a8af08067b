// SPDX-License-Identifier: BSD-3-Clause
/* LLVM's OpenMP runtime emits frames, and says what each is in the name of its domain. */
#include "timeline/events.h"

#define OPENMP_MARK "$omp$"

bool openmp__is_frame(const struct label *label)
{
	return strstr(label->domain, OPENMP_MARK);
}

/* FUNCTION$omp$KIND[:THREADS]@PATH:LINE[:COLUMN] becomes "FUNCTION KIND FILE:LINE". */
const char *openmp__name_frame(struct names *names, const char *domain)
{
	const char *mark = strstr(domain, OPENMP_MARK), *kind = mark + strlen(OPENMP_MARK);
	const char *place = strchr(kind, '@'), *file = place ? basename(place + 1) : "";
	size_t length = strcspn(file, ":");

	if (file[length])
		length += 1 + strcspn(file + length + 1, ":");
	return names__format(names, "%.*s %.*s%s%.*s", (int)(mark - domain), domain,
			     (int)strcspn(kind, ":@"), kind, length ? " " : "", (int)length, file);
}
