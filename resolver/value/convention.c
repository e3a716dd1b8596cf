#include "resolver/value/convention.h"

#include "resolver/base/text.h"
#include "resolver/dwarf/types.h"

static bool keeps_convention(const struct vantage *vantage)
{
	const struct image *image = vantage->resolver->image;
	const struct copy *copy = vantage->spot->copy;

	/* On i386 a function may take them on the stack. A clone drops and splits parameters. */
	return image->arch->argument_registers && image->arch->machine != EM_386 && !copy->parent &&
	       !strchr(vantage->body->symbol->name, '.') && type_of(copy->die).kind != TYPE_RECORD;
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
