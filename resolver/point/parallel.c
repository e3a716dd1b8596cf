#include "resolver/point/parallel.h"

#include <stdatomic.h>

#include "resolver/base/pool.h"

/* About a millisecond of work, which is well above the cost of a thread. */
enum {
	INSTANCES_PER_SHARE = 12
};

struct share {
	struct building building;
	struct point point;
};

struct sharing {
	const struct building *whole;
	const u32_vec *copy_ids;
	copy_visitor *visit;
	struct share *shares;
	atomic_size_t site_count;
};

static void build_share(void *context, size_t number, size_t worker)
{
	struct sharing *sharing = context;
	struct share *share = &sharing->shares[number];
	size_t first = number * INSTANCES_PER_SHARE;
	u32_vec copy_ids = {.items = sharing->copy_ids->items + first,
			    .count = MIN(sharing->copy_ids->count - first, INSTANCES_PER_SHARE)};

	(void)worker;
	if (sharing->site_count > MAX_SITES)
		return;
	share->building =
		building_start(sharing->whole->resolver, sharing->whole->request, &share->point);
	visit_copies(share->building.resolver, &copy_ids, sharing->visit, &share->building);
	sharing->site_count += share->point.sites.count;
}

static void take_share(struct building *whole, struct share *share)
{
	const struct argument_record *records = share->building.records;
	struct point *point = whole->point;

	vec_each(site, &share->point.sites)
		vec_push(&point->arena, &point->sites, *site);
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

void build_in_parallel(struct building *building, const u32_vec *copy_ids, copy_visitor *visit)
{
	size_t count = (copy_ids->count + INSTANCES_PER_SHARE - 1) / INSTANCES_PER_SHARE;

	if (count <= 1) {
		visit_copies(building->resolver, copy_ids, visit, building);
		return;
	}
	AUTO_FREE struct share *shares = xcalloc(count, sizeof(*shares));
	struct sharing sharing = {building, copy_ids, visit, shares, 0};

	pool_run(count, build_share, &sharing);
	for (size_t i = 0; i < count; i++)
		take_share(building, &shares[i]);
}
