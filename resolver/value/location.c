#include "resolver/value/location.h"

#include "resolver/debuginfo/dwarf/operation.h"
#include "resolver/debuginfo/types.h"
#include "resolver/value/arithmetic.h"
#include "resolver/value/frame_base.h"
#include "resolver/value/misplaced_slots.h"
#include "resolver/value/scrutiny.h"

enum {
	MAX_STACK = 16,
	MAX_PIECES = 256
};

static const char REASON_MALFORMED[] = "its DWARF location is malformed";
static const char REASON_ENTRY_VALUE[] =
	"only its value at the function's entry is known, and that register has been reused";

struct machine {
	const struct vantage *vantage;
	const struct attribute *location;
	const struct unit *unit;
	struct cursor cursor;
	struct value stack[MAX_STACK];
	size_t depth;
	struct piece piece; /* once an operation has said what the location is */
	bool is_settled;
	bool has_failed;
};

static const char *push(struct machine *machine, struct value value)
{
	if (machine->depth == MAX_STACK)
		return REASON_COMPUTED;
	machine->stack[machine->depth++] = value;
	return NULL;
}

static struct value *top(struct machine *machine)
{
	return &machine->stack[machine->depth - 1];
}

static const char *settle(struct machine *machine, struct piece piece)
{
	machine->piece = piece;
	machine->is_settled = true;
	return NULL;
}

static const char *push_with_offset(struct machine *machine, struct value value, int64_t offset)
{
	const char *reason = value_add(machine->vantage, &value, offset);

	return reason ? reason : push(machine, value);
}

static const char *push_slot(struct machine *machine, int64_t offset)
{
	struct value base;
	const char *reason = frame_base(machine->vantage, &base);

	if (!reason)
		reason = correct_frame_offset(machine->vantage, machine->location, &offset);
	return reason ? reason : push_with_offset(machine, base, offset);
}

static const char *push_static(struct machine *machine, uint64_t address)
{
	const struct resolver *owner = machine->vantage->resolver;

	/* A module's request may name one of the kernel's variables. */
	if (owner->dwarf != machine->unit->dwarf)
		owner = owner->kernel;
	return push(machine,
		    (struct value){.base = BASE_STATIC, .number = address, .rules = owner->rules});
}

static const char *push_entry_value(struct machine *machine, struct bytes inner)
{
	const struct vantage *vantage = machine->vantage;
	struct cursor cursor = cursor_at(inner, 0, false);
	uint8_t operation = cursor_u8(&cursor);
	uint64_t dwarf_register =
		operation == DW_OP_regx ? cursor_uleb(&cursor) : (uint64_t)operation - DW_OP_reg0;

	if ((operation != DW_OP_regx && dwarf_register > 31) || cursor_left(&cursor) ||
	    !vantage->body || !body_keeps_register(vantage->body, vantage->address, dwarf_register))
		return REASON_ENTRY_VALUE;
	return push(machine, value_register(dwarf_register));
}

static const char *dereference(struct machine *machine, uint64_t bits)
{
	uint32_t word = word_bits(machine->vantage);
	const char *reason =
		bits && bits <= word ? value_load(top(machine), false) : REASON_COMPUTED;

	/* A narrow load is kept as some bits of a whole word's. */
	if (!reason && bits < word) {
		top(machine)->width = (uint8_t)bits;
		top(machine)->shift = (uint8_t)(machine->unit->big_endian ? word - bits : 0);
	}
	return reason;
}

static const char *convert(struct machine *machine, uint64_t type_offset)
{
	struct type type = type_from(die_at(machine->unit, type_offset));

	if (!type_offset)
		return NULL;
	if (!type_is_scalar(&type) || 8 * type.size > word_bits(machine->vantage))
		return REASON_COMPUTED;
	return value_narrow(machine->vantage, top(machine), 8 * (uint32_t)type.size,
			    type.kind == TYPE_SIGNED);
}

static const char *rearrange(struct machine *machine, uint8_t operation, uint64_t index)
{
	struct value last = *top(machine);

	if (index >= machine->depth)
		return REASON_MALFORMED;
	struct value *deepest = top(machine) - index;

	if (operation != DW_OP_swap && operation != DW_OP_rot)
		return push(machine, *deepest);
	memmove(deepest + 1, deepest, (size_t)index * sizeof(last));
	*deepest = last;
	return NULL;
}

/* The operations that take what is on the stack. */
static const char *run_on_stack(struct machine *machine, uint8_t operation, uint64_t operand)
{
	const struct vantage *vantage = machine->vantage;

	if (machine->depth < 1U + is_binary_operation(operation))
		return REASON_MALFORMED;
	if (is_binary_operation(operation)) {
		machine->depth--;
		return apply_binary(vantage, operation, top(machine),
				    machine->stack[machine->depth]);
	}
	switch (operation) {
	case DW_OP_plus_uconst:
		return value_add(vantage, top(machine), (int64_t)operand);
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
		return apply_unary(vantage, operation, top(machine));
	case DW_OP_deref:
		return dereference(machine, word_bits(vantage));
	case DW_OP_deref_size:
		return dereference(machine, 8 * operand);
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return convert(machine, operand);
	case DW_OP_drop:
		machine->depth--;
		return NULL;
	case DW_OP_dup:
	case DW_OP_pick:
		return rearrange(machine, operation, operand);
	case DW_OP_over:
	case DW_OP_swap:
		return rearrange(machine, operation, 1);
	case DW_OP_rot:
		return rearrange(machine, operation, 2);
	case DW_OP_stack_value:
		return settle(machine, (struct piece){.kind = PIECE_VALUE, .value = *top(machine)});
	default:
		return REASON_COMPUTED;
	}
}

