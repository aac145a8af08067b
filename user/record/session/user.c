// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/user.h"

#include <grp.h>
#include <pwd.h>

#include "util/log.h"
#include "util/units.h"

#define MAX_ID (UINT32_MAX - 1)

static struct user from_entry(const struct passwd *entry, uid_t uid, gid_t gid)
{
	return (struct user){ .is_other = uid != geteuid(),
			      .uid = uid,
			      .gid = gid,
			      .name = entry ? xstrdup(entry->pw_name) : NULL,
			      .home = entry ? xstrdup(entry->pw_dir) : NULL };
}

struct user user__caller(void)
{
	s64 uid, gid;

	if (geteuid() || !parse_integer(getenv("SUDO_UID") ?: "", 0, MAX_ID, &uid) ||
	    !parse_integer(getenv("SUDO_GID") ?: "", 0, MAX_ID, &gid))
		return (struct user){};
	return from_entry(getpwuid(uid), uid, gid);
}

int user__find(const char *name, struct user *user)
{
	const struct passwd *entry = getpwnam(name);
	s64 uid;

	if (entry) {
		*user = from_entry(entry, entry->pw_uid, entry->pw_gid);
	} else if (parse_integer(name, 0, MAX_ID, &uid)) {
		entry = getpwuid(uid);
		*user = from_entry(entry, uid, entry ? entry->pw_gid : uid);
	} else {
		return fail(ENOENT, "there is no user '%s'; give --user a login name or a number",
			    name);
	}
	return 0;
}

void user__deinit(struct user *user)
{
	free(user->name);
	free(user->home);
	*user = (struct user){};
}

int user__become(const struct user *user)
{
	if (!user->is_other)
		return 0;
	if ((user->name ? initgroups(user->name, user->gid) : setgroups(0, NULL)) ||
	    setgid(user->gid) || setuid(user->uid))
		return -errno;
	if (user->name && (setenv("HOME", user->home, 1) || setenv("USER", user->name, 1) ||
			   setenv("LOGNAME", user->name, 1)))
		return -errno;
	return 0;
}
