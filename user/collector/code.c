// SPDX-License-Identifier: BSD-3-Clause
#include "collector/code.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "collector/emit.h"
#include "collector/keys.h"
#include "collector/put.h"

/* This may run on a small stack, so a longer path is cut, and then names nothing. */
#define MAX_PLACE_LENGTH 768
#define MAX_BUILD_ID_BYTES 32
#define MAX_FRAMES 64
#define MAX_RUNTIME_FRAMES 12

struct code {
	u32 id;
	bool is_placed;
};

struct loaded_file {
	const ElfW(Ehdr) * header;
	const struct link_map *map;
};

static bool find_file(const void *address, struct loaded_file *file)
{
#if __GLIBC_PREREQ(2, 35)
	/* Unlike dladdr, this does not wait for a dlopen in another thread. */
	struct dl_find_object found;

	if (_dl_find_object((void *)address, &found))
		return false;
	*file = (struct loaded_file){ found.dlfo_map_start, found.dlfo_link_map };
#else
	Dl_info found;

	if (!dladdr1(address, &found, (void **)&file->map, RTLD_DL_LINKMAP))
		return false;
	file->header = found.dli_fbase;
#endif
	return true;
}

static char *put_note_if_build_id(char *to, const ElfW(Nhdr) * note)
{
	const u8 *id = (const u8 *)(note + 1) + sizeof("GNU");

	if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof("GNU") ||
	    note->n_descsz > MAX_BUILD_ID_BYTES || memcmp(note + 1, "GNU", sizeof("GNU")) != 0)
		return to;
	for (u32 i = 0; i < note->n_descsz; i++) {
		char digits[HEX_DIGITS];

		to = mempcpy(to, put_hex(digits, id[i]) - 2, 2);
	}
	return to;
}

static char *put_build_id(char *to, const struct loaded_file *file)
{
	const ElfW(Ehdr) *header = file->header;
	const ElfW(Phdr) * segments;
	char *end = to;

	/* The headers are mapped at the file's start, unless it was linked in an unusual way. */
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(*segments) > (size_t)getpagesize())
		return to;
	segments = (const void *)((const char *)header + header->e_phoff);
	for (int i = 0; i < header->e_phnum && end == to; i++) {
		u64 at = file->map->l_addr + segments[i].p_vaddr, stop = at + segments[i].p_memsz;

		while (segments[i].p_type == PT_NOTE && segments[i].p_align <= 4 && end == to &&
		       at + sizeof(ElfW(Nhdr)) <= stop) {
			const ElfW(Nhdr) *note = (const void *)(uintptr_t)at;

			at += sizeof(*note) + (note->n_namesz + 3ULL) / 4 * 4 +
			      (note->n_descsz + 3ULL) / 4 * 4;
			end = at <= stop ? put_note_if_build_id(to, note) : to;
		}
	}
	return end;
}

static char *put_path(char *to, const char *end, const char *name)
{
	ssize_t length;

	if (!*name) {
		length = readlink("/proc/self/exe", to, end - to);
		return to + (length > 0 ? length : 0);
	}
	if (*name != '/' && getcwd(to, end - to))
		to = put_text(to + strlen(to), end, "/");
	return put_text(to, end, name);
}

static __attribute__((noinline)) void define_place(u32 id, const void *address)
{
	char text[MAX_PLACE_LENGTH], *at;
	int saved_errno = errno;
	struct loaded_file file;

	if (find_file(address, &file)) {
		at = put_build_id(text, &file);
		*at++ = ' ';
		at = put_hex(at, (uintptr_t)address - file.map->l_addr);
		*at++ = ' ';
		at = put_path(at, text + sizeof(text), file.map->l_name);
		intern_id(&(struct name_key){ NAME_CODE_PLACE, id, 0, text, at - text,
					      at == text + sizeof(text) });
	}
	errno = saved_errno;
}

static void init_code(void *handle, const struct name_entry *entry)
{
	((struct code *)handle)->id = entry->id;
}

u32 code__id(const void *address)
{
	static const struct handle_type type = { sizeof(struct code), init_code };
	struct name_key key = address_key(NAME_CODE, (uintptr_t)address);
	struct code *code = names__intern(&key, &type);

	if (!code)
		return NAME_ID_OVERFLOW;
	if (!__atomic_load_n(&code->is_placed, __ATOMIC_RELAXED) && !self.is_naming) {
		define_place(code->id, address);
		__atomic_store_n(&code->is_placed, true, __ATOMIC_RELAXED);
	}
	return code->id;
}

u64 code__file_stamp(const void *address)
{
	struct loaded_file file;
	u64 stamp;

	if (!find_file(address, &file))
		return 0;
	stamp = (uintptr_t)file.header;
	for (const char *at = file.map->l_name; *at; at++)
		stamp = stamp * 0x100000001b3 + (u8)*at;
	return stamp;
}

void code__emit_stack(void)
{
	struct loaded_file ours, theirs;
	void *frames[MAX_FRAMES + 1];
	int saved_errno = errno;
	int count = backtrace(frames, MAX_FRAMES + 1), first = 0;
	bool is_cut = count > MAX_FRAMES;
	u32 ids[MAX_FRAMES];

	errno = saved_errno;
	count -= is_cut;
	while (first < count && find_file(code__emit_stack, &ours) &&
	       find_file(frames[first], &theirs) && theirs.map == ours.map)
		first++;
	/* A return address can be just past the end of the function that made the call. */
	for (int i = first; i < count; i++)
		ids[i - first] = code__id((const char *)frames[i] - 1);
	if (first < count)
		emit(&(struct event){ .op = OP_STACK,
				      .payload = ids,
				      .size = (count - first) * sizeof(u32),
				      .is_cut = is_cut });
}

/* The target of a direct call, if that lies in the same file. */
static const void *callee_of(const u8 *return_address, const struct loaded_file *file)
{
	const u8 *callee = NULL;
	struct loaded_file other;
	s32 word;

	memcpy(&word, return_address - sizeof(word), sizeof(word));
#if defined(__x86_64__) || defined(__i386__)
	if (return_address[-5] == 0xe8)
		callee = return_address + word;
#elif defined(__aarch64__)
	if ((u32)word >> 26 == 0x25) /* BL */
		callee = return_address - 4 + ((s32)((u32)word << 6) >> 4);
#endif
	return callee && find_file(callee, &other) && other.map == file->map ? callee : NULL;
}

struct call_site code__find_call_into(const void *inside, const char *library)
{
	struct loaded_file runtime, file;
	void *frames[MAX_RUNTIME_FRAMES];
	int saved_errno = errno, count, at = 0;
	const void *callee;

	/* Were it linked into the program, the first call from outside would be libc's of main. */
	if (!find_file(inside, &runtime) || !strstr(basename(runtime.map->l_name), library))
		return (struct call_site){};
	count = backtrace(frames, MAX_RUNTIME_FRAMES);
	errno = saved_errno;
	while (at < count && frames[at] != inside)
		at++;
	for (; at < count && find_file(frames[at], &file); at++) {
		if (file.map == runtime.map)
			continue;
		callee = callee_of(frames[at], &file);
		return (struct call_site){ code__id((const char *)frames[at] - 1),
					   callee ? code__id(callee) : 0 };
	}
	return (struct call_site){};
}

void code__prepare_stacks(void)
{
	void *frame;

	if (gate__detours() & DETOUR_STACKS)
		backtrace(&frame, 1);
}
