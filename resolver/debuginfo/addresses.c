#include "resolver/debuginfo/addresses.h"

struct owned_range {
	struct range range;
	uint32_t owner; /* a routine, or a unit */
};
typedef VEC(struct owned_range) address_map;

static int compare_owned(const void *left, const void *right)
{
	const struct owned_range *a = left;
	const struct owned_range *b = right;

	return a->range.start != b->range.start ? COMPARE(a->range.start, b->range.start)
						: COMPARE(b->owner, a->owner);
}

static void add_range(address_map *map, struct range range, uint32_t owner)
{
	if (range.start < range.end)
		vec_push(NULL, map, {range, owner});
}

static uint32_t owner_at(const address_map *map, uint64_t address)
{
	size_t after = partition_point(map->items, map->count, item, item->range.start <= address);

	if (!after || address >= map->items[after - 1].range.end)
		return NO_INDEX;
	return map->items[after - 1].owner;
}

static void *map_routines(void *context)
{
	const struct functions *functions = context;
	address_map map = {0};
	AUTO_ARENA struct arena arena = {0};

	for (uint32_t routine = 0; routine < functions->copies.count;
	     routine = routine_end(functions, routine)) {
		const struct symbol *symbol = routine_symbol(functions, routine);
		range_vec ranges = indexed_copy_ranges(functions, routine, &arena);

		vec_each(range, &ranges) {
			/* Debug info may leave out the patchable no-ops at the start. */
			if (range->start - symbol->address < symbol->size &&
			    !ranges_hold(&ranges, symbol->address))
				range->start = symbol->address;
			add_range(&map, *range, routine);
		}
	}
	vec_sort(&map, compare_owned);
	return vec_seal(&map);
}

static void *map_assembly(void *context)
{
	struct debug_store *store = context;
	address_map map = {0};
	AUTO_ARENA struct arena arena = {0};

	for (uint32_t i = 0; i < store->unit_count; i++) {
		const struct debug_unit *unit = store->reader->unit(store, i);

		if (unit->language != LANGUAGE_ASSEMBLY)
			continue;
		range_vec ranges = unit->reader->unit_ranges(unit, &arena);

		vec_each(range, &ranges)
			add_range(&map, *range, i);
	}
	vec_sort(&map, compare_owned);
	return vec_seal(&map);
}

uint32_t routine_at(struct functions *functions, uint64_t address)
{
	return owner_at(lazy_get(&functions->routine_ranges, map_routines, functions), address);
}

const struct debug_unit *routine_unit(struct functions *functions, uint32_t routine)
{
	uint32_t unit = indexed_copy_at(functions, routine)->unit;

	if (unit == NO_INDEX)
		unit = owner_at(
			lazy_get(&functions->assembly_ranges, map_assembly, functions->store),
			routine_symbol(functions, routine)->address);
	return unit == NO_INDEX ? NULL : functions->store->reader->unit(functions->store, unit);
}
