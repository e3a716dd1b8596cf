#include "resolver/value/location.h"

#include "resolver/debuginfo/types.h"
#include "resolver/value/arithmetic.h"
#include "resolver/value/frame_base.h"
#include "resolver/value/misplaced_slots.h"

enum {
	MAX_STACK = 16,
	MAX_PIECES = 256
};

#define REASON_MALFORMED "its DWARF location is malformed"

struct machine {
	const struct vantage *vantage;
	const struct location *location;
	struct value stack[MAX_STACK];
	size_t depth;
	struct piece piece; /* once an operation has said what the location is */
	bool is_settled;
	bool has_failed;
};

static bool push(struct machine *machine, struct value value)
{
	if (machine->depth == MAX_STACK)
		return vantage_fail(machine->vantage, REASON_COMPUTED);
	machine->stack[machine->depth++] = value;
	return true;
}

static struct value *top(struct machine *machine)
{
	return &machine->stack[machine->depth - 1];
}

static bool settle(struct machine *machine, struct piece piece)
{
	machine->piece = piece;
	machine->is_settled = true;
	return true;
}

static bool push_with_offset(struct machine *machine, struct value value, int64_t offset)
{
	return value_add(machine->vantage, &value, offset) && push(machine, value);
}

static bool push_slot(struct machine *machine, int64_t offset)
{
	struct value base;

	return frame_base(machine->vantage, &base) &&
	       correct_frame_offset(machine->vantage, machine->location, &offset) &&
	       push_with_offset(machine, base, offset);
}

static bool push_static(struct machine *machine, uint64_t address)
{
	/* A module's request may name one of the kernel's variables. */
	const struct rules *rules =
		rules_of_image(machine->vantage->rules, machine->location->owner.unit->image);

	return push(machine,
		    (struct value){.base = BASE_STATIC, .number = address, .rules = rules});
}

static bool push_entry_value(struct machine *machine, uint64_t dwarf_register)
{
	const struct vantage *vantage = machine->vantage;

	if (!vantage->body || !body_keeps_register(vantage->body, vantage->address, dwarf_register))
		return vantage_fail(vantage, "only its value at the function's entry is known, and "
					     "that register has been reused");
	return push(machine, value_register(dwarf_register));
}

static bool dereference(struct machine *machine, uint64_t bits)
{
	const struct vantage *vantage = machine->vantage;
	uint32_t word = word_bits(vantage);

	if (!bits || bits > word)
		return vantage_fail(vantage, REASON_COMPUTED);
	if (!value_load(vantage, top(machine), false))
		return false;
	/* A narrow load is kept as some bits of a whole word's. */
	if (bits < word) {
		top(machine)->width = (uint8_t)bits;
		top(machine)->shift = (uint8_t)(vantage->image->big_endian ? word - bits : 0);
	}
	return true;
}

static bool convert(struct machine *machine, struct debug_ref to)
{
	struct type type = type_from(to);

	if (!to.unit)
		return true;
	if (!type_is_scalar(&type) || 8 * type.size > word_bits(machine->vantage))
		return vantage_fail(machine->vantage, REASON_COMPUTED);
	return value_narrow(machine->vantage, top(machine), 8 * (uint32_t)type.size,
			    type.kind == TYPE_SIGNED);
}

static bool rearrange(struct machine *machine, enum operation_kind operation, uint64_t index)
{
	struct value last = *top(machine);

	if (index >= machine->depth)
		return vantage_fail(machine->vantage, REASON_MALFORMED);
	struct value *deepest = top(machine) - index;

	if (operation == OP_PICK)
		return push(machine, *deepest);
	memmove(deepest + 1, deepest, (size_t)index * sizeof(last));
	*deepest = last;
	return true;
}

