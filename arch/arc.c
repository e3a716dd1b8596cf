/* ARCv2 and the older ARCompact, which differ in their short instructions. */
#include <elf.h>

#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	SP = 28,
	BLINK = 31,
	/* In place of a register, these say that a 32-bit constant follows the instruction. */
	CONSTANT = 62,
	SHORT_CONSTANT = 30,
};

/* The kernel does not save r13 to r25 for a probe. */
/* clang-format off */
#define ARC_REGISTERS \
	{0, "r0"}, {1, "r1"}, {2, "r2"}, {3, "r3"}, {4, "r4"}, {5, "r5"}, {6, "r6"}, {7, "r7"}, \
	{8, "r8"}, {9, "r9"}, {10, "r10"}, {11, "r11"}, {12, "r12"}, {26, "r26"}, {27, "fp"}, \
	{SP, "sp"}, {BLINK, "blink"}, {NO_REGISTER, "ret"}, {NO_REGISTER, "status32"}, \
	{NO_REGISTER, "bta"}, {NO_REGISTER, "lp_start"}, {NO_REGISTER, "lp_end"}, \
	{NO_REGISTER, "lp_count"}, {NO_REGISTER, "orig_r0"}

static const struct register_name compact_registers[] = {ARC_REGISTERS, {0}};
static const struct register_name v2_registers[] = {
	ARC_REGISTERS, {30, "r30"}, {NO_REGISTER, "ei"}, {NO_REGISTER, "ldi"}, {NO_REGISTER, "jli"},
	{0},
};
/* clang-format on */

