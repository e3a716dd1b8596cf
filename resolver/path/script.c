#include "resolver/path/script.h"

#include "resolver/base/str.h"
#include "resolver/site/ways.h"

bool script_shows(struct chart *chart, struct copy *whole)
{
	const struct source_file *file = copy_locate(&chart->body, whole)->file;

	return !whole->parent || whole->function == chart->script->asked ||
	       (file && (!str_ends_with(file->path, ".h") ||
			 file == copy_locate(&chart->body, body_routine(&chart->body))->file));
}

static void add_cue(struct chart *chart, const struct spot *spot, struct copy *whole, uint32_t line)
{
	struct body *body = &chart->body;
	bool is_at_label = spot->flaw == FLAW_AT_LABEL && !spot->stand_in && body->has_markers &&
			   is_before_label(body, spot->at);
	struct cue cue = {{whole, line}, .is_entry = spot->kind == SPOT_ENTRY, .spot = *spot};
	struct site site = {0};

	if (spot->flaw && !is_at_label)
		return;
	cue.position = copy_line_position(body, cue.place);
	cue.move = spot_place(body, spot, &site, &body->arena);
	cue.rank = spot_rank(spot, site.address, cue.move.is_ahead || !spot->stand_in);
	if (is_at_label) {
		cue.demand = DEMANDS_FALLING_IN;
		cue.move = (struct move){0};
		site.address = spot->at.address;
		cue.rank = spot_rank(spot, site.address, true);
	}
	cue.node = flow_find(chart->flow, site.address);
	if (cue.node == NO_INDEX)
		return;
	const struct flow_node *node = flow_node(chart->flow, cue.node);

	/* The jump of an `if` is its own statement's, whichever way it goes. */
	if (node->instruction.is_predicated && !is_at_label &&
	    (spot->stand_in || node->instruction.flow != FLOW_JUMP ||
	     (cue.node && node[-1].instruction.is_predicated)))
		cue.demand = DEMANDS_CONDITION;
	/* What comes before the entry's probe is passed by all calls. */
	if (node->block == chart->waypoints.items[ENTRY_WAYPOINT].block)
		cue.node = MAX(cue.node, chart->waypoints.items[ENTRY_WAYPOINT].node);
	vec_push(&body->arena, &chart->script->cues, cue);
}

/* A routine without lines may still have parameters, from BTF. */
static void add_bare_entry(struct chart *chart, struct copy *routine)
{
	spot_vec spots = {0};

	entry_spots(&chart->body, routine, &spots);
	vec_each(spot, &spots)
		add_cue(chart, spot, routine, 0);
}

static int compare_cues(const void *left, const void *right)
{
	const struct cue *a = left;
	const struct cue *b = right;

	return COMPARE(a->node, b->node)
		       ?: COMPARE(a->rank, b->rank)
		       ?: COMPARE(a->place.copy->copy_id, b->place.copy->copy_id)
				  ?: COMPARE(a->place.line, b->place.line);
}

const char *script_text(struct chart *chart, struct copy_line place)
{
	const struct source_access *source = &chart->script->source;
	struct position position = copy_line_position(&chart->body, place);

	return source->line(source->context, &position);
}

void script_write(struct chart *chart, uint32_t asked, struct source_access source)
{
	struct body *body = &chart->body;
	struct script *script = chart->script = arena_new(&body->arena, struct script);
	size_t next = 0;

	script->asked = asked;
	script->source = source;
	script->has_result = recipe_of_result(chart, &script->result, &body->arena);
	for (uint32_t i = 0; i < body->copy_count; i++) {
		struct copy *copy = body_located_copy(body, i);
		u32_vec lines = {0};

		if (script_shows(chart, copy->whole))
			lines = lines_with_spots(body, copy);
		if (!i && !lines.count)
			add_bare_entry(chart, copy);
		vec_each(line, &lines) {
			spot_vec spots = {0};

			line_spots(body, copy, *line, &spots);
			bool is_sure = has_flawless_spot(&spots);

			vec_each(spot, &spots) {
				add_cue(chart, spot, copy, *line);
				is_sure &= !spot->flaw || spot->flaw == FLAW_DEAD;
			}
			if (is_sure)
				vec_push(&body->arena, &script->sure_lines, {copy, *line});
		}
	}
	vec_sort(&script->cues, compare_cues);
	script->first_cue =
		arena_alloc(&body->arena, chart->flow->nodes.count + 1, sizeof(uint32_t));
	for (uint32_t node = 0; node <= chart->flow->nodes.count; node++) {
		while (next < script->cues.count && script->cues.items[next].node < node)
			next++;
		script->first_cue[node] = (uint32_t)next;
	}
}

const recipe_vec *cue_recipes(struct chart *chart, struct cue *cue)
{
	if (!cue->has_recipes)
		cue->recipes =
			recipes_at(chart, &cue->spot, cue->move, DETAIL_FULL, &chart->body.arena);
	cue->has_recipes = true;
	return &cue->recipes;
}

struct cue *script_find(struct chart *chart, const struct site *site)
{
	const struct script *script = chart->script;
	uint32_t node = flow_find(chart->flow, site->address);

	if (node == NO_INDEX || !site->positions.count)
		return NULL;
	for (uint32_t i = script->first_cue[node]; i < script->first_cue[node + 1]; i++) {
		struct cue *cue = &script->cues.items[i];

		if (cue->place.line == site->positions.items[0].line &&
		    cue->spot.at.view == site->view &&
		    str_equal(cue->position.function, site->positions.items[0].function))
			return cue;
	}
	return NULL;
}

static int compare_places(const void *left, const void *right)
{
	const struct copy_line *a = left;
	const struct copy_line *b = right;

	return COMPARE(a->copy->copy_id, b->copy->copy_id) ?: COMPARE(a->line, b->line);
}

bool script_always_shows(const struct chart *chart, struct copy *whole, uint32_t line)
{
	const struct script *script = chart->script;

	return script->sure_lines.count &&
	       bsearch(&(struct copy_line){whole, line}, script->sure_lines.items,
		       script->sure_lines.count, sizeof(struct copy_line), compare_places);
}