/* The operations that take what is on the stack. */
static bool run_on_stack(struct machine *machine, const struct operation *op)
{
	const struct vantage *vantage = machine->vantage;
	bool is_binary = op->kind >= OP_AND;

	if (machine->depth < 1U + is_binary)
		return vantage_fail(vantage, REASON_MALFORMED);
	if (is_binary) {
		machine->depth--;
		return apply_binary(vantage, op->kind, top(machine),
				    machine->stack[machine->depth]);
	}
	switch (op->kind) {
	case OP_ADD:
		return value_add(vantage, top(machine), op->offset);
	case OP_LOAD:
		return dereference(machine, op->number);
	case OP_CONVERT:
		return convert(machine, op->ref);
	case OP_DROP:
		machine->depth--;
		return true;
	case OP_PICK:
	case OP_ROTATE:
		return rearrange(machine, op->kind, op->number);
	case OP_IS_VALUE:
		return settle(machine, (struct piece){.kind = PIECE_VALUE, .value = *top(machine)});
	default:
		return apply_unary(vantage, op->kind, top(machine));
	}
}

static bool run_operation(struct machine *machine, const struct operation *op)
{
	const struct vantage *vantage = machine->vantage;
	struct value value;

	if (op->kind == OP_LOST)
		return vantage_fail(vantage, "%s", op->reason);
	if (op->kind == OP_MALFORMED || machine->is_settled)
		return vantage_fail(vantage, REASON_MALFORMED);
	switch (op->kind) {
	case OP_CONSTANT:
		return push(machine, value_constant(op->number));
	case OP_STATIC:
		return push_static(machine, op->number);
	case OP_IN_REGISTER:
		return vantage_check_register(vantage, op->number) &&
		       settle(machine, (struct piece){.kind = PIECE_VALUE,
						      .value = value_register(op->number)});
	case OP_REGISTER_PLUS:
		return vantage_check_register(vantage, op->number) &&
		       push_with_offset(machine, value_register(op->number), op->offset);
	case OP_SLOT:
		return push_slot(machine, op->offset);
	case OP_FRAME:
		return frame_address(vantage, &value, NULL) && push(machine, value);
	case OP_ENTRY_REGISTER:
		return push_entry_value(machine, op->number);
	case OP_BYTES:
		return settle(machine, (struct piece){.kind = PIECE_BYTES, .bytes = op->bytes});
	case OP_POINTER_TO:
		return settle(machine, (struct piece){.kind = PIECE_POINTER,
						      .target = op->ref,
						      .target_offset = op->offset});
	case OP_UNKNOWN:
		return vantage_fail(vantage, REASON_COMPUTED);
	default:
		return run_on_stack(machine, op);
	}
}

/* The first failure stands for the piece. */
static void note_failure(struct machine *machine, const char *reason)
{
	if (!machine->has_failed)
		settle(machine, (struct piece){.kind = PIECE_MISSING, .reason = reason});
	machine->has_failed = true;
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

piece_vec pieces_failed(const struct vantage *vantage)
{
	return pieces_missing(vantage, vantage_reason(vantage));
}

piece_vec location_evaluate(const struct vantage *vantage, const struct location *location,
			    const operation_vec *operations)
{
	struct machine machine;
	piece_vec pieces = {0};
	uint64_t start = 0;

	/* Its stack is too large to clear for each variable. */
	machine.vantage = vantage;
	machine.location = location;
	machine.depth = 0;
	machine.is_settled = machine.has_failed = false;
	for (size_t i = 0; i < operations->count && pieces.count < MAX_PIECES; i++) {
		const struct operation *op = &operations->items[i];

		if (op->kind != OP_PIECE) {
			if (!machine.has_failed && !run_operation(&machine, op))
				note_failure(&machine, vantage_reason(vantage));
			continue;
		}
		if (op->offset)
			note_failure(&machine, REASON_COMPUTED);
		struct piece piece = take_piece(&machine);

		piece.start = start;
		piece.size = op->number;
		start += piece.size;
		vec_push(vantage->scratch, &pieces, piece);
	}
	return pieces.count ? pieces : pieces_of_one(vantage, take_piece(&machine));
}
