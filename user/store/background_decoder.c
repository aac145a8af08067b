// SPDX-License-Identifier: BSD-3-Clause
#include "store/background_decoder.h"

#include <pthread.h>
#include <semaphore.h>

struct background_decoder {
	pthread_t thread;
	sem_t started, finished;
	struct decoder *decoder;
	const struct chunk *chunk; /* NULL ends the thread */
	u64 *words;
	struct record_cursor *cursor;
	bool is_decoded;
};

static void *work(void *context)
{
	struct background_decoder *background = context;

	while (!TEMP_FAILURE_RETRY(sem_wait(&background->started)) && background->chunk) {
		background->is_decoded = decoder__decode(background->decoder, background->chunk,
							 background->words, background->cursor);
		sem_post(&background->finished);
	}
	return NULL;
}

struct background_decoder *background_decoder__new(void)
{
	struct background_decoder *background = xcalloc(1, sizeof(*background));

	sem_init(&background->started, 0, 0);
	sem_init(&background->finished, 0, 0);
	if (pthread_create(&background->thread, NULL, work, background)) {
		free(background);
		return NULL;
	}
	background->decoder = decoder__new();
	return background;
}

void background_decoder__free(struct background_decoder *background)
{
	if (!background)
		return;
	background_decoder__start(background, NULL, NULL, NULL);
	pthread_join(background->thread, NULL);
	decoder__free(background->decoder);
	free(background);
}

void background_decoder__start(struct background_decoder *background, const struct chunk *chunk,
			       u64 *words, struct record_cursor *cursor)
{
	background->chunk = chunk;
	background->words = words;
	background->cursor = cursor;
	sem_post(&background->started);
}

bool background_decoder__finish(struct background_decoder *background)
{
	TEMP_FAILURE_RETRY(sem_wait(&background->finished));
	return background->is_decoded;
}
