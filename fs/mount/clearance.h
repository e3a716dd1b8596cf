/*
 * Whether the one who asks could have read the source files behind an answer without us. The daemon
 * need not be root, and so cannot try it as that user: it goes by modes and ACLs, as Linux does.
 */
#pragma once

#include "fs/mount/fuse.h"
#include "resolver/base/provenance.h"

/* From the most to the least that a reader may have. */
enum clearance {
	CLEARED_FOR_ALL,
	CLEARED_FOR_READER,
	NOT_CLEARED,
};

/* `owner` is who has mounted the tree, and so has read those files. */
enum clearance clearance_of(fuse_req_t request, uid_t owner, const used_file_vec *files);
