// SPDX-License-Identifier: BSD-3-Clause
/* USDT probes of the provider `shop`, with semaphores. Each word on standard input is a scene. */
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier)
#define SDT_USE_VARIADIC
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEMAPHORE(name) \
	volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
#define FIRE(name, ...)                                         \
	do {                                                    \
		if (shop_##name##_semaphore)                    \
			STAP_PROBEV(shop, name, ##__VA_ARGS__); \
	} while (0)

SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(order__failed);
SEMAPHORE(pay__start);
SEMAPHORE(pay__done);
SEMAPHORE(status);
SEMAPHORE(open);
SEMAPHORE(close);
SEMAPHORE(numbers);

int deliver(const char *street, int floor, char is_urgent, const char *note, size_t length,
	    long cents);

int deliver(const char *street, int floor, char is_urgent, const char *note, size_t length,
	    long cents)
{
	FIRE(pay__start);
	FIRE(pay__done);
	return floor + 1;
}

/* Through a pointer, so that the compiler passes every argument. */
static __typeof__(deliver) *volatile call_deliver = deliver;

static void order(const char *item, int count)
{
	FIRE(order__start, item, count);
	call_deliver("High Street", -1, 1, "ring twice", 4, -5000000000);
	FIRE(order__done, count * 2);
}

static void orders(void)
{
	for (int i = 0; i < 100; i++)
		order("tea", -i);
}

static void failure(void)
{
	FIRE(order__start, "cake", 1);
	FIRE(pay__start);
	FIRE(order__failed);
	FIRE(order__failed);
	FIRE(order__done, 0);
}

static void numbers(void)
{
	volatile int8_t small = -3;
	volatile uint64_t large = UINT64_MAX;

	FIRE(numbers, small, large, 7);
}

/* In a page that this process has never touched. */
static const char *untouched(void)
{
	int fd = open("cold", O_RDWR | O_CREAT, 0600);

	return write(fd, "cold", 5) == 5 ? mmap(NULL, 5, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
}

static void texts(void)
{
	static char text[5001];

	order(untouched(), 0);
	order(NULL, 1);
	order("", 2);
	order((const char *)8, 3);
	order(memset(text, 'x', 1023), 4);
	order(memset(text, 'x', 5000), 5);
}

static void status(const char *text)
{
	FIRE(status, text);
}

static void session(void)
{
	status("alone");
	status(NULL);
	status("first");
	FIRE(open);
	status("first");
	status("second");
	status(NULL);
	status(NULL);
	status("last");
	FIRE(close);
	status(NULL);
}

static void child(void)
{
	if (!fork()) {
		orders();
		_exit(0);
	}
	wait(NULL);
}

static void flood(void)
{
	for (int i = 0; i < 20; i++)
		orders();
}

static void semaphore(void)
{
	printf("%d ", shop_order__start_semaphore + shop_pay__start_semaphore);
}

int main(void)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(orders),  SCENE(failure), SCENE(numbers), SCENE(texts),
		       SCENE(session), SCENE(child),   SCENE(flood),   SCENE(semaphore) };
	char word[32];

	while (scanf("%31s", word) == 1) {
		for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
			if (!strcmp(word, scenes[i].name))
				scenes[i].play();
		puts("done");
		fflush(stdout);
	}
	return 0;
}
