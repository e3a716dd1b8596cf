#include "resolver/value/convention.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/types.h"

bool fits_result_registers(const struct image *image, const struct type *type)
{
	size_t count = image->arch->result_registers[1] == NO_REGISTER ? 1 : 2;

	return type_is_scalar(type) && type->size <= count * image->word_size;
}

/* Room for a result may be passed as a hidden first parameter, which shifts the others. */
static bool may_have_result_pointer(const struct image *image, struct die function)
{
	struct type type = type_of(function);

	if (type.kind == TYPE_FLOAT)
		return type.size > sizeof(double) ||
		       die_number(type.plain, DW_AT_encoding, 0) != DW_ATE_float;
	return type.kind != TYPE_VOID && !fits_result_registers(image, &type);
}

static bool keeps_convention(const struct vantage *vantage)
{
	const struct image *image = vantage->resolver->image;
	const struct copy *copy = vantage->spot->copy;

	/* On i386 a function may take them on the stack. A clone drops and splits parameters. */
	return image->arch->argument_registers && image->arch->machine != EM_386 && !copy->parent &&
	       !strchr(vantage->body->symbol->name, '.') &&
	       !may_have_result_pointer(image, copy->die);
}

/* Certain only while each parameter so far takes exactly one register. */
static uint16_t passing_register(const struct vantage *vantage, struct die variable)
{
	const struct image *image = vantage->resolver->image;
	const uint16_t *next = image->arch->argument_registers;

	die_each_child(child, die_origin(vantage->spot->copy->die)) {
		if (die_tag(child) != DW_TAG_formal_parameter)
			continue;
		struct type type = type_of(child);

		if (*next == NO_REGISTER || !type_is_scalar(&type) || type.size > image->word_size)
			break;
		if (die_same(child, die_origin(variable)))
			return *next;
		next++;
	}
	return NO_REGISTER;
}

bool passed_pieces(const struct vantage *vantage, struct die variable, piece_vec *pieces)
{
	uint16_t passed_in = vantage_is_at_host_entry(vantage) && keeps_convention(vantage)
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
	const uint16_t *registers = vantage->resolver->image->arch->argument_registers;

	for (size_t i = 0; registers && registers[i] != NO_REGISTER; i++) {
		if (registers[i] == dwarf_register)
			return i + 1;
	}
	return 0;
}
