#include "resolver/base/names.h"

#include "resolver/base/hash.h"
#include "resolver/base/text.h"

struct name_slot {
	uint32_t hash;
	uint32_t number_after; /* 0 in a free slot */
};

uint32_t name_hash(const char *name)
{
	return (uint32_t)hash_string(0, name);
}

/* The slot that holds `name`, or the free one where it belongs. NULL finds a free one. */
static struct name_slot *probe(const struct names *names, const char *name, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct name_slot *slot = &names->slots[at & (names->slot_count - 1)];

		if (!slot->number_after)
			return slot;
		if (slot->hash != hash || !name)
			continue;
		const char *held = names->strings.items[slot->number_after - 1];

		if (held == name || str_equal(held, name))
			return slot;
	}
}

void names_reserve(struct names *names, size_t count)
{
	if (2 * count < names->slot_count)
		return;
	AUTO_FREE struct name_slot *old = names->slots;
	size_t old_count = names->slot_count;

	names->slot_count = 16;
	while (names->slot_count <= 2 * count)
		names->slot_count *= 2;
	names->slots = xcalloc(names->slot_count, sizeof(*names->slots));
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].number_after)
			*probe(names, NULL, old[i].hash) = old[i];
	}
}

void names_expect(const struct names *names, uint32_t hash)
{
	if (names->slots)
		__builtin_prefetch(&names->slots[hash & (names->slot_count - 1)]);
}

uint32_t names_add_hashed(struct names *names, const char *name, uint32_t hash)
{
	names_reserve(names, names->strings.count + 1);
	struct name_slot *slot = probe(names, name, hash);

	if (!slot->number_after) {
		vec_push(NULL, &names->strings, name);
		*slot = (struct name_slot){hash, (uint32_t)names->strings.count};
	}
	return slot->number_after - 1;
}

uint32_t names_add(struct names *names, const char *name)
{
	return names_add_hashed(names, name, name_hash(name));
}

uint32_t names_find(const struct names *names, const char *name)
{
	return names->slots ? probe(names, name, name_hash(name))->number_after - 1 : NO_INDEX;
}

void names_release(struct names *names)
{
	free(names->strings.items);
	free(names->slots);
	*names = (struct names){0};
}
