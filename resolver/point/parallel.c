#include "resolver/point/parallel.h"

#include <stdatomic.h>

#include "resolver/base/pool.h"

enum {
	/* Each has an arena, whose last block is partly unused. */
	MOST_SHARES = 256,
	SITES_WORTH_GIVING_BACK = 50000,
};

struct share {
	u32_vec copy_ids;
	struct building building;
	struct point point;
};

struct sharing {
	const struct building *whole;
	copy_visitor *visit;
	struct share *shares;
	atomic_size_t site_count;
};

static void build_share(void *context, size_t number, size_t worker)
{
	struct sharing *sharing = context;
	struct share *share = &sharing->shares[number];

	(void)worker;
	if (sharing->site_count > MAX_SITES)
		return;
	share->building =
		building_start(sharing->whole->resolver, sharing->whole->request, &share->point);
	share->building.site_arena = NULL;
	visit_copies(share->building.resolver, &share->copy_ids, sharing->visit, &share->building);
	sharing->site_count += share->point.sites.count;
}

static void take_share(struct building *whole, struct share *share)
{
	const struct argument_record *records = share->building.records;
	struct point *point = whole->point;

	vec_each(site, &share->point.sites)
		vec_push(&point->arena, &point->sites, *site);
	free(share->point.sites.items);
	vec_each(note, &share->point.notes)
		building_remark(whole, *note);
	for (size_t i = 0; records && i < whole->request->arguments.count; i++) {
		whole->records[i].made_sense |= records[i].made_sense;
		if (!whole->records[i].mistake)
			whole->records[i].mistake = records[i].mistake;
	}
	whole->skipped_inlines += share->building.skipped_inlines;
	arena_adopt(&point->arena, &share->point.arena);
}

/* The copies in one routine stay together, so that its body is read once. Returns how many there
 * are. */
static size_t divide(const struct functions *functions, const u32_vec *copy_ids, size_t least_size,
		     struct share *shares)
{
	size_t count = 0;

	for (size_t first = 0, end; first < copy_ids->count; first = end) {
		end = MIN(first + least_size, copy_ids->count);
		uint32_t next_routine = routine_end(functions, copy_ids->items[end - 1]);

		while (end < copy_ids->count && copy_ids->items[end] < next_routine)
			end++;
		shares[count++].copy_ids = (u32_vec){copy_ids->items + first, end - first, 0};
	}
	return count;
}

void build_in_parallel(struct building *building, u32_vec *copy_ids, copy_visitor *visit)
{
	size_t least_size = 1 + copy_ids->count / MOST_SHARES;
	struct point *point = building->point;

	vec_sort(copy_ids, compare_u32);
	if (copy_ids->count <= least_size) {
		visit_copies(building->resolver, copy_ids, visit, building);
		return;
	}
	AUTO_FREE struct share *shares = xcalloc(copy_ids->count / least_size + 1, sizeof(*shares));
	size_t count = divide(&building->resolver->debug->functions, copy_ids, least_size, shares);
	struct sharing sharing = {building, visit, shares, 0};

	pool_run(count, build_share, &sharing);
	if (!point->sites.count)
		vec_reserve(&point->arena, &point->sites, sharing.site_count);
	for (size_t i = 0, given_back = 0; i < count; i++) {
		take_share(building, &shares[i]);
		/* Else all sites would be in memory twice. */
		if (point->sites.count - given_back > SITES_WORTH_GIVING_BACK) {
			memory_give_back();
			given_back = point->sites.count;
		}
	}
}