static const struct relocation_type relocations[] = {
	{R_ARC_32, RELOCATE_ABSOLUTE, 32},
	{49 /* R_ARC_32_PCREL */, RELOCATE_RELATIVE, 32},
	{R_ARC_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

/* A distance counts from the instruction's address, rounded down to a word. */
struct decoded {
	struct instruction *instruction;
	int64_t distance;
	bool has_distance;
	bool has_constant;
};

static void set_branch(struct decoded *decoded, enum flow flow, bool is_conditional,
		       int64_t distance)
{
	set_flow(decoded->instruction, flow, is_conditional);
	decoded->distance = distance;
	decoded->has_distance = true;
}

static unsigned first_operand(uint32_t word)
{
	return field(word, 14, 12) << 3 | field(word, 26, 24);
}

static void decode_branch(uint32_t word, struct decoded *decoded)
{
	bool is_call = flag(word, 27);
	bool is_far = flag(word, is_call ? 17 : 16);
	uint32_t low = is_call ? field(word, 26, 18) << 2 : field(word, 26, 17) << 1;
	uint32_t bytes = (is_far ? field(word, 3, 0) << 21 : 0) | field(word, 15, 6) << 11 | low;

	decoded->instruction->has_delay_slot = flag(word, 5);
	if (is_call && flag(word, 16)) { /* compare and branch */
		set_branch(decoded, FLOW_JUMP, true,
			   as_signed(field(word, 15, 15) << 8 | field(word, 23, 17) << 1, 9));
		decoded->has_constant = first_operand(word) == CONSTANT ||
					(!flag(word, 4) && field(word, 11, 6) == CONSTANT);
	} else {
		set_branch(decoded, is_call ? FLOW_CALL : FLOW_JUMP, !is_far && field(word, 4, 0),
			   as_signed(bytes, is_far ? 25 : 21));
	}
}

static void decode_operation(uint32_t word, struct decoded *decoded)
{
	bool is_basic = field(word, 31, 27) == 4;
	unsigned operation = field(word, 21, 16);
	unsigned format = field(word, 23, 22);
	bool is_load = is_basic && operation >= 0x30 && operation <= 0x37;
	bool reads_second = is_load || format == 0 || (format == 3 && !flag(word, 5));
	bool only_writes_first =
		operation == 0x2f || (is_basic && (operation == 0x0a || operation == 0x2a));
	bool is_conditional = format == 3 && field(word, 4, 0);

	decoded->has_constant = (reads_second && field(word, 11, 6) == CONSTANT) ||
				(!only_writes_first && first_operand(word) == CONSTANT);
	if (is_basic && operation >= 0x20 && operation <= 0x23) { /* j, jl */
		bool is_return = reads_second && field(word, 11, 6) == BLINK;
		enum flow flow = is_return ? FLOW_RETURN : FLOW_JUMP;

		set_flow(decoded->instruction, flag(operation, 1) ? FLOW_CALL : flow,
			 is_conditional);
		decoded->instruction->has_delay_slot = flag(operation, 0);
	} else if (is_basic && (operation == 0x24 || operation == 0x25)) { /* into a table */
		set_flow(decoded->instruction, FLOW_JUMP, false);
	}
}

static void decode_long(uint32_t word, struct decoded *decoded)
{
	unsigned major = field(word, 31, 27);

	if (major <= 1)
		decode_branch(word, decoded);
	else if (major <= 3) /* a load or a store */
		decoded->has_constant =
			first_operand(word) == CONSTANT ||
			(major == 3 && !flag(word, 0) && field(word, 11, 6) == CONSTANT);
	else
		decode_operation(word, decoded);
}

static void decode_short_jump(uint32_t half, struct instruction *instruction)
{
	unsigned form = field(half, 7, 5);
	unsigned operand = field(half, 10, 8);

	if (form <= 3) {
		set_flow(instruction, flag(form, 1) ? FLOW_CALL : FLOW_JUMP, false);
		instruction->has_delay_slot = flag(form, 0);
	} else if (form == 7 && operand >= 4) {
		set_flow(instruction, FLOW_RETURN, operand <= 5);
		instruction->has_delay_slot = operand == 7;
	} else if (form == 7 && operand) {
		set_flow(instruction, FLOW_TRAP, false);
	}
}

static void decode_short(uint32_t half, bool is_v2, struct decoded *decoded)
{
	unsigned high_register = field(half, is_v2 ? 1 : 2, 0) << 3 | field(half, 7, 5);
	bool names_constant = high_register == (is_v2 ? SHORT_CONSTANT : CONSTANT);

	switch (field(half, 15, 11)) {
	case 0x08:
		decoded->has_constant = names_constant;
		break;
	case 0x0b: /* through a table of functions, or of instructions */
		set_flow(decoded->instruction, FLOW_CALL, false);
		break;
	case 0x0e: /* but for a move to that register */
		decoded->has_constant = names_constant && field(half, 4, is_v2 ? 2 : 3) != 3;
		break;
	case 0x0f:
		if (!field(half, 4, 0))
			decode_short_jump(half, decoded->instruction);
		else if (field(half, 4, 0) >= 0x1e)
			set_flow(decoded->instruction, FLOW_TRAP, false);
		break;
	case 0x18:
		if (is_v2 && matches(half, 0x04e1, 0x04c0)) /* leave_s, with its jump */
			set_flow(decoded->instruction, FLOW_RETURN, false);
		break;
	case 0x1d:
		set_branch(decoded, FLOW_JUMP, true, 2 * signed_field(half, 6, 0));
		break;
	case 0x1e:
		set_branch(decoded, FLOW_JUMP, field(half, 10, 9),
			   2 * signed_field(half, field(half, 10, 9) == 3 ? 5 : 8, 0));
		break;
	case 0x1f:
		set_branch(decoded, FLOW_CALL, false, 4 * signed_field(half, 10, 0));
		break;
	default:
		break;
	}
}

static bool decode(const struct code *code, size_t offset, bool is_v2,
		   struct instruction *instruction)
{
	struct decoded decoded = {.instruction = instruction};
	uint32_t first;
	uint32_t second;

	if (offset % 2 || !fetch(code, offset, 2, code->big_endian, &first))
		return false;
	*instruction = (struct instruction){.length = 2, .writes = ALL_REGISTERS};
	if (field(first, 15, 11) >= (is_v2 ? 0x08 : 0x0c)) {
		decode_short(first, is_v2, &decoded);
	} else if (fetch(code, offset + 2, 2, code->big_endian, &second)) {
		instruction->length = 4;
		decode_long(first << 16 | second, &decoded);
	} else {
		return false;
	}
	if (decoded.has_constant)
		instruction->length += 4;
	if (decoded.has_distance)
		set_target(instruction, code, offset,
			   decoded.distance - (int64_t)((code->address + offset) % 4));
	return code_holds(code, offset, instruction->length);
}

static bool decode_compact(const struct code *code, size_t offset, struct instruction *instruction)
{
	return decode(code, offset, false, instruction);
}

static bool decode_v2(const struct code *code, size_t offset, struct instruction *instruction)
{
	return decode(code, offset, true, instruction);
}

static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t first;
	uint32_t second;

	if (!fetch(code, offset, 2, code->big_endian, &first) ||
	    !fetch(code, offset + 2, 2, code->big_endian, &second) ||
	    !matches(first << 16 | second, 0xf83f003c, 0x202f0010))
		return RESERVATION_UNTOUCHED;
	return flag(second, 0) ? RESERVATION_USED : RESERVATION_TAKEN;
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	(void)quirks;
	return is_in_reservation(code, offset, 2, reservation_at) ? ENDLESS_RETRY : NULL;
}

#define ARC_COMMON                                                                  \
	.name = "arc", .word_size = 4, .stack_pointer = SP, .link_register = BLINK, \
	.result_registers = {0, 1}, .has_delay_slots = true, .has_kprobes = true,   \
	.kernel = {.steps_with_raised_count = true,                                 \
		   .lacks_uprobes = true,                                           \
		   .hazard = hazard,                                                \
		   .short_command_line = 256},                                      \
	.relocations = relocations

const struct arch arch_arc_compact = {
	ARC_COMMON,
	.machine = EM_ARC_COMPACT,
	.convention = &convention_arc,
	.registers = compact_registers,
	.decode = decode_compact,
};

const struct arch arch_arc_v2 = {
	ARC_COMMON,
	.machine = EM_ARCV2,
	.convention = &convention_arc,
	.registers = v2_registers,
	.decode = decode_v2,
};
