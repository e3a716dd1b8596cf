/* From an address to its host, or to its assembly unit. Each map is built on first use. */
#include "resolver/debuginfo/functions.h"

struct owned_range {
	struct range range;
	uint32_t owner;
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

static void *map_hosts(void *context)
{
	const struct functions *functions = context;
	address_map *map = xcalloc(1, sizeof(*map));
	AUTO_ARENA struct arena arena = {0};

	for (uint32_t host = 0; host < functions->instances.count;
	     host = host_end(functions, host)) {
		const struct symbol *symbol = host_symbol(functions, host);
		range_vec ranges = instance_ranges(functions, host, &arena);

		vec_each(range, &ranges) {
			/* The DWARF may leave out the patchable no-ops that a symbol starts with.
			 */
			if (range->start - symbol->address < symbol->size &&
			    !ranges_hold(&ranges, symbol->address))
				range->start = symbol->address;
			add_range(map, *range, host);
		}
	}
	vec_sort(map, compare_owned);
	return map;
}

static void *map_assembly(void *context)
{
	const struct dwarf *dwarf = context;
	address_map *map = xcalloc(1, sizeof(*map));
	AUTO_ARENA struct arena arena = {0};

	for (uint32_t i = 0; i < dwarf->main.units.count; i++) {
		const struct unit *unit = dwarf_unit(dwarf, i);

		if (!unit_is_assembly(unit))
			continue;
		range_vec ranges = die_ranges(unit_root(unit), &arena);

		vec_each(range, &ranges)
			add_range(map, *range, i);
	}
	vec_sort(map, compare_owned);
	return map;
}

uint32_t host_at(struct functions *functions, uint64_t address)
{
	return owner_at(lazy_get(&functions->host_ranges, map_hosts, functions), address);
}

const struct unit *host_unit(struct functions *functions, uint32_t host)
{
	uint32_t unit = instance_at(functions, host)->unit;

	if (unit == NO_INDEX)
		unit = owner_at(
			lazy_get(&functions->assembly_ranges, map_assembly, functions->dwarf),
			host_symbol(functions, host)->address);
	return unit == NO_INDEX ? NULL : dwarf_unit(functions->dwarf, unit);
}

static void release_map(struct lazy *lazy)
{
	address_map *map = lazy_peek(lazy);

	if (map)
		free(map->items);
	free(map);
}

void address_maps_release(struct functions *functions)
{
	release_map(&functions->host_ranges);
	release_map(&functions->assembly_ranges);
}
