#include "resolver/debuginfo/dwarf/locations.h"

#include "resolver/debuginfo/dwarf/references.h"

#define THREAD_LOCAL "it is thread-local, which a probe cannot reach"

/* What comes after an opcode, and so which members of its operation are read from there. */
enum operands {
	NOTHING,
	NUMBER,
	BYTE,
	SIGNED_NUMBER,
	OFFSET,
	UNSIGNED_OFFSET,
	NUMBER_AND_OFFSET,
	TWO_NUMBERS,
	BYTE_AND_NUMBER,
	TWO_BYTES,
	FOUR_BYTES,
	ADDRESS,
	REFERENCE,
	REFERENCE_AND_OFFSET,
	BLOCK,
	NUMBER_AND_BLOCK,
};

struct opcode {
	bool is_known;
	enum operands operands;
	struct operation operation;
};

#define OPCODE(operands, ...)               \
	{                                   \
		true, operands,             \
		{                           \
			.kind = __VA_ARGS__ \
		}                           \
	}

static const struct opcode opcodes[UINT8_MAX + 1] = {
	[DW_OP_addr] = OPCODE(ADDRESS, OP_STATIC),
	[DW_OP_addrx] = OPCODE(NUMBER, OP_STATIC),
	[DW_OP_constu] = OPCODE(NUMBER, OP_CONSTANT),
	[DW_OP_consts] = OPCODE(SIGNED_NUMBER, OP_CONSTANT),
	[DW_OP_regx] = OPCODE(NUMBER, OP_IN_REGISTER),
	[DW_OP_bregx] = OPCODE(NUMBER_AND_OFFSET, OP_REGISTER_PLUS),
	[DW_OP_fbreg] = OPCODE(OFFSET, OP_SLOT),
	[DW_OP_call_frame_cfa] = OPCODE(NOTHING, OP_FRAME),
	[DW_OP_entry_value] = OPCODE(BLOCK, OP_ENTRY_REGISTER),
	[DW_OP_implicit_value] = OPCODE(BLOCK, OP_BYTES),
	[DW_OP_implicit_pointer] = OPCODE(REFERENCE_AND_OFFSET, OP_POINTER_TO),
	[DW_OP_piece] = OPCODE(NUMBER, OP_PIECE),
	[DW_OP_bit_piece] = OPCODE(TWO_NUMBERS, OP_PIECE),
	[DW_OP_stack_value] = OPCODE(NOTHING, OP_IS_VALUE),
	[DW_OP_plus_uconst] = OPCODE(UNSIGNED_OFFSET, OP_ADD),
	[DW_OP_deref] = OPCODE(NOTHING, OP_LOAD),
	[DW_OP_deref_size] = OPCODE(BYTE, OP_LOAD),
	[DW_OP_convert] = OPCODE(NUMBER, OP_CONVERT),
	[DW_OP_drop] = OPCODE(NOTHING, OP_DROP),
	[DW_OP_dup] = OPCODE(NOTHING, OP_PICK),
	[DW_OP_over] = OPCODE(NOTHING, OP_PICK, .number = 1),
	[DW_OP_pick] = OPCODE(BYTE, OP_PICK),
	[DW_OP_swap] = OPCODE(NOTHING, OP_ROTATE, .number = 1),
	[DW_OP_rot] = OPCODE(NOTHING, OP_ROTATE, .number = 2),
	[DW_OP_abs] = OPCODE(NOTHING, OP_ABS),
	[DW_OP_neg] = OPCODE(NOTHING, OP_NEGATE),
	[DW_OP_not] = OPCODE(NOTHING, OP_NOT),
	[DW_OP_and] = OPCODE(NOTHING, OP_AND),
	[DW_OP_or] = OPCODE(NOTHING, OP_OR),
	[DW_OP_xor] = OPCODE(NOTHING, OP_XOR),
	[DW_OP_plus] = OPCODE(NOTHING, OP_PLUS),
	[DW_OP_minus] = OPCODE(NOTHING, OP_MINUS),
	[DW_OP_mul] = OPCODE(NOTHING, OP_TIMES),
	[DW_OP_div] = OPCODE(NOTHING, OP_DIVIDE),
	[DW_OP_mod] = OPCODE(NOTHING, OP_MODULO),
	[DW_OP_shl] = OPCODE(NOTHING, OP_SHIFT_LEFT),
	[DW_OP_shr] = OPCODE(NOTHING, OP_SHIFT_RIGHT),
	[DW_OP_shra] = OPCODE(NOTHING, OP_SHIFT_RIGHT_SIGNED),
	[DW_OP_eq] = OPCODE(NOTHING, OP_EQUAL),
	[DW_OP_ge] = OPCODE(NOTHING, OP_AT_LEAST),
	[DW_OP_gt] = OPCODE(NOTHING, OP_ABOVE),
	[DW_OP_le] = OPCODE(NOTHING, OP_AT_MOST),
	[DW_OP_lt] = OPCODE(NOTHING, OP_BELOW),
	[DW_OP_ne] = OPCODE(NOTHING, OP_UNEQUAL),
	[DW_OP_GNU_uninit] = OPCODE(NOTHING, OP_LOST, .reason = "it has not been set yet"),
	[DW_OP_GNU_parameter_ref] =
		OPCODE(FOUR_BYTES, OP_LOST,
		       .reason = "the compiler removed this parameter from the function"),
	[DW_OP_form_tls_address] = OPCODE(NOTHING, OP_LOST, .reason = THREAD_LOCAL),
	[DW_OP_constx] = OPCODE(NUMBER, OP_LOST, .reason = THREAD_LOCAL),
	/* These are only stepped over, for the sake of the pieces behind them. */
	[DW_OP_xderef] = OPCODE(NOTHING, OP_UNKNOWN),
	[DW_OP_push_object_address] = OPCODE(NOTHING, OP_UNKNOWN),
	[DW_OP_xderef_size] = OPCODE(BYTE, OP_UNKNOWN),
	[DW_OP_reinterpret] = OPCODE(NUMBER, OP_UNKNOWN),
	[DW_OP_regval_type] = OPCODE(TWO_NUMBERS, OP_UNKNOWN),
	[DW_OP_deref_type] = OPCODE(BYTE_AND_NUMBER, OP_UNKNOWN),
	[DW_OP_const_type] = OPCODE(NUMBER_AND_BLOCK, OP_UNKNOWN),
	[DW_OP_skip] = OPCODE(TWO_BYTES, OP_UNKNOWN),
	[DW_OP_bra] = OPCODE(TWO_BYTES, OP_UNKNOWN),
	[DW_OP_call2] = OPCODE(TWO_BYTES, OP_UNKNOWN),
	[DW_OP_call4] = OPCODE(FOUR_BYTES, OP_UNKNOWN),
	[DW_OP_call_ref] = OPCODE(REFERENCE, OP_UNKNOWN),
	[DW_OP_GNU_variable_value] = OPCODE(REFERENCE, OP_UNKNOWN),
};

