#include "resolver/point/room.h"

#include <inttypes.h>

#include "resolver/base/names.h"
#include "resolver/point/omissions.h"

void room_fit(struct building *building)
{
	const struct resolver *resolver = building->resolver;
	struct point *point = building->point;
	size_t room = rules_room(resolver->rules);
	AUTO_ARENA struct arena scratch = {0};
	struct names taken = {0};
	size_t excess = 0;

	if (point->sites.count <= room)
		return;
	vec_each(site, &point->sites) {
		if (!site_is_given(site) || site->verdict.kind != VERDICT_ACCEPTED ||
		    !rules_takes_room(resolver->rules, site->address))
			continue;
		/* Probes at one address share their room. */
		if (names_add(&taken, arena_printf(&scratch, "%" PRIx64, site->address)) < room)
			continue;
		site->verdict =
			(struct verdict){VERDICT_REFUSED, "room",
					 "the sites before it use up the kernel's room for probes"};
		omit_by_target(&resolver->options, site, &point->arena);
		excess++;
	}
	names_release(&taken);
	if (excess)
		building_note(
			building,
			"this kernel holds probes at only %zu addresses at once, ftrace calls "
			"aside, so %zu of these sites do not fit; probe lines of the callers "
			"that matter",
			room, excess);
}
