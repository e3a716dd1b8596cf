/* FUSE's requests, answered from the tree. */
#pragma once

#include "fs/mount/interrupts.h"
#include "fs/mount/ticker.h"
#include "fs/tree/tree.h"

/* The session's user data. */
struct server {
	struct tree *tree;
	struct interrupts interrupts;
	struct ticker *ticker;
	uid_t owner;
	gid_t group;
	uint64_t started_at; /* in nanoseconds since 1970 */
	bool is_shared;	     /* by allow_other */
};

extern const struct fuse_lowlevel_ops operations;