static const char *run_operation(struct machine *machine, struct operation op)
{
	const struct vantage *vantage = machine->vantage;
	struct value value;
	const char *reason;

	switch (op.code) {
	case DW_OP_nop:
		return NULL;
	case DW_OP_constu:
	case DW_OP_consts:
		return push(machine, value_constant(op.first));
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		if (!unit_indexed_address(machine->unit, op.first, &op.first))
			return REASON_MALFORMED;
		return push_static(machine, op.first);
	case DW_OP_addr:
		return push_static(machine, op.first);
	case DW_OP_regx:
		reason = scrutinise_register(vantage, op.first);
		return reason ? reason
			      : settle(machine, (struct piece){.kind = PIECE_VALUE,
							       .value = value_register(op.first)});
	case DW_OP_bregx:
		reason = scrutinise_register(vantage, op.first);
		return reason ? reason
			      : push_with_offset(machine, value_register(op.first), op.second);
	case DW_OP_fbreg:
		return push_slot(machine, (int64_t)op.first);
	case DW_OP_call_frame_cfa:
		reason = frame_address(vantage, &value, NULL);
		return reason ? reason : push(machine, value);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(machine, op.block);
	case DW_OP_implicit_value:
		return settle(machine, (struct piece){.kind = PIECE_BYTES, .bytes = op.block});
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return settle(machine, (struct piece){.kind = PIECE_POINTER,
						      .target = die_at_section_offset(machine->unit,
										      op.first),
						      .target_offset = op.second});
	case DW_OP_GNU_parameter_ref:
		return "the compiler removed this parameter from the function";
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return "it is thread-local, which a probe cannot reach";
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
	case DW_OP_GNU_variable_value:
		return REASON_COMPUTED;
	default:
		return run_on_stack(machine, op.code, op.first);
	}
}

static void note_failure(struct machine *machine, const char *reason)
{
	if (reason && !machine->has_failed) {
		settle(machine, (struct piece){.kind = PIECE_MISSING, .reason = reason});
		machine->has_failed = true;
	}
}

static struct piece take_piece(struct machine *machine)
{
	struct piece piece = {.kind = PIECE_MISSING, .reason = REASON_OPTIMISED_OUT};

	if (machine->is_settled)
		piece = machine->piece;
	else if (machine->depth)
		piece = (struct piece){.kind = PIECE_MEMORY, .value = *top(machine)};
	machine->depth = 0;
	machine->is_settled = machine->has_failed = false;
	return piece;
}

piece_vec pieces_of_one(const struct vantage *vantage, struct piece piece)
{
	piece.size = WHOLE_OBJECT;
	return (piece_vec){arena_copy(vantage->scratch, &piece, 1, sizeof(piece)), 1, 1};
}

piece_vec pieces_missing(const struct vantage *vantage, const char *reason)
{
	return pieces_of_one(vantage, (struct piece){.kind = PIECE_MISSING, .reason = reason});
}

piece_vec evaluate_location(const struct vantage *vantage, const struct attribute *location,
			    struct bytes expression)
{
	const struct unit *unit = location->owner.unit;
	struct machine machine = {
		.vantage = vantage,
		.location = location,
		.unit = unit,
		.cursor = cursor_at(expression, 0, unit->big_endian),
	};
	piece_vec pieces = {0};
	uint64_t start = 0;

	while (cursor_left(&machine.cursor) && pieces.count < MAX_PIECES) {
		struct operation op = read_operation(&machine.cursor, unit);

		if (machine.cursor.overrun)
			return pieces_missing(vantage, REASON_MALFORMED);
		if (op.code == DW_OP_GNU_uninit) {
			note_failure(&machine, "it has not been set yet");
		} else if (op.code != DW_OP_piece && op.code != DW_OP_bit_piece) {
			note_failure(&machine, machine.is_settled ? REASON_MALFORMED
								  : run_operation(&machine, op));
		} else {
			if (op.first > UINT32_MAX)
				return pieces_missing(vantage, REASON_MALFORMED);
			note_failure(&machine, op.second ? REASON_COMPUTED : NULL);
			struct piece piece = take_piece(&machine);

			piece.start = start;
			piece.size = op.code == DW_OP_piece ? 8 * op.first : op.first;
			start += piece.size;
			vec_push(vantage->scratch, &pieces, piece);
		}
	}
	return pieces.count ? pieces : pieces_of_one(vantage, take_piece(&machine));
}
