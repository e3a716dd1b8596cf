/* FUSE's requests, answered from the tree. */
#pragma once

#include "fs/mount/watcher.h"
#include "fs/tree/tree.h"

/* The session's user data. */
struct server {
	struct tree *tree;
	struct watcher *watcher;
	uid_t owner;
	gid_t group;
};

extern const struct fuse_lowlevel_ops operations;
