/* What has been worked out once, by a hash of the question. A zeroed memo is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct memo {
	struct memo_slot *slots;
	size_t slot_count;
	size_t count;
};

/* NULL if nothing is kept for the key. */
void *memo_find(const struct memo *memo, uint64_t key);
/* Keeps the pointer, which must not be NULL, in place of any before. */
void memo_keep(struct memo *memo, uint64_t key, void *value);
/* Leaves it empty. */
void memo_release(struct memo *memo);
