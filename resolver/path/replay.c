/*
 * Between two waypoints there is one way, or a branch picks one by what the first has recorded.
 * The processor runs along it. Where that cannot be, because no way joins two events or the code
 * could not have made a recorded value, an event was lost: the leg is taken back, and is a gap.
 *
 * Where blocks take no probe, several ways may be left. Each is then tried, and if the next event
 * contradicts all but one, that was it. Else the processor goes round them, in a detour.
 */
#include "resolver/path/replay.h"

#include "resolver/base/str.h"
#include "resolver/path/legs.h"

#define GAP_IMPOSSIBLE "the events around this cannot follow each other, so some are missing"
#define GAP_FORBIDDEN "no probe is allowed that would tell which way the call went here"

struct leg {
	uint32_t number;
	uint32_t end; /* a waypoint */
};

enum {
	MOST_FORKS = 6,
	MOST_GUESSES = 24,
};

/* One of the ways through a leg: which to take at each fork that nothing decides. */
struct guess {
	size_t choices[MOST_FORKS], way_counts[MOST_FORKS];
	size_t count;
	bool is_too_long;
};

/* All that it takes to run a leg again. */
struct checkpoint {
	size_t terms, strides, scenes, reckonings, sightings, inner_calls;
	struct stride next_stride;
	uint32_t forks;
	bool has_gap;
};

static void add_scene(struct replayer *replayer, struct scene scene,
		      const struct sighting *sighting)
{
	scene.step = (uint32_t)replayer->strides.count;
	scene.forks = replayer->forks;
	vec_push(NULL, &replayer->scenes, scene);
	vec_push(NULL, &replayer->sightings, sighting);
}

static void add_gap(struct replayer *replayer, const char *reason)
{
	replayer->has_gap = true;
	if (!replayer->scenes.count || vec_last(&replayer->scenes)->kind != SCENE_GAP)
		add_scene(replayer, (struct scene){SCENE_GAP, .reason = reason}, NULL);
}

static uint32_t term_of(struct processor *processor, const struct recipe *recipe)
{
	if (recipe->source == SOURCE_CELL)
		return processor_read(processor, recipe->cell);
	if (recipe->source == SOURCE_SLOT)
		return processor_read_slot(processor, recipe->cell, recipe->number,
					   recipe->field.cast.bits / 8U);
	return NO_TERM;
}

static void reckon(struct replayer *replayer, const struct recipe *recipe)
{
	struct processor *processor = &replayer->processor;

	vec_push(NULL, &replayer->reckonings, {recipe, (uint32_t)replayer->operands.count});
	if (recipe->source != SOURCE_FORMULA) {
		vec_last(&replayer->reckonings)->first_term = term_of(processor, recipe);
		return;
	}
	vec_each(operation, &recipe->formula) {
		if (operation->kind == OP_REGISTER_PLUS)
			vec_push(NULL, &replayer->operands,
				 processor_read(processor, (unsigned)operation->number));
		else if (operation->kind == OP_ENTRY_REGISTER)
			vec_push(NULL, &replayer->operands,
				 operation->number < GENERAL_CELLS
					 ? processor->cells_at_entry[operation->number]
					 : NO_TERM);
	}
}

/* Events at one address come in any order, so a line's may be in the leg before. */
static const struct sighting *take_sighting(struct replayer *replayer, const struct cue *cue,
					    struct leg leg)
{
	const struct recording *recording = replayer->recording;

	for (size_t i = replayer->next_sighting; i < recording->sightings.count; i++) {
		const struct sighting *sighting = &recording->sightings.items[i];

		if (sighting->leg + 1 < leg.number ||
		    (sighting->leg < leg.number && sighting->cue->node != cue->node)) {
			replayer->next_sighting = i + 1;
			continue;
		}
		if (sighting->leg > leg.number || sighting->cue->node != cue->node)
			break;
		if (sighting->cue == cue)
			return sighting;
	}
	return NULL;
}

static void learn_sighting(struct replayer *replayer, const struct sighting *sighting)
{
	vec_each(value, &sighting->values) {
		struct recipe recipe = recipe_of_field(replayer->chart, value->field);

		if (value->is_number && recipe.source)
			terms_learn(&replayer->terms, term_of(&replayer->processor, &recipe),
				    value->number,
				    width_mask(MIN(recipe.field.cast.bits,
						   replayer->processor.word_bits)));
	}
}

