#include "resolver/browse/ifuncs.h"

#include "resolver/debuginfo/addresses.h"

/* The cells that hold a constant, when the instructions are taken in the order that they stand. */
struct constants {
	bool is_known[CELL_COUNT];
	uint64_t values[CELL_COUNT];
};

const struct symbol *ifunc_named(const struct resolver *resolver, const char *name)
{
	const struct symbols *symbols = &resolver->image->symbols;
	const struct symbol *symbol = symbol_named(symbols, name);

	while (symbol && (symbol->type != STT_GNU_IFUNC || !symbol->is_code))
		symbol = symbol_next_namesake(symbols, symbol);
	return symbol;
}

static bool value_of(const struct constants *constants, struct operand operand, uint64_t *value)
{
	*value = operand.cell < CELL_COUNT ? constants->values[operand.cell]
					   : (uint64_t)operand.number;
	return operand.cell >= CELL_COUNT || constants->is_known[operand.cell];
}

/* Whether it gives a constant. */
static bool carry_out(struct constants *constants, const struct deed *deed)
{
	uint64_t left = 0;
	uint64_t right = 0;

	if (deed->kind == DEED_STORE || deed->result >= CELL_COUNT)
		return false;
	bool is_known = value_of(constants, deed->left, &left) &&
			(deed->kind == DEED_COPY ||
			 (deed->kind == DEED_ADD && value_of(constants, deed->right, &right)));

	constants->values[deed->result] = low_bits(left + right, deed->bits);
	return constants->is_known[deed->result] = is_known;
}

static void add_routine_at(struct functions *functions, uint64_t address, u32_vec *routines,
			   struct arena *arena)
{
	uint32_t routine = routine_at(functions, address);

	if (routine != NO_INDEX && routine_symbol(functions, routine)->address == address)
		vec_push(arena, routines, routine);
}

/* A short instruction makes an address only to the page, and any routine may happen to be there. */
static bool is_upper_part(uint64_t address, uint64_t here, const struct instruction *instruction)
{
	enum {
		PAGE_BITS = 12
	};

	return instruction->length <= sizeof(uint32_t) &&
	       (!low_bits(address, PAGE_BITS) || !low_bits(address - here, PAGE_BITS));
}

/* Returns the constant that the instruction leaves, if that may be a whole address; else 0. */
static uint64_t step(const struct arch *arch, const struct code *code, size_t offset,
		     const struct instruction *instruction, struct constants *constants)
{
	struct deeds deeds = {.target = NO_CELL};
	uint64_t made = 0;
	bool is_relative = arch->relative_address && arch->relative_address(code, offset, &made);

	arch->replay.describe(code, offset, &deeds);
	for (size_t i = 0; i < deeds.count && !is_relative; i++) {
		if (carry_out(constants, &deeds.items[i]) && deeds.items[i].result < GENERAL_CELLS)
			made = constants->values[deeds.items[i].result];
	}
	for (size_t cell = 0; cell < GENERAL_CELLS && (is_relative || !deeds.is_whole); cell++) {
		if (instruction->writes >> cell & 1) {
			constants->is_known[cell] = is_relative;
			constants->values[cell] = made;
		}
	}
	return is_relative && is_upper_part(made, code->address + offset, instruction) ? 0 : made;
}

struct implementations ifunc_implementations(struct resolver *resolver, const struct symbol *ifunc,
					     struct arena *arena)
{
	const struct arch *arch = resolver->image->arch;
	struct code code = image_code(resolver->image, ifunc);
	struct constants constants = {0};
	struct instruction instruction;
	struct implementations found = {0};

	if (ifunc->size)
		code.size = (size_t)MIN(code.size, ifunc->size);
	for (size_t offset = 0; arch->replay.describe && offset < code.size &&
				arch->decode(&code, offset, &instruction) && instruction.length;
	     offset += instruction.length) {
		uint64_t made = step(arch, &code, offset, &instruction, &constants);

		found.calls_out |= instruction.flow == FLOW_CALL;
		if (made)
			add_routine_at(&resolver->debug->functions, made, &found.routines, arena);
	}
	vec_sort_unique(&found.routines, compare_u32);
	return found;
}
