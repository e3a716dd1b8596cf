#include "resolver/base/memo.h"

#include <stdlib.h>

#include "resolver/base/memory.h"

enum {
	FIRST_SLOT_COUNT = 64
};

struct memo_slot {
	uint64_t key;
	void *value;
};

static struct memo_slot *slot_for(const struct memo *memo, uint64_t key)
{
	size_t mask = memo->slot_count - 1;
	size_t index = (size_t)(key ^ key >> 32) & mask;

	while (memo->slots[index].value && memo->slots[index].key != key)
		index = (index + 1) & mask;
	return &memo->slots[index];
}

void *memo_find(const struct memo *memo, uint64_t key)
{
	return memo->count ? slot_for(memo, key)->value : NULL;
}

static void grow(struct memo *memo)
{
	struct memo old = *memo;

	memo->slot_count = MAX(2 * old.slot_count, FIRST_SLOT_COUNT);
	memo->slots = xcalloc(memo->slot_count, sizeof(*memo->slots));
	for (size_t i = 0; i < old.slot_count; i++) {
		if (old.slots[i].value)
			*slot_for(memo, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void memo_keep(struct memo *memo, uint64_t key, void *value)
{
	if (2 * memo->count >= memo->slot_count)
		grow(memo);
	struct memo_slot *slot = slot_for(memo, key);

	memo->count += !slot->value;
	*slot = (struct memo_slot){key, value};
}

void memo_release(struct memo *memo)
{
	free(memo->slots);
	*memo = (struct memo){0};
}