static void play_cues(struct replayer *replayer, uint32_t node, struct leg leg)
{
	struct chart *chart = replayer->chart;
	const struct script *script = chart->script;
	size_t after_sightings = 0;

	for (uint32_t i = script->first_cue[node]; i < script->first_cue[node + 1]; i++) {
		struct cue *cue = &script->cues.items[i];
		const struct sighting *sighting = take_sighting(replayer, cue, leg);
		const struct stride *last =
			replayer->strides.count ? vec_last(&replayer->strides) : NULL;

		if (cue->demand == DEMANDS_FALLING_IN && (!last || last->node + 1 != node))
			continue;
		if (sighting) {
			learn_sighting(replayer, sighting);
			after_sightings =
				MAX(after_sightings,
				    (size_t)(sighting - replayer->recording->sightings.items) + 1);
		}
		const recipe_vec *recipes = cue_recipes(chart, cue);

		add_scene(replayer,
			  (struct scene){SCENE_LINE, .place = cue->place, .position = cue->position,
					 .cue = cue, .values.count = recipes->count},
			  sighting);
		vec_each(recipe, recipes)
			reckon(replayer, recipe);
	}
	replayer->next_sighting = MAX(replayer->next_sighting, after_sightings);
}

/* The one way out of a block that leads to the leg's end; NO_INDEX if there is none, or several. */
static uint32_t sole_way(struct chart *chart, uint32_t block, struct leg leg, size_t *count)
{
	uint32_t way = NO_INDEX;

	*count = 0;
	vec_each(next, &chart->blocks[block].ways) {
		if (*next != way && leg_can_pass(chart, *next, leg.end)) {
			way = *next;
			++*count;
		}
	}
	return *count == 1 ? way : NO_INDEX;
}

/* A function that its caller has jumped to returns to where that one would have. */
static bool is_made_by(const struct replayer *replayer, const struct inner_call *call,
		       uint32_t index)
{
	const struct chart *chart = replayer->chart;
	const struct chart_node *node = &chart->nodes[index];
	const struct flow_node *at = flow_node(chart->flow, index);

	if (node->transfer == TRANSFER_TAIL_CALL)
		return call->story->stack_at_entry == replayer->processor.stack_at_entry;
	if (call->return_address)
		return call->return_address == at->address + at->instruction.length;
	return node->callee && str_equal(node->callee, call->story->chart->body.symbol->name);
}

static void tell_inner_calls(struct replayer *replayer, size_t end)
{
	for (; replayer->next_inner_call < end; replayer->next_inner_call++) {
		const struct inner_call *call =
			&replayer->recording->inner_calls.items[replayer->next_inner_call];

		add_scene(replayer,
			  (struct scene){SCENE_CALL, .story = call->story, .leg = call->leg}, NULL);
	}
}

/* The next call of a leg that an instruction has made; or else where those of the leg end. */
static size_t find_inner_call(const struct replayer *replayer, uint32_t node, struct leg leg,
			      bool *is_found)
{
	const struct recording *recording = replayer->recording;
	size_t at = replayer->next_inner_call;

	for (*is_found = false; at < recording->inner_calls.count &&
				recording->inner_calls.items[at].leg <= leg.number;
	     at++) {
		*is_found = is_made_by(replayer, &recording->inner_calls.items[at], node);
		if (*is_found)
			break;
	}
	return at;
}

/* Whether no way from a node to the leg's end has another call. */
static bool is_last_call(struct chart *chart, uint32_t node, struct leg leg)
{
	const struct waypoint *end = &chart->waypoints.items[leg.end];

	for (size_t way_count;;) {
		uint32_t block = flow_node(chart->flow, node)->block;

		if (node < chart_span(chart, block)->last) {
			node++;
		} else {
			block = sole_way(chart, block, leg, &way_count);
			if (block == NO_INDEX || block == chart->exit)
				return block == chart->exit;
			node = chart_span(chart, block)->first;
		}
		if (node == end->node || chart->nodes[node].transfer == TRANSFER_CALL ||
		    chart->nodes[node].transfer == TRANSFER_TAIL_CALL)
			return node == end->node;
	}
}

/* Those that came from further down, or from an interrupt, are told with the leg's last call. */
static const struct story *take_inner_call(struct replayer *replayer, uint32_t node, struct leg leg)
{
	bool is_found;
	size_t at = find_inner_call(replayer, node, leg, &is_found);

	if (is_found) {
		tell_inner_calls(replayer, at + 1);
		vec_last(&replayer->scenes)->is_matched = true;
		return vec_last(&replayer->scenes)->story;
	}
	if (at > replayer->next_inner_call && is_last_call(replayer->chart, node, leg))
		tell_inner_calls(replayer, at);
	return NULL;
}