/* What GCC had before DWARF 5 did. */
static const uint8_t standard_codes[UINT8_MAX + 1] = {
	[DW_OP_GNU_addr_index] = DW_OP_addrx,
	[DW_OP_GNU_const_index] = DW_OP_constx,
	[DW_OP_GNU_entry_value] = DW_OP_entry_value,
	[DW_OP_GNU_implicit_pointer] = DW_OP_implicit_pointer,
	[DW_OP_GNU_convert] = DW_OP_convert,
	[DW_OP_GNU_reinterpret] = DW_OP_reinterpret,
	[DW_OP_GNU_regval_type] = DW_OP_regval_type,
	[DW_OP_GNU_deref_type] = DW_OP_deref_type,
	[DW_OP_GNU_const_type] = DW_OP_const_type,
	[DW_OP_GNU_push_tls_address] = DW_OP_form_tls_address,
};

static void read_operands(struct cursor *cursor, const struct unit *unit, enum operands operands,
			  struct operation *op)
{
	if (operands == NUMBER || operands == NUMBER_AND_OFFSET || operands == TWO_NUMBERS ||
	    operands == NUMBER_AND_BLOCK)
		op->number = cursor_uleb(cursor);
	else if (operands == BYTE || operands == BYTE_AND_NUMBER)
		op->number = cursor_u8(cursor);
	else if (operands == SIGNED_NUMBER)
		op->number = (uint64_t)cursor_sleb(cursor);
	else if (operands == TWO_BYTES || operands == FOUR_BYTES)
		op->number = cursor_uint(cursor, operands == TWO_BYTES ? 2 : 4);
	else if (operands == ADDRESS)
		op->number = cursor_uint(cursor, unit->address_size);
	else if (operands == REFERENCE || operands == REFERENCE_AND_OFFSET)
		op->number = cursor_uint(cursor, unit->offset_size);

	if (operands == OFFSET || operands == NUMBER_AND_OFFSET || operands == REFERENCE_AND_OFFSET)
		op->offset = cursor_sleb(cursor);
	else if (operands == UNSIGNED_OFFSET || operands == TWO_NUMBERS ||
		 operands == BYTE_AND_NUMBER)
		op->offset = (int64_t)cursor_uleb(cursor);
	else if (operands == BLOCK || operands == NUMBER_AND_BLOCK)
		op->bytes = cursor_take(cursor, operands == BLOCK ? cursor_uleb(cursor)
								  : cursor_u8(cursor));
}

/* NO_REGISTER unless the expression is one register, and no more. */
static uint64_t sole_register(struct bytes expression)
{
	struct cursor cursor = cursor_at(expression, 0, false);
	uint8_t code = cursor_u8(&cursor);
	uint64_t number = code == DW_OP_regx ? cursor_uleb(&cursor) : (uint64_t)code - DW_OP_reg0;

	return (code == DW_OP_regx || number <= 31) && !cursor_left(&cursor) ? number : NO_REGISTER;
}

