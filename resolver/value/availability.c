#include "resolver/value/availability.h"

#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/value/fields.h"

/* A variable at one of the spots of its copy. */
struct sighting {
	uint32_t spot;
	const struct variable *variable;
};

struct known_variable {
	VEC(struct sighting) sightings;
	bool has_lines;
	u32_vec lines; /* where it can be had */
};

struct visible_spot {
	struct spot spot;
	variable_vec variables;
};

/* Kept with the copy, as each of its sites asks the same questions. */
struct availability {
	u32_vec lines;
	VEC(struct visible_spot) spots;
};

static struct known_variable *known_variable(struct body *body, const struct copy *whole,
					     const struct variable *variable)
{
	uint64_t key = hash_bytes(whole->copy_id, &variable->origin, sizeof(variable->origin));
	struct known_variable *known = memo_find(&body->sightings, key);

	if (!known)
		memo_keep(&body->sightings, key,
			  known = arena_new(&body->arena, struct known_variable));
	return known;
}

static void add_spot(struct body *body, struct copy *whole, const struct spot *spot)
{
	struct visible_spot visible = {*spot, spot_variables(body, spot, &body->arena)};

	vec_each(variable, &visible.variables) {
		struct known_variable *known = known_variable(body, whole, variable);

		vec_push(&body->arena, &known->sightings,
			 {(uint32_t)whole->availability->spots.count, variable});
	}
	vec_push(&body->arena, &whole->availability->spots, visible);
}

static struct availability *availability_of(struct body *body, struct copy *whole)
{
	if (whole->availability)
		return whole->availability;
	struct availability *availability = whole->availability =
		arena_new(&body->arena, struct availability);

	availability->lines = lines_with_spots(body, whole);
	vec_each(line, &availability->lines) {
		spot_vec spots = {0};

		if (job_has_failed())
			break;
		line_spots(body, whole, *line, &spots);
		vec_each(spot, &spots) {
			spot->line = *line;
			add_spot(body, whole, spot);
		}
	}
	return availability;
}

bool variable_is_readable(const struct vantage *from, const struct spot *spot,
			  const struct variable *variable)
{
	AUTO_ARENA struct arena arena = {0};
	struct vantage there = *from;

	there.spot = spot;
	there.address = there.probed = spot->at.address;
	there.move = (struct move){0};
	there.detail = DETAIL_VALUES;
	there.arena = there.scratch = &arena;
	struct object object = object_of_variable(&there, variable);
	field_vec fields = {0};

	add_object(&there, &fields, (struct naming){variable->name, variable->name, false, true},
		   &object, (struct cast){0});
	return has_fetch_from(&fields, 0);
}

static bool is_at_spot(const struct vantage *vantage, const struct visible_spot *visible,
		       const struct variable *variable)
{
	const struct variable *there = variable_named(&visible->variables, variable->name);

	return there && debug_ref_equal(there->origin, variable->origin) &&
	       variable_is_readable(vantage, &visible->spot, there);
}

u32_vec lines_with_both(const struct vantage *vantage, const struct variable *one,
			const struct variable *other)
{
	struct copy *whole = vantage->spot->copy->whole;
	const struct availability *availability = availability_of(vantage->body, whole);
	const struct known_variable *known = known_variable(vantage->body, whole, one);
	u32_vec lines = {0};

	vec_each(sighting, &known->sightings) {
		const struct visible_spot *visible = &availability->spots.items[sighting->spot];

		if (!job_has_failed() &&
		    variable_is_readable(vantage, &visible->spot, sighting->variable) &&
		    (other == one || is_at_spot(vantage, visible, other)))
			vec_push(&vantage->body->arena, &lines, visible->spot.line - whole->line);
	}
	vec_sort_unique(&lines, compare_u32);
	return lines;
}

const u32_vec *lines_with_variable(const struct vantage *vantage, const struct variable *variable)
{
	static const u32_vec none;

	if (vantage->detail != DETAIL_FULL)
		return &none;
	struct known_variable *known =
		known_variable(vantage->body, vantage->spot->copy->whole, variable);

	if (!known->has_lines)
		known->lines = lines_with_both(vantage, variable, variable);
	known->has_lines = true;
	return &known->lines;
}

static bool is_named_like_result(const char *name)
{
	static const char *const names[] = {"ret", "retval", "err", "error", "rc", "res", "result"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (str_equal(name, names[i]))
			return true;
	}
	return false;
}

const struct variable *result_variable(const struct vantage *vantage)
{
	struct copy *whole = vantage->spot->copy->whole;
	struct type result = type_of(whole->ref);
	const struct variable *only = NULL;
	bool has_several = false;

	if (vantage->detail != DETAIL_FULL || result.kind == TYPE_VOID)
		return NULL;
	vec_each(visible, &availability_of(vantage->body, whole)->spots) {
		vec_each(variable, &visible->variables) {
			if (variable->is_parameter ||
			    !debug_ref_equal(type_of(variable->ref).plain, result.plain))
				continue;
			if (is_named_like_result(variable->name))
				return variable;
			has_several |= only && !str_equal(only->name, variable->name);
			only = variable;
		}
	}
	return has_several ? NULL : only;
}

const char *spell_lines(const struct vantage *vantage, const u32_vec *lines)
{
	enum {
		MOST_RUNS = 100 /* or each site of a huge function would have a huge note */
	};
	const struct copy *whole = vantage->spot->copy->whole;
	const u32_vec *all = &whole->availability->lines;
	AUTO_TEXT struct text text = {0};
	size_t done = 0;

	for (size_t runs = 0; done < lines->count && runs < MOST_RUNS; runs++) {
		const uint32_t *run = lines->items + done;
		const uint32_t *ranked = all->items + partition_point(all->items, all->count, line,
								      *line - whole->line < *run);
		size_t length = partition_point(run, lines->count - done, line,
						*line == ranked[line - run] - whole->line);

		text_printf(&text, "%s%u", done ? ", " : "", *run);
		if (length > 1)
			text_printf(&text, "-%u", run[length - 1]);
		done += MAX(length, 1);
	}
	if (done < lines->count)
		text_printf(&text, " and %zu more", lines->count - done);
	return arena_strdup(vantage->scratch, text_string(&text));
}