static void make_call(struct replayer *replayer, uint32_t node, struct condition when,
		      const struct story *inner)
{
	struct processor *processor = &replayer->processor;
	const struct chart_node *call = &replayer->chart->nodes[node];
	/* After a jump to another function, the arguments are that one's. */
	bool hands_back = inner && inner->origin.kind == ORIGIN_ARGUMENT && call->callee &&
			  str_equal(call->callee, inner->chart->body.symbol->name);
	uint32_t result = processor_call(processor, inner ? (struct condition){0} : when,
					 hands_back ? processor_read(processor, inner->origin.cell)
						    : NO_TERM);

	if (inner && inner->episodes.items[0].has_result)
		terms_learn(&replayer->terms, result, inner->result,
			    width_mask(MIN(inner->chart->script->result.field.cast.bits,
					   inner->error ? 32 : processor->word_bits)));
}

/* `is_taken` says how a branch goes, if that is known. */
static void run_node(struct replayer *replayer, uint32_t index, struct leg leg,
		     struct stride stride, enum answer_kind is_taken)
{
	struct processor *processor = &replayer->processor;
	const struct chart_node *node = &replayer->chart->nodes[index];
	struct condition condition = node->moves_if;
	bool is_predicated = flow_node(replayer->chart->flow, index)->instruction.is_predicated;

	processor->step = (uint32_t)replayer->strides.count;
	play_cues(replayer, index, leg);
	if (is_predicated && condition.is_set) {
		stride.facts = processor_read(processor, condition.cell);
		if (is_taken)
			terms_learn_answer(&replayer->terms, stride.facts, condition,
					   is_taken == ANSWER_YES);
	}
	processor_run(processor, node);
	if (!is_predicated && condition.is_set)
		stride.facts = processor_read(processor, condition.cell);
	if (node->transfer == TRANSFER_CALL) {
		stride.inner = take_inner_call(replayer, index, leg);
		make_call(replayer, index,
			  replayer->chart->nodes[chart_mover(replayer->chart, index)].moves_if,
			  stride.inner);
	}
	stride.node = index;
	stride.leg = leg.number;
	vec_push(NULL, &replayer->strides, stride);
}

static const struct detour *take_detour(struct replayer *replayer, uint32_t fork, struct leg leg)
{
	struct chart *chart = replayer->chart;
	const struct detour *detour = leg_detour(chart, fork, leg.end);

	vec_each(block, &detour->blocks) {
		const struct flow_block *span = chart_span(chart, *block);

		for (uint32_t node = span->first; node <= span->last; node++)
			processor_blur(&replayer->processor, &chart->nodes[node]);
		if (chart->script->first_cue[span->first] !=
		    chart->script->first_cue[span->last + 1])
			add_gap(replayer, GAP_FORBIDDEN);
	}
	return detour;
}

/* NO_INDEX if no guess is being tried. */
static uint32_t guessed_way(struct replayer *replayer, uint32_t block, size_t way_count,
			    struct leg leg)
{
	struct guess *guess = replayer->guess;

	if (!guess || (guess->is_too_long |= guess->count == MOST_FORKS))
		return NO_INDEX;
	size_t left = guess->choices[guess->count];

	guess->way_counts[guess->count++] = way_count;
	vec_each(next, &replayer->chart->blocks[block].ways) {
		if (leg_can_pass(replayer->chart, *next, leg.end) && !left--)
			return *next;
	}
	return NO_INDEX;
}

/* Returns the next block, or NO_INDEX if that is not known. */
static uint32_t leave_block(struct replayer *replayer, uint32_t block, uint32_t way,
			    size_t way_count, struct leg leg)
{
	const struct chart_block *from = &replayer->chart->blocks[block];
	uint32_t last = chart_span(replayer->chart, block)->last;
	uint32_t mover = chart_mover(replayer->chart, last);

	replayer->forks += from->ways.count > 1;
	if (from->untaken != NO_INDEX && replayer->strides.count > last - mover) {
		struct condition condition = replayer->chart->nodes[mover].moves_if;
		uint32_t facts = (vec_last(&replayer->strides) - (last - mover))->facts;
		enum answer_kind is_taken = terms_judge(&replayer->terms, facts, condition);
		uint32_t taken = from->ways.items[from->ways.items[0] == from->untaken];

		if (way == NO_INDEX)
			way = !is_taken ? guessed_way(replayer, block, way_count, leg)
			      : is_taken == ANSWER_YES ? taken
						       : from->untaken;
		if (way != NO_INDEX)
			terms_learn_answer(&replayer->terms, facts, condition, way == taken);
	} else if (way == NO_INDEX) {
		way = guessed_way(replayer, block, way_count, leg);
	}
	if (way == replayer->chart->exit &&
	    replayer->chart->nodes[last].transfer == TRANSFER_TAIL_CALL) {
		const struct story *inner = take_inner_call(replayer, last, leg);

		vec_last(&replayer->strides)->inner = inner;
		make_call(replayer, last, (struct condition){0}, inner);
	}
	return way;
}

