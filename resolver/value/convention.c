#include "resolver/value/convention.h"

#include "resolver/base/text.h"

bool fits_result_registers(const struct image *image, const struct type *type)
{
	size_t count = image->arch->result_registers[1] == NO_REGISTER ? 1 : 2;

	return type_is_scalar(type) && type->size <= count * image->word_size;
}

/* Room for a result may be passed as a hidden first parameter, which shifts the others. */
static bool may_have_result_pointer(const struct image *image, struct debug_ref function)
{
	struct type type = type_of(function);

	if (type.kind == TYPE_FLOAT)
		return type.size > sizeof(double) ||
		       debug_type_link(type.plain).tag == TAG_ODD_FLOAT;
	return type.kind != TYPE_VOID && !fits_result_registers(image, &type);
}

static bool keeps_convention(const struct vantage *vantage)
{
	const struct image *image = vantage->image;
	const struct copy *copy = vantage->spot->copy;

	/* A clone drops and splits parameters. */
	return image->arch->argument_registers && !image->arch->may_pass_on_stack &&
	       !copy->parent && !strchr(vantage->body->symbol->name, '.') &&
	       !may_have_result_pointer(image, copy->ref);
}

/* Certain only while each parameter so far takes exactly one register. */
static uint16_t passing_register(const struct vantage *vantage, struct debug_ref variable)
{
	const struct image *image = vantage->image;
	const uint16_t *next = image->arch->argument_registers;
	const struct scope *scope = copy_origin_scope(vantage->body, vantage->spot->copy);

	vec_each(declared, &scope->variables) {
		if (!declared->is_parameter)
			continue;
		struct type type = type_of(declared->ref);

		if (*next == NO_REGISTER || !type_is_scalar(&type) || type.size > image->word_size)
			break;
		if (debug_ref_equal(declared->ref, debug_origin(variable)))
			return *next;
		next++;
	}
	return NO_REGISTER;
}

bool passed_pieces(const struct vantage *vantage, struct debug_ref variable, piece_vec *pieces)
{
	uint16_t passed_in = vantage_is_at_routine_entry(vantage) && keeps_convention(vantage)
				     ? passing_register(vantage, variable)
				     : NO_REGISTER;

	if (passed_in == NO_REGISTER)
		return false;
	*pieces = pieces_of_one(
		vantage, (struct piece){.kind = PIECE_VALUE, .value = value_register(passed_in)});
	return true;
}

size_t argument_number(const struct vantage *vantage, uint64_t dwarf_register)
{
	const uint16_t *registers = vantage->image->arch->argument_registers;

	for (size_t i = 0; registers && registers[i] != NO_REGISTER; i++) {
		if (registers[i] == dwarf_register)
			return i + 1;
	}
	return 0;
}
