#include "resolver/path/reckoning.h"

#include "resolver/base/str.h"

enum {
	DEEPEST_FORMULA = 16
};

uint64_t field_number(const struct field *field, uint64_t bits)
{
	unsigned width = field->cast.bits ?: 64;

	return field->cast.kind == CAST_SIGNED ? (uint64_t)sign_extend(bits, width)
					       : low_bits(bits, width);
}

/* On words of the target. False for a result that C leaves open. */
static bool apply(enum operation_kind kind, uint64_t *left, uint64_t right, unsigned width)
{
	int64_t a = sign_extend(*left, width);
	int64_t b = sign_extend(right, width);
	const uint64_t results[] = {
		[OP_AND] = *left & right,
		[OP_OR] = *left | right,
		[OP_XOR] = *left ^ right,
		[OP_PLUS] = *left + right,
		[OP_MINUS] = *left - right,
		[OP_TIMES] = *left * right,
		[OP_SHIFT_LEFT] = *left << (right & 63),
		[OP_SHIFT_RIGHT] = low_bits(*left, width) >> (right & 63),
		[OP_SHIFT_RIGHT_SIGNED] = (uint64_t)(a >> (right & 63)),
		[OP_EQUAL] = a == b,
		[OP_AT_LEAST] = a >= b,
		[OP_ABOVE] = a > b,
		[OP_AT_MOST] = a <= b,
		[OP_BELOW] = a < b,
		[OP_UNEQUAL] = a != b,
	};

	*left = results[kind];
	return kind < OP_SHIFT_LEFT || kind > OP_SHIFT_RIGHT_SIGNED || right < width;
}

static bool work_out(const struct replayer *replayer, const struct reckoning *reckoning,
		     uint64_t *result)
{
	const uint32_t *operand = &replayer->operands.items[reckoning->first_term];
	unsigned width = replayer->processor.word_bits;
	uint64_t stack[DEEPEST_FORMULA];
	size_t depth = 0;

	vec_each(operation, &reckoning->recipe->formula) {
		bool pushes = operation->kind < OP_IN_REGISTER;

		if (pushes ? depth == DEEPEST_FORMULA : depth < 1U + (operation->kind >= OP_AND))
			return false;
		if (operation->kind == OP_CONSTANT) {
			stack[depth++] = operation->number;
		} else if (pushes) {
			const struct term *term = term_at(&replayer->terms, *operand++);

			if (!term_is_known(term, width))
				return false;
			stack[depth++] = term->bits + (uint64_t)operation->offset;
		} else if (operation->kind >= OP_AND) {
			depth--;
			if (!apply(operation->kind, &stack[depth - 1], stack[depth], width))
				return false;
		} else {
			uint64_t top = stack[depth - 1];

			stack[depth - 1] = operation->kind == OP_ADD
						   ? top + (uint64_t)operation->offset
					   : operation->kind == OP_NOT ? ~top
								       : -top;
		}
	}
	*result = depth ? stack[depth - 1] : 0;
	return depth;
}

static bool number_of(const struct replayer *replayer, const struct reckoning *reckoning,
		      uint64_t *bits)
{
	const struct recipe *recipe = reckoning->recipe;

	if (recipe->source == SOURCE_FORMULA)
		return work_out(replayer, reckoning, bits);
	const struct term *term = term_at(&replayer->terms, reckoning->first_term);

	*bits = recipe->source == SOURCE_CONSTANT ? (uint64_t)recipe->number : term->bits;
	return recipe->source == SOURCE_CONSTANT ||
	       (recipe->source && recipe->field.cast.bits <= replayer->processor.word_bits &&
		term_is_known(term, recipe->field.cast.bits));
}

static const struct sighted_value *sighted(const struct sighting *sighting, const char *name)
{
	for (size_t i = 0; sighting && i < sighting->values.count; i++) {
		if (str_equal(sighting->values.items[i].field->name, name))
			return &sighting->values.items[i];
	}
	return NULL;
}

static struct story_value value_of_sighted(const struct sighted_value *value,
					   const struct recipe *recipe)
{
	return (struct story_value){value->field, value->is_number ? NULL : value->printed,
				    field_number(value->field, value->number), recipe};
}

static void reckon_scene(struct replayer *replayer, struct scene *scene, size_t first,
			 const struct sighting *sighting)
{
	size_t count = scene->values.count;
	size_t room = count + (sighting ? sighting->values.count : 0);
	story_value_vec *values = &scene->values;

	*values = (story_value_vec){arena_alloc(replayer->arena, room, sizeof(*values->items)), 0,
				    room};
	for (size_t i = first; i < first + count; i++) {
		const struct reckoning *each = &replayer->reckonings.items[i];
		const struct field *field = &each->recipe->field;
		const struct sighted_value *seen = sighted(sighting, field->name);
		uint64_t bits;

		if (seen)
			values->items[values->count++] = value_of_sighted(seen, each->recipe);
		else if ((!replayer->is_doubtful || !scene->step) &&
			 number_of(replayer, each, &bits))
			values->items[values->count++] = (struct story_value){
				field, NULL, field_number(field, bits), each->recipe};
	}
	for (size_t i = 0; sighting && i < sighting->values.count; i++) {
		const struct sighted_value *seen = &sighting->values.items[i];
		bool is_told = false;

		for (size_t k = 0; k < values->count; k++)
			is_told |= values->items[k].field == seen->field;
		if (!is_told)
			values->items[values->count++] = value_of_sighted(seen, NULL);
	}
}

static bool has_run(const struct replayer *replayer, const struct scene *scene)
{
	if (!scene->cue || scene->cue->demand != DEMANDS_CONDITION)
		return true;
	const struct stride *stride = stride_at(replayer, scene->step);
	struct condition condition = replayer->chart->nodes[stride->node].moves_if;

	return condition.is_set &&
	       terms_judge(&replayer->terms, stride->facts, condition) == ANSWER_YES;
}

void reckon_values(struct replayer *replayer)
{
	size_t next = 0;
	size_t kept = 0;

	for (size_t i = 0; i < replayer->scenes.count; i++) {
		struct scene *scene = &replayer->scenes.items[i];
		const struct sighting *sighting = replayer->sightings.items[i];
		size_t count = scene->values.count;

		if (scene->kind == SCENE_LINE)
			reckon_scene(replayer, scene, next, sighting);
		next += count;
		if (sighting || has_run(replayer, scene))
			replayer->scenes.items[kept++] = *scene;
	}
	replayer->scenes.count = kept;
}
