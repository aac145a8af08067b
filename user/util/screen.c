// SPDX-License-Identifier: BSD-3-Clause
#include "util/screen.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>

#include "util/file.h"
#include "util/output.h"

/* The alternate screen, no cursor and no wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

static struct {
	int keys_fd;
	int stderr_fd; /* the real one, while messages are held */
	struct termios saved;
	struct screen_size size;
	bool is_guarded;
	volatile sig_atomic_t is_taken;
	volatile sig_atomic_t was_continued;
} screen = { .keys_fd = -1, .stderr_fd = -1 };

bool screen__is_possible(void)
{
	return isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

void screen__claim_keys(void)
{
	int null = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;

	if (null < 0)
		return;
	screen.keys_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(null, STDIN_FILENO);
	close(null);
}

static void hold_messages(void)
{
	int held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;

	if (held < 0)
		return;
	screen.stderr_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (screen.stderr_fd >= 0)
		dup2(held, STDERR_FILENO);
	close(held);
}

static void release_messages(void)
{
	char text[4096];
	ssize_t size;

	if (screen.stderr_fd < 0)
		return;
	for (off_t at = 0; (size = pread(STDERR_FILENO, text, sizeof(text), at)) > 0; at += size)
		write_fully(screen.stderr_fd, text, size);
	dup2(screen.stderr_fd, STDERR_FILENO);
	close_fd(&screen.stderr_fd);
}

/* Safe in a signal handler. */
void screen__close(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (screen.is_taken) {
		screen.is_taken = false;
		write_fully(STDOUT_FILENO, LEAVE, strlen(LEAVE));
		tcsetattr(STDOUT_FILENO, TCSANOW, &screen.saved);
		release_messages();
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Lets the signal do what it would have done. Only a stop comes back from that. */
static void close_and_obey(int number)
{
	struct sigaction ours;
	int saved_errno = errno;

	screen__close();
	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &ours);
	raise(number);
	sigaction(number, &ours, NULL);
	errno = saved_errno;
}

static void note_continuation(int number)
{
	screen.was_continued = true;
}

static void guard(void)
{
	struct sigaction action = { .sa_handler = close_and_obey,
				    .sa_flags = SA_RESTART | SA_NODEFER },
			 before;

	screen.is_guarded = true;
	atexit(screen__close);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (number != SIGCHLD && number != SIGWINCH && number != SIGURG &&
		    !sigaction(number, NULL, &before) && before.sa_handler == SIG_DFL)
			sigaction(number, &action, NULL);
	action.sa_handler = note_continuation;
	sigaction(SIGCONT, &action, NULL);
}

static bool is_in_foreground(void)
{
	pid_t group = tcgetpgrp(STDOUT_FILENO);

	return group < 0 || group == getpgrp();
}

static void take(void)
{
	struct termios keys;
	sigset_t all, before;

	if (!screen.is_guarded)
		guard();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (!screen.is_taken && !tcgetattr(STDOUT_FILENO, &screen.saved)) {
		screen.is_taken = true;
		hold_messages();
	}
	if (screen.is_taken) {
		keys = screen.saved;
		keys.c_lflag &= ~(ICANON | ECHO);
		keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
		tcsetattr(STDOUT_FILENO, TCSANOW, &keys);
		write_fully(STDOUT_FILENO, ENTER, strlen(ENTER));
	}
	screen.was_continued = false;
	sigprocmask(SIG_SETMASK, &before, NULL);
}

bool screen__poll(void)
{
	/* SIGSTOP gives no warning, and a shell changes the terminal meanwhile. */
	bool is_new = !screen.is_taken || screen.was_continued;
	struct screen_size before = screen.size;
	struct winsize size = {};

	if (!is_in_foreground())
		return false;
	if (is_new)
		take();
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	screen.size = (struct screen_size){ size.ws_row ?: 24, size.ws_col ?: 80 };
	return is_new || before.rows != screen.size.rows || before.columns != screen.size.columns;
}

struct screen_size screen__size(void)
{
	return screen.size;
}

static char read_byte(void)
{
	struct pollfd keys = { .fd = screen.keys_fd, .events = POLLIN };
	char byte = 0;

	if (poll(&keys, 1, 0) <= 0 || read(keys.fd, &byte, 1) != 1)
		return 0;
	return byte;
}

char screen__read_key(void)
{
	char key;

	if (!screen.is_taken || !is_in_foreground())
		return 0;
	while ((key = read_byte()) == '\033') {
		key = read_byte();
		if (key == '[' || key == 'O')
			while ((key = read_byte()) && key < '@')
				continue;
	}
	return key;
}

/* The bytes of the character or the colour sequence at `text`. */
static size_t unit_size(const char *text, const char *end)
{
	const char *last = *text == '\033' ? memchr(text, 'm', end - text) : NULL;
	size_t size = 1;

	if (last)
		return last + 1 - text;
	while (size < 4 && text + size < end && (text[size] & 0xc0) == 0x80)
		size++;
	return size;
}

static void cut_to_fit(struct output *out, const char *text, const char *end)
{
	size_t row = 0, column = 0;

	output__text(out, HOME ERASE_LINE);
	for (size_t size; text < end; text += size) {
		char character[5] = {};

		size = unit_size(text, end);
		if (*text == '\n') {
			if (++row == screen.size.rows)
				return;
			column = 0;
			output__text(out, "\r\n" ERASE_LINE);
			continue;
		}
		if (*text != '\033')
			column += text_width(memcpy(character, text, size));
		if (*text == '\033' || column <= screen.size.columns)
			output__write(out, text, size);
	}
	output__text(out, ERASE_BELOW);
}

void screen__draw(const char *text, size_t size)
{
	struct output out;

	output__open_memory(&out);
	cut_to_fit(&out, text, text + size);
	if (screen.is_taken && is_in_foreground())
		write_fully(STDOUT_FILENO, out.buffer, out.next - out.buffer);
	output__discard(&out);
}
