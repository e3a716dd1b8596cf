#include "fs/event/spelling.h"

#include <inttypes.h>

#include "fs/event/padding.h"

/* No definition has quoting, so these characters would end a word, a line or a value. */
static bool can_be_spelled(const struct place *place)
{
	for (const char *at = place->base; *at; at++) {
		/* The kernel takes 0xa0 for a space. */
		if ((unsigned char)*at <= ' ' || strchr("#\x7f\xa0", *at))
			return false;
		if (!place->is_file_offset && ((unsigned char)*at > '~' || strchr("\",;%+", *at)))
			return false;
	}
	return strlen(place->base) < MAX_DEFINITION_LENGTH - 4 * MAX_EVENT_NAME;
}

const char *site_obstacle(const struct site *site)
{
	if (!site->is_given || !site->place.base)
		return site->left_out ?: site->verdict.reason ?: "it has no place to be named by";
	if (!can_be_spelled(&site->place))
		return "a definition cannot hold the name of its symbol or file";
	return NULL;
}

bool site_is_given(const struct answer *answer, const struct site *site, bool at_boot)
{
	return !site_obstacle(site) &&
	       (at_boot || answer->target->unchecked || site->verdict.kind != VERDICT_BOOT_ONLY);
}

size_t count_given_sites(const struct answer *answer, bool at_boot)
{
	size_t count = 0;

	vec_each(site, &answer->point->sites)
		count += site_is_given(answer, site, at_boot);
	return count;
}

const char *spell_place(const struct place *place, struct arena *arena)
{
	if (place->is_file_offset)
		return arena_printf(arena, "%s:0x%" PRIx64, place->base, place->offset);
	return arena_printf(arena, "%s+%" PRIu64, place->base, place->offset);
}

const char *site_label(const struct site *site, struct arena *arena)
{
	return site->place.base ? spell_place(&site->place, arena)
				: arena_printf(arena, "0x%" PRIx64, site->address);
}

const char *spell_fetch(const struct field *field, struct arena *arena)
{
	return field->type ? arena_printf(arena, "%s:%s", field->fetch, field->type) : field->fetch;
}
