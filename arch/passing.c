#include "arch/passing.h"

static bool is_like_integer(const struct arch *arch, uint64_t size, unsigned most_words)
{
	return size && size <= (uint64_t)most_words * arch->word_size && !(size & (size - 1));
}

static bool is_returned_in_memory(const struct arch *arch, struct argument_shape result)
{
	const struct convention *convention = arch->convention;

	if (!result.is_record)
		return result.size > arch->word_size && arch->result_registers[1] == NO_REGISTER;
	if (convention->record_result_is_like_integer)
		return !is_like_integer(arch, result.size, 2);
	return !convention->record_result_size || result.size > convention->record_result_size;
}

struct passing passing_start(const struct arch *arch, struct argument_shape result,
			     bool uses_registers)
{
	struct passing passing = {arch, uses_registers ? 0 : arch->convention->register_count, 0};
	struct argument_shape address = {arch->word_size, arch->word_size, false};
	struct passed hidden;

	if (is_returned_in_memory(arch, result) && !arch->convention->has_result_address_register)
		passing_next(&passing, address, &hidden);
	return passing;
}

static bool is_by_reference(const struct arch *arch, struct argument_shape shape)
{
	switch (arch->convention->by_reference) {
	case REFERENCE_ABOVE_TWO_WORDS:
		return shape.size > 2 * (uint64_t)arch->word_size;
	case REFERENCE_UNLESS_LIKE_INTEGER:
		return !is_like_integer(arch, shape.size, 1);
	case REFERENCE_ALWAYS:
		return shape.is_record;
	default:
		return false;
	}
}

static bool is_paired(const struct arch *arch, struct argument_shape shape, bool is_on_stack)
{
	bool is_aligned = shape.alignment > arch->word_size;

	switch (arch->convention->pairing) {
	case PAIRING_ON_STACK:
		return is_aligned && is_on_stack;
	case PAIRING_ALIGNED:
		return is_aligned;
	case PAIRING_ALIGNED_RECORDS:
		return is_aligned && shape.is_record;
	case PAIRING_WIDE:
		return shape.size > arch->word_size;
	default:
		return false;
	}
}

/* False if it is not known how many it takes. */
static bool take_registers(struct passing *passing, struct argument_shape shape,
			   struct passed *passed)
{
	const struct convention *convention = passing->arch->convention;

	if (passing->next_register == convention->register_count ||
	    (convention->largest_in_registers && shape.size > convention->largest_in_registers))
		return true;
	if (is_paired(passing->arch, shape, false))
		passing->next_register += passing->next_register % 2;
	uint32_t left = convention->register_count - passing->next_register;

	passed->first_register = passing->next_register;
	if (passed->slot_count <= left)
		passed->register_count = (uint32_t)passed->slot_count;
	else if (convention->overflow == OVERFLOW_SPLITS)
		passed->register_count = left;
	else if (convention->overflow == OVERFLOW_ENDS_REGISTERS)
		passing->next_register = convention->register_count;
	else /* Old clangs split an integer that the ABI has skip the registers. */
		return convention->overflow == OVERFLOW_SKIPS && shape.is_record;
	passing->next_register += passed->register_count;
	return true;
}

bool passing_next(struct passing *passing, struct argument_shape shape, struct passed *passed)
{
	const struct arch *arch = passing->arch;

	*passed =
		(struct passed){.slot_count = (shape.size + arch->word_size - 1) / arch->word_size};
	passed->is_by_reference = is_by_reference(arch, shape);
	if (passed->is_by_reference || (!shape.size && arch->convention->empty_takes_slot)) {
		shape = (struct argument_shape){arch->word_size, arch->word_size, false};
		passed->slot_count = 1;
	}
	if (!take_registers(passing, shape, passed))
		return false;
	if (passed->register_count == passed->slot_count)
		return true;
	if (!passed->register_count && is_paired(arch, shape, true))
		passing->next_stack_slot += passing->next_stack_slot % 2;
	passed->first_stack_slot = passing->next_stack_slot;
	passing->next_stack_slot += passed->slot_count - passed->register_count;
	return true;
}

struct word_place passed_word(const struct arch *arch, const struct passed *passed, uint64_t word)
{
	const struct convention *convention = arch->convention;
	uint64_t slot = convention->slots_descend ? passed->slot_count - 1 - word : word;

	if (slot < passed->register_count)
		return (struct word_place){
			.dwarf_register = convention->registers[passed->first_register + slot]};
	int64_t index = (int64_t)(passed->first_stack_slot + slot - passed->register_count);

	return (struct word_place){
		.dwarf_register = convention->stack_base ?: arch->stack_pointer,
		.is_in_memory = true,
		.offset = convention->stack_start +
			  (convention->slots_descend ? -1 - index : index) * arch->word_size,
	};
}
