#include "resolver/base/vec.h"

#include <stdalign.h>
#include <string.h>

void *vec_grow(struct arena *arena, void *items, size_t *capacity, size_t size)
{
	size_t used = *capacity;

	*capacity = used ? 2 * used : 4;
	if (!arena)
		return xrealloc(items, *capacity, size);
	void *grown = arena_alloc(arena, *capacity, size);

	return used ? memcpy(grown, items, used * size) : grown;
}

void *vec_seal_items(void *items, size_t count, size_t size)
{
	struct sealed {
		VEC(void) vec;
		alignas(max_align_t) char items[];
	} *sealed = xcalloc(1, sizeof(*sealed) + count * size);

	sealed->vec.items = count ? memcpy(sealed->items, items, count * size) : NULL;
	sealed->vec.count = count;
	free(items);
	return sealed;
}

void sort_items(void *items, size_t count, size_t size, compare_fn *compare)
{
	const char *bytes = items;

	/* Most of what an image holds is in order already. */
	for (size_t i = 1; i < count; i++) {
		if (compare(bytes + (i - 1) * size, bytes + i * size) > 0) {
			qsort(items, count, size, compare);
			return;
		}
	}
}

size_t sort_unique(void *items, size_t count, size_t size, compare_fn *compare)
{
	char *bytes = items;
	size_t kept = 0;

	sort_items(items, count, size, compare);
	for (size_t i = 0; i < count; i++) {
		if (!kept || compare(bytes + (kept - 1) * size, bytes + i * size))
			memmove(bytes + kept++ * size, bytes + i * size, size);
	}
	return kept;
}

int compare_u32(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

int compare_u64(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}