/* From a node up to the leg's end, which is not run. False if no way leads there. */
static bool run_leg(struct replayer *replayer, uint32_t node, struct leg leg, struct stride next)
{
	struct chart *chart = replayer->chart;
	const struct waypoint *end = &chart->waypoints.items[leg.end];
	uint32_t block = flow_node(chart->flow, node)->block;

	for (;;) {
		uint32_t last = chart_span(chart, block)->last;
		uint32_t untaken = chart->blocks[block].untaken;
		size_t way_count;
		uint32_t way = sole_way(chart, block, leg, &way_count);

		if (!way_count || replayer->strides.count > MAX_STEPS_OF_CALL)
			return false;
		for (; node <= last; node++, next = (struct stride){0}) {
			bool is_told = node == last && way != NO_INDEX && untaken != NO_INDEX;

			run_node(replayer, node, leg, next,
				 !is_told	  ? ANSWER_UNKNOWN
				 : way == untaken ? ANSWER_NO
						  : ANSWER_YES);
		}
		way = leave_block(replayer, block, way, way_count, leg);
		next.detour = way == NO_INDEX ? take_detour(replayer, block, leg) : NULL;
		block = next.detour ? next.detour->end : way;
		if (block == chart->exit)
			return true;
		node = chart_span(chart, block)->first;
		if (block == end->block)
			break;
	}
	for (; node < end->node; node++, next = (struct stride){0})
		run_node(replayer, node, leg, next, ANSWER_UNKNOWN);
	replayer->next_stride = next;
	return true;
}

static void learn_hit(struct replayer *replayer, const struct hit *hit)
{
	const struct waypoint *waypoint = &replayer->chart->waypoints.items[hit->waypoint];
	const uint64_t *readings = &replayer->recording->readings.items[hit->first_reading];

	/* By then a return has moved the stack pointer, as each architecture sees fit. */
	for (size_t i = hit->waypoint == RETURN_WAYPOINT; i < hit->reading_count; i++)
		processor_learn(&replayer->processor, waypoint->gauges.items[i], readings[i]);
}

static void start_afresh(struct replayer *replayer, const char *reason)
{
	add_gap(replayer, reason);
	processor_forget_all(&replayer->processor);
	replayer->next_stride = (struct stride){.follows_gap = true};
}

static struct checkpoint checkpoint_of(const struct replayer *replayer)
{
	return (struct checkpoint){
		replayer->terms.all.count,  replayer->strides.count, replayer->scenes.count,
		replayer->reckonings.count, replayer->next_sighting, replayer->next_inner_call,
		replayer->next_stride,	    replayer->forks,	     replayer->has_gap,
	};
}

/* Not of the processor and its terms. */
static void go_back_to(struct replayer *replayer, const struct checkpoint *checkpoint)
{
	replayer->strides.count = checkpoint->strides;
	replayer->scenes.count = replayer->sightings.count = checkpoint->scenes;
	replayer->reckonings.count = checkpoint->reckonings;
	replayer->next_sighting = checkpoint->sightings;
	replayer->next_inner_call = checkpoint->inner_calls;
	replayer->next_stride = checkpoint->next_stride;
	replayer->forks = checkpoint->forks;
	replayer->has_gap = checkpoint->has_gap;
	replayer->terms.is_contradicted = false;
}

/* False if it cannot have been so. `hit` is NULL at the end of a call without a return probe. */
static bool try_leg(struct replayer *replayer, uint32_t from, struct leg leg, const struct hit *hit,
		    struct guess *guess)
{
	struct stride first = replayer->next_stride;

	replayer->next_stride = (struct stride){0};
	replayer->guess = guess;

	if (guess)
		guess->count = 0;
	if (!run_leg(replayer, from, leg, first))
		return false;
	if (hit)
		learn_hit(replayer, hit);
	return !replayer->terms.is_contradicted;
}

