/*
 * A node's id has room for one image's number, and a mount may see more images than that can
 * count: a hundred kernels, or a day's rebuilds, with thousands of modules each. So numbers are
 * lent to builds in blocks, as they are needed. A block is lent again only when Linux has forgotten
 * all of its nodes. An NFS client may still have one, and its handle's generation then makes it
 * stale.
 *
 * The caller has a lock around all of this.
 */
#pragma once

#include "resolver/base/names.h"

enum {
	NUMBERS_IN_BLOCK = 64,
	NUMBER_BLOCKS = (1 << 18) / NUMBERS_IN_BLOCK - 1,
};

/* What a borrower keeps. Zeroed, it has no numbers. */
struct borrower {
	uint64_t seed; /* chooses its blocks, so that they are likely the same after a restart */
	u32_vec blocks;
};

/* Zeroed, it is ready. Block 0 is never lent. */
struct numbering {
	struct number_block {
		struct borrower *borrower; /* or NULL */
		uint32_t index;		   /* among the borrower's blocks */
		uint64_t references;
		uint64_t last_use; /* 0 if it has never been lent */
	} blocks[NUMBER_BLOCKS];
	uint64_t uses;
};

/* The mount's number for one of a borrower's own. NO_INDEX if Linux refers to every block. */
uint32_t numbering_lend(struct numbering *numbering, struct borrower *borrower, uint32_t own);
/* The other way round. NULL if the number is not lent. */
struct borrower *numbering_find(const struct numbering *numbering, uint32_t number, uint32_t *own);
void numbering_take_back(struct numbering *numbering, struct borrower *borrower);
/* Counts the references that Linux takes to a node of that image, or gives up. */
void numbering_count(struct numbering *numbering, uint32_t number, int64_t references);