/* Turns what was read into the terms of records.h: bits for bytes, and refs for offsets. */
static void translate(struct cursor *cursor, const struct unit *unit, uint8_t code,
		      struct operation *op)
{
	if (op->kind == OP_PIECE && op->number > UINT32_MAX)
		cursor_fail(cursor);
	else if (code == DW_OP_piece || code == DW_OP_deref_size)
		op->number *= 8;
	else if (code == DW_OP_deref)
		op->number = 8 * (uint64_t)unit->address_size;
	else if (code == DW_OP_addrx && !unit_indexed_address(unit, op->number, &op->number))
		op->kind = OP_MALFORMED;
	else if (code == DW_OP_entry_value)
		op->number = sole_register(op->bytes);
	else if (code == DW_OP_implicit_pointer)
		op->ref = die_ref(die_at_section_offset(unit, op->number));
	else if (code == DW_OP_convert && op->number)
		op->ref = (struct debug_ref){&unit->common, (uint32_t)op->number, 0};
}

static struct operation read_operation(struct cursor *cursor, const struct unit *unit)
{
	uint8_t code = cursor_u8(cursor);

	if (code >= DW_OP_const1u && code <= DW_OP_const8s) {
		size_t size = (size_t)1 << ((code - DW_OP_const1u) / 2);

		return (struct operation){.kind = OP_CONSTANT,
					  .number = code % 2 ? (uint64_t)cursor_int(cursor, size)
							     : cursor_uint(cursor, size)};
	}
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return (struct operation){.kind = OP_CONSTANT, .number = code - DW_OP_lit0};
	if (code >= DW_OP_reg0 && code <= DW_OP_reg31)
		return (struct operation){.kind = OP_IN_REGISTER, .number = code - DW_OP_reg0};
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return (struct operation){.kind = OP_REGISTER_PLUS,
					  .number = code - DW_OP_breg0,
					  .offset = cursor_sleb(cursor)};
	code = standard_codes[code] ?: code;
	/* What follows an operation that we do not know cannot be found. */
	if (!opcodes[code].is_known) {
		cursor->at = cursor->end;
		return (struct operation){.kind = OP_UNKNOWN};
	}
	struct operation op = opcodes[code].operation;

	read_operands(cursor, unit, opcodes[code].operands, &op);
	translate(cursor, unit, code, &op);
	return op;
}

static void add_constant(const struct location *constant, operation_vec *operations,
			 struct arena *arena)
{
	struct attribute attribute = {die_of(constant->owner), DW_AT_const_value,
				      constant->encoding, constant->number, constant->bytes};

	if (attribute_is_block(&attribute)) {
		vec_push(arena, operations, {.kind = OP_BYTES, .bytes = attribute.block});
	} else if (attribute_string(&attribute) || attribute.form == DW_FORM_addr) {
		vec_push(arena, operations,
			 {.kind = OP_LOST, .reason = "it is a constant that a probe cannot give"});
	} else {
		vec_push(arena, operations, {.kind = OP_CONSTANT, .number = attribute.number});
		vec_push(arena, operations, {.kind = OP_IS_VALUE});
	}
}

operation_vec dwarf_operations(const struct location *location, const struct stay *stay,
			       struct arena *arena)
{
	const struct unit *unit = unit_from(location->owner.unit);
	struct cursor cursor = cursor_at(stay->expression, 0, unit->big_endian);
	operation_vec operations = {0};

	if (location->kind == LOCATION_CONSTANT) {
		add_constant(location, &operations, arena);
		return operations;
	}
	while (cursor_left(&cursor)) {
		if (*cursor.at == DW_OP_nop)
			cursor.at++;
		else
			vec_push(arena, &operations, read_operation(&cursor, unit));
	}
	if (cursor.overrun) {
		operations.count = 0;
		vec_push(arena, &operations, {.kind = OP_MALFORMED});
	}
	return operations;
}

static struct location location_from(const struct attribute *attribute)
{
	enum location_kind kind = attribute_is_block(attribute) ? LOCATION_FIXED : LOCATION_LIST;

	return (struct location){
		.kind = attribute->name == DW_AT_const_value ? LOCATION_CONSTANT : kind,
		.is_of_parameter = die_tag(attribute->owner) == DW_TAG_formal_parameter,
		.owner = die_ref(attribute->owner),
		.encoding = attribute->form,
		.number = attribute->number,
		.bytes = attribute->block,
	};
}

struct location dwarf_location(struct debug_ref variable)
{
	struct die die = die_of(variable);
	struct attribute attribute;

	if (die_inherited(die, DW_AT_location, &attribute) ||
	    die_inherited(die, DW_AT_const_value, &attribute))
		return location_from(&attribute);
	return (struct location){0};
}

struct location dwarf_frame_base(struct debug_ref function)
{
	struct attribute attribute;

	if (die_attribute(die_of(function), DW_AT_frame_base, &attribute))
		return location_from(&attribute);
	return (struct location){0};
}
