// SPDX-License-Identifier: BSD-3-Clause
/* Readable names for the frames and sync objects of LLVM's OpenMP runtime. */
#include <stdio.h>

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

/* ;PATH;FUNCTION;LINE;COLUMN;; becomes "FUNCTION FILE:LINE". */
const char *openmp__name_sync_object(struct names *names, const char *name)
{
	char path[256], function[256], line[11];
	int end = 0;

	if (sscanf(name, ";%255[^;];%255[^;];%10[0-9];%*[0-9];;%n", path, function, line, &end) !=
		    3 ||
	    !end || name[end])
		return name;
	return names__format(names, "%s %s:%s", function, basename(path), line);
}
