#include "fs/mount/clearance.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "resolver/base/str.h"

struct reader {
	fuse_req_t request;
	uid_t user;
	gid_t group;
	gid_t *more_groups; /* NULL until they are needed */
	int more_count;	    /* negative if they cannot be learnt */
};

/* One entry of an ACL, with the id of the file's own user or group filled in. */
struct grant {
	uint16_t tag;
	uint16_t rights;
	uint32_t id;
};
typedef VEC(struct grant) grant_vec;

/* A mode is an ACL of three entries. There are none if the file has an ACL that cannot be read. */
static grant_vec grants_of(int file, const struct stat *status, struct arena *arena)
{
	struct posix_acl_xattr_header *acl = arena_alloc(arena, XATTR_SIZE_MAX, 1);
	ssize_t size = getxattr(arena_printf(arena, "/proc/self/fd/%d", file),
				"system.posix_acl_access", acl, XATTR_SIZE_MAX);
	grant_vec grants = {0};

	if (size < 0 && (errno == ENODATA || errno == ENOTSUP)) {
		vec_push(arena, &grants, {ACL_USER_OBJ, status->st_mode >> 6 & 7, status->st_uid});
		vec_push(arena, &grants, {ACL_GROUP_OBJ, status->st_mode >> 3 & 7, status->st_gid});
		vec_push(arena, &grants, {ACL_OTHER, status->st_mode & 7, 0});
	}
	for (const struct posix_acl_xattr_entry *entry = (const void *)(acl + 1);
	     (const char *)(entry + 1) - (const char *)acl <= size; entry++) {
		struct grant grant = {le16toh(entry->e_tag), le16toh(entry->e_perm),
				      le32toh(entry->e_id)};

		if (grant.tag == ACL_USER_OBJ || grant.tag == ACL_GROUP_OBJ)
			grant.id = grant.tag == ACL_USER_OBJ ? status->st_uid : status->st_gid;
		/* With an ACL, the mode's group bits are its mask. */
		if (grant.tag != ACL_USER_OBJ && grant.tag != ACL_OTHER)
			grant.rights &= status->st_mode >> 3 & 7;
		if (grant.tag != ACL_MASK)
			vec_push(arena, &grants, grant);
	}
	return grants;
}

static bool knows_groups(struct reader *reader)
{
	if (!reader->more_groups) {
		reader->more_groups = xrealloc(NULL, NGROUPS_MAX, sizeof(gid_t));
		reader->more_count =
			fuse_req_getgroups(reader->request, NGROUPS_MAX, reader->more_groups);
	}
	return reader->more_count >= 0;
}

static bool is_in_group(const struct reader *reader, gid_t group)
{
	for (int i = 0; i < reader->more_count; i++) {
		if (reader->more_groups[i] == group)
			return true;
	}
	return reader->group == group;
}

/* The entries come in the order in which they count: users, groups, and then all others. */
static bool grants_allow(const grant_vec *grants, struct reader *reader, uint16_t right)
{
	bool is_barred_as_member = false;

	vec_each(grant, grants) {
		bool has_right = grant->rights & right;

		if (grant->tag == ACL_OTHER)
			return has_right && !is_barred_as_member;
		if (grant->tag == ACL_USER_OBJ || grant->tag == ACL_USER) {
			if (grant->id == reader->user)
				return has_right;
			continue;
		}
		bool may_be_member = !knows_groups(reader);

		if (has_right && is_in_group(reader, grant->id))
			return true;
		is_barred_as_member |=
			!has_right && (may_be_member || is_in_group(reader, grant->id));
	}
	return false;
}

/* For one folder on the way, or the file at its end. */
static enum clearance clear_step(int file, const struct stat *status, struct reader *reader)
{
	AUTO_ARENA struct arena arena = {0};
	grant_vec grants = grants_of(file, status, &arena);
	uint16_t right = S_ISDIR(status->st_mode) ? ACL_EXECUTE : ACL_READ;
	bool is_for_all = grants.count;

	vec_each(grant, &grants)
		is_for_all &= (grant->rights & right) != 0;
	if (is_for_all)
		return CLEARED_FOR_ALL;
	return grants_allow(&grants, reader, right) ? CLEARED_FOR_READER : NOT_CLEARED;
}

/* The path must still lead to the file that was read: its owner may have swapped a part since. */
static enum clearance clear_file(const struct used_file *used, struct reader *reader)
{
	AUTO_FREE char *path = xstrdup(used->path);
	char *rest = path + 1;
	enum clearance clearance = CLEARED_FOR_ALL;
	struct stat status = {0};
	int file = open("/", O_PATH | O_CLOEXEC);

	while (file >= 0 && !fstat(file, &status)) {
		enum clearance step = clear_step(file, &status, reader);

		clearance = MAX(clearance, step);
		if (!rest || clearance == NOT_CLEARED)
			break;
		int next = openat(file, strsep(&rest, "/"), O_PATH | O_NOFOLLOW | O_CLOEXEC);

		close(file);
		file = next;
	}
	if (file < 0)
		return NOT_CLEARED;
	close(file);
	return status.st_dev == used->device && status.st_ino == used->inode ? clearance
									     : NOT_CLEARED;
}

enum clearance clearance_of(fuse_req_t request, uid_t owner, const used_file_vec *files)
{
	const struct fuse_ctx *asker = fuse_req_ctx(request);
	struct reader reader = {.request = request, .user = asker->uid, .group = asker->gid};
	enum clearance clearance = CLEARED_FOR_ALL;

	vec_each(file, files) {
		enum clearance own = clear_file(file, &reader);

		clearance = MAX(clearance, own);
	}
	free(reader.more_groups);
	if (!reader.user || reader.user == owner)
		return MIN(clearance, CLEARED_FOR_READER);
	return clearance;
}