static bool next_guess(struct guess *guess)
{
	while (guess->count &&
	       ++guess->choices[guess->count - 1] == guess->way_counts[guess->count - 1])
		guess->choices[--guess->count] = 0;
	return guess->count;
}

/* False unless there is exactly one. It leaves the replayer as it was. */
static bool find_sole_guess(struct replayer *replayer, uint32_t from, struct leg leg,
			    const struct hit *hit, struct guess *found)
{
	struct checkpoint checkpoint = checkpoint_of(replayer);
	struct processor processor = replayer->processor;
	struct guess guess = {0};
	size_t fitting = 0;
	size_t tries = 0;

	replayer->terms.keeps_journal = true;
	do {
		if (try_leg(replayer, from, leg, hit, &guess) || guess.is_too_long) {
			*found = guess;
			fitting++;
		}
		go_back_to(replayer, &checkpoint);
		terms_take_back(&replayer->terms, checkpoint.terms);
		replayer->processor = processor;
	} while (fitting < 2 && !guess.is_too_long && ++tries < MOST_GUESSES && next_guess(&guess));
	replayer->terms.keeps_journal = false;
	return fitting == 1 && !guess.count;
}

static void follow_leg(struct replayer *replayer, uint32_t from, struct leg leg,
		       const struct hit *hit)
{
	struct checkpoint checkpoint = checkpoint_of(replayer);
	const struct chart *chart = replayer->chart;
	bool is_unsure =
		chart->waypoints.items[chart->blocks[flow_node(chart->flow, from)->block].waypoint]
			.is_unsure;
	struct guess guess;

	if (try_leg(replayer, from, leg, hit,
		    is_unsure && find_sole_guess(replayer, from, leg, hit, &guess) ? &guess : NULL))
		return;
	go_back_to(replayer, &checkpoint);
	replayer->is_doubtful = true;
	start_afresh(replayer, checkpoint.strides < MAX_STEPS_OF_CALL
				       ? GAP_IMPOSSIBLE
				       : "the call ran too long to be followed");
	if (hit)
		learn_hit(replayer, hit);
}

static void tell_inner_calls_of_leg(struct replayer *replayer, uint32_t leg)
{
	const struct recording *recording = replayer->recording;
	size_t end = replayer->next_inner_call;

	while (end < recording->inner_calls.count && recording->inner_calls.items[end].leg <= leg)
		end++;
	tell_inner_calls(replayer, end);
}

static void begin(struct replayer *replayer)
{
	const struct hit *first = replayer->recording->hits.items;

	replayer->strides.count = replayer->scenes.count = replayer->sightings.count = 0;
	replayer->reckonings.count = replayer->operands.count = 0;
	replayer->next_sighting = replayer->next_inner_call = 0;
	replayer->has_gap = replayer->is_doubtful = false;
	replayer->forks = 0;
	replayer->next_stride = (struct stride){0};
	processor_start(&replayer->processor, replayer->chart, &replayer->terms);
	if (first->waypoint == ENTRY_WAYPOINT && first->reading_count)
		replayer->processor.stack_at_entry =
			replayer->recording->readings.items[first->first_reading];
	if (first->waypoint != ENTRY_WAYPOINT)
		start_afresh(replayer, "the beginning of the call is not in the trace");
	learn_hit(replayer, first);
}

void replay(struct replayer *replayer)
{
	const struct recording *recording = replayer->recording;
	const struct waypoint *waypoints = replayer->chart->waypoints.items;
	const struct hit *hit = recording->hits.items;
	uint32_t leg = 0;

	begin(replayer);
	for (; hit < vec_last(&recording->hits); hit++, leg++) {
		follow_leg(replayer, waypoints[hit->waypoint].node,
			   (struct leg){leg, hit[1].waypoint}, hit + 1);
		tell_inner_calls_of_leg(replayer, leg);
	}
	if (recording->ending)
		start_afresh(replayer, recording->ending);
	else if (hit->waypoint != RETURN_WAYPOINT)
		follow_leg(replayer, waypoints[hit->waypoint].node,
			   (struct leg){leg, RETURN_WAYPOINT}, NULL);
	tell_inner_calls_of_leg(replayer, NO_INDEX);
	replayer->result =
		replayer->processor.cells[chart_arch(replayer->chart)->result_registers[0]];
	terms_settle(&replayer->terms);
	if (replayer->terms.is_contradicted) {
		replayer->is_doubtful = true;
		add_gap(replayer,
			"the values in this call contradict each other, so events are missing");
	}
}
