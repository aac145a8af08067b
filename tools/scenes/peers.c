// SPDX-License-Identifier: BSD-3-Clause
/* Sockets for the scenes, on this machine alone. */
#include <netdb.h>
#include <netinet/in.h>

#include "scene.h"

static struct addrinfo *resolve(const char *address, int port, int type)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = type }, *found;
	char service[16];

	snprintf(service, sizeof(service), "%d", port);
	require(!getaddrinfo(address, service, &hints, &found));
	return found;
}

int listen_at(const char *address, int type, int backlog)
{
	struct addrinfo *place = resolve(address, 0, type);
	int fd = socket(place->ai_family, type, 0);

	require(!bind(fd, place->ai_addr, place->ai_addrlen));
	require(type == SOCK_DGRAM || !listen(fd, backlog));
	require(!getsockname(fd, place->ai_addr, &place->ai_addrlen));
	/* The port lies at the same offset in both families. */
	stage->port = ntohs(((struct sockaddr_in *)place->ai_addr)->sin_port);
	freeaddrinfo(place);
	return fd;
}

int connect_to(const char *address, int type)
{
	struct addrinfo *place = resolve(address, stage->port, type);
	int fd = socket(place->ai_family, type, 0);

	require(!connect(fd, place->ai_addr, place->ai_addrlen));
	freeaddrinfo(place);
	return fd;
}

struct channel open_tcp(const char *address)
{
	int listener = listen_at(address, SOCK_STREAM, 1);
	struct channel channel = { .near = connect_to(address, SOCK_STREAM) };

	channel.far = accept(listener, NULL, NULL);
	close(listener);
	return channel;
}

struct channel open_unix(int type)
{
	int fds[2];

	require(!socketpair(AF_UNIX, type, 0, fds));
	return (struct channel){ fds[0], fds[1] };
}

char *port_pattern(void)
{
	return text(":%d(?![0-9])", stage->port);
}

void send_byte(int fd, int byte)
{
	require(write(fd, &(char){ (char)byte }, 1) == 1);
}

/* A peer ends when the scene hangs up. */
int receive_byte(int fd)
{
	unsigned char byte;

	if (read(fd, &byte, 1) != 1)
		_exit(0);
	return byte;
}

void ask(int fd, int is_slow)
{
	compute_us(500);
	send_byte(fd, is_slow);
	receive_byte(fd);
}

void answer(int fd, const char *task)
{
	for (;;) {
		step(task, receive_byte(fd));
		send_byte(fd, 0);
	}
}
