#include "resolver/path/recipes.h"

#include "resolver/value/formula.h"
#include "resolver/value/special.h"

struct recipe recipe_of_field(const struct chart *chart, const struct field *field)
{
	const struct fetch *fetch = field->fetch;
	struct recipe recipe = {.field = *field};

	if (!fetch || field->cast.count || field->cast.kind > CAST_HEX)
		return recipe;
	if (fetch->base <= FETCH_MASK && !fetch->depth) {
		recipe.source = SOURCE_CONSTANT;
		recipe.number = fetch->number;
	}
	if (fetch->base != FETCH_REGISTER || fetch->depth > 1)
		return recipe;
	const struct register_name *known = arch_register_named(chart_arch(chart), fetch->name);

	if (known && known->dwarf < GENERAL_CELLS) {
		recipe.source = fetch->depth ? SOURCE_SLOT : SOURCE_CELL;
		recipe.cell = (uint8_t)known->dwarf;
		recipe.number = fetch->depth ? fetch->loads[0].offset : 0;
	}
	return recipe;
}

static struct vantage vantage_of(struct chart *chart, const struct spot *spot, struct arena *arena,
				 struct arena *scratch, struct error *error)
{
	struct body *body = &chart->body;

	return (struct vantage){
		.image = body->image,
		.debug = body->debug,
		.rules = body->rules,
		.dialect = chart->dialect,
		.body = body,
		.spot = spot,
		.address = spot->stand_in ?: spot->at.address,
		.probed = spot->stand_in ?: spot->at.address,
		.detail = DETAIL_FULL,
		.arena = arena,
		.scratch = scratch,
		.error = error,
	};
}

/* The field that a scalar would have, if it were in a register. */
static struct field field_of_type(const struct vantage *vantage, const char *name,
				  struct object object)
{
	struct vantage still = *vantage;
	struct piece piece = {.kind = PIECE_VALUE, .value = value_constant(0)};
	field_vec fields = {0};

	still.move = (struct move){0};
	object.pieces = pieces_of_one(&still, piece);
	add_object(&still, &fields, (struct naming){name, name, false, false}, &object,
		   (struct cast){0});
	struct field field = fields.items[0];

	field.fetch = NULL;
	if (field.cast.kind == CAST_NONE || field.cast.kind > CAST_HEX)
		field.cast.kind = object.type.kind == TYPE_SIGNED ? CAST_SIGNED : CAST_HEX;
	field.cast.bits = (uint8_t)(8 * object.type.size);
	return field;
}

static void add_recipes(struct chart *chart, const struct vantage *vantage,
			const struct variable *variable, recipe_vec *recipes)
{
	struct object object = object_of_variable(vantage, variable);
	bool is_word = type_is_scalar(&object.type) && object.type.size &&
		       object.type.size <= vantage->image->word_size;
	field_vec fields = {0};

	add_object(vantage, &fields, (struct naming){variable->name, variable->name, false, false},
		   &object, (struct cast){0});
	vec_each(field, &fields) {
		struct recipe recipe = recipe_of_field(chart, field);

		recipe.variable = variable->origin;
		recipe.name_hash = name_hash(field->name);
		recipe.is_parameter = variable->is_parameter;
		recipe.is_constant = debug_type_link(object.type.declared).tag == TAG_CONST;
		recipe.is_new =
			variable->is_new || variable->is_ambiguous || vantage->spot->is_unsure;
		recipe.is_whole = is_word && fields.count == 1;
		if (recipe.is_whole && !recipe.source && vantage->detail == DETAIL_FULL &&
		    (!field->fetch || field->cast.kind == CAST_BITFIELD)) {
			recipe.field = field_of_type(vantage, field->name, object);
			recipe.formula = formula_of_variable(vantage, variable);
			recipe.source = recipe.formula.count ? SOURCE_FORMULA : SOURCE_NONE;
		}
		vec_push(vantage->arena, recipes, recipe);
	}
}

recipe_vec recipes_at(struct chart *chart, const struct spot *spot, struct move move,
		      enum detail detail, struct arena *arena)
{
	AUTO_ARENA struct arena scratch = {0};
	struct error error;
	struct vantage vantage = vantage_of(chart, spot, arena, &scratch, &error);
	variable_vec variables = spot_variables(&chart->body, spot, &scratch);
	recipe_vec recipes = {0};

	vantage.detail = detail;
	vantage.move = move;
	vec_each(variable, &variables) {
		if (!variable->is_ahead)
			add_recipes(chart, &vantage, variable, &recipes);
	}
	return recipes;
}

bool recipe_of_result(struct chart *chart, struct recipe *recipe, struct arena *arena)
{
	AUTO_ARENA struct arena scratch = {0};
	struct copy *routine = body_routine(&chart->body);
	struct spot spot = {SPOT_RETURN, routine->entry, .copy = routine};
	struct error error;
	struct vantage vantage = vantage_of(chart, &spot, arena, &scratch, &error);
	struct object result;

	if (!result_object(&vantage, &result) || !type_is_scalar(&result.type) ||
	    result.type.size > sizeof(uint64_t) || result.pieces.items[0].kind == PIECE_MISSING)
		return false;
	*recipe = (struct recipe){.field = field_of_type(&vantage, "ret", result)};
	return true;
}
