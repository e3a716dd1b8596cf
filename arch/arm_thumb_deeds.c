/* Within an `it` block, the narrow instructions that would set the flags leave them alone. */
#include "arch/arm_deeds.h"
#include "arch/describing.h"

static unsigned low_at(uint32_t half, unsigned low)
{
	return field(half, low + 2, low);
}

/* The result of a shift or a product. */
static struct operand something_of(struct operand source, struct deeds *deeds)
{
	deeds_add(deeds, DEED_OTHER, CELL_OTHER_SCRATCH, 32, source, constant(0));
	return in_cell(CELL_OTHER_SCRATCH);
}

static void describe_move(unsigned cell, struct operand source, bool sets_flags,
			  struct deeds *deeds)
{
	arm_describe_data(MOV, cell, constant(0), source, sets_flags, deeds);
}

static void describe_narrow_pair(uint32_t half, bool sets_flags, struct deeds *deeds)
{
	/* MOV stands for the shifts and the product. */
	static const enum opcode opcodes[] = {AND, EOR, MOV, MOV, MOV, ADC, SBC, MOV,
					      TST, RSB, CMP, CMN, ORR, MOV, BIC, MVN};
	enum opcode opcode = opcodes[field(half, 9, 6)];
	unsigned cell = low_at(half, 0);
	struct operand right = in_cell(low_at(half, 3));

	if (opcode == MOV)
		describe_move(cell, something_of(in_cell(cell), deeds), sets_flags, deeds);
	else if (opcode == RSB)
		arm_describe_data(RSB, cell, right, constant(0), sets_flags, deeds);
	else
		arm_describe_data(opcode, cell, in_cell(cell), right,
				  sets_flags || (opcode >= TST && opcode <= CMN), deeds);
}

static void describe_any_registers(uint32_t half, struct deeds *deeds)
{
	static const enum opcode opcodes[] = {ADD, CMP, MOV};
	unsigned choice = field(half, 9, 8);
	unsigned cell = field(half, 7, 7) << 3 | low_at(half, 0);

	if (choice == 3 || (choice == 2 && cell == ARM_PC)) { /* bx, blx, mov pc */
		deeds->target = (uint8_t)field(half, 6, 3);
		return;
	}
	struct operand left = arm_source_at(cell, 0, deeds);

	arm_describe_data(opcodes[choice], cell, left, arm_source_at(half, 3, deeds),
			  opcodes[choice] == CMP, deeds);
}

static void describe_narrow_transfer(uint32_t half, struct deeds *deeds)
{
	/* str, strh, strb, ldrsb, ldr, ldrh, ldrb and ldrsh, with an index */
	static const uint8_t sizes[] = {32, 16, 8, 8, 32, 16, 8, 16};
	struct transfer transfer = {flag(half, 11), .bits = 32,
				    .distance = 4 * (int64_t)field(half, 7, 0)};
	struct access access = {
		low_at(half, 3), {low_at(half, 0)}, low_at(half, 6), true, true, false};
	unsigned form = field(half, 11, 9);

	if (half < 0x5000 || half >= 0x9000) {
		access.base = half < 0x5000 ? ARM_PC : ARM_SP;
		access.cells[0] = low_at(half, 8);
	} else if (half < 0x6000) {
		transfer = (struct transfer){form >= 3,	  false,
					     true,	  form % 4 == 3 ? EXTEND_SIGN : EXTEND_ZERO,
					     sizes[form], 0};
	} else {
		transfer.bits = half < 0x7000 ? 32 : half < 0x8000 ? 8 : 16;
		transfer.distance = (int64_t)field(half, 10, 6) * transfer.bits / 8;
	}
	arm_describe_transfer(transfer, access, deeds);
}

static bool describe_narrow_other(uint32_t half, struct deeds *deeds)
{
	uint32_t list = field(half, 7, 0);

	if (matches(half, 0xff00, 0xb000)) {
		arm_describe_data(flag(half, 7) ? SUB : ADD, ARM_SP, in_cell(ARM_SP),
				  constant(4 * (int64_t)field(half, 6, 0)), false, deeds);
	} else if (matches(half, 0xf500, 0xb100)) { /* cbz, cbnz */
		deeds->moves_if = deeds_compare(deeds, 32, in_cell(low_at(half, 0)), constant(0),
						FACT_EQUAL, flag(half, 11));
	} else if (matches(half, 0xff00, 0xb200)) { /* sxth, sxtb, uxth, uxtb */
		deeds_copy(deeds, low_at(half, 0), flag(half, 6) ? 8 : 16, in_cell(low_at(half, 3)))
			->extension = flag(half, 7) ? EXTEND_ZERO : EXTEND_SIGN;
	} else if (matches(half, 0xfe00, 0xb400)) { /* push */
		arm_describe_multiple(0xe92d0000 | field(half, 8, 8) << ARM_LR | list, deeds);
	} else if (matches(half, 0xfe00, 0xbc00)) { /* pop */
		arm_describe_multiple(0xe8bd0000 | field(half, 8, 8) << ARM_PC | list, deeds);
	} else if (matches(half, 0xf000, 0xc000)) { /* stm; ldm, which may load its base */
		bool moves_base = !flag(half, 11) || !flag(list, low_at(half, 8));

		arm_describe_multiple(0xe8800000 | (uint32_t)moves_base << 21 |
					      field(half, 11, 11) << 20 | low_at(half, 8) << 16 |
					      list,
				      deeds);
	} else if (half >= 0xd000 && half < 0xde00) {
		arm_set_condition(field(half, 11, 8), deeds);
	} else {
		return matches(half, 0xffe0, 0xb660); /* cps */
	}
	return true;
}

static bool describe_narrow(uint32_t half, bool sets_flags, struct deeds *deeds)
{
	static const enum opcode with_byte[] = {MOV, CMP, ADD, SUB};
	struct operand source = in_cell(low_at(half, 3));
	int64_t byte = field(half, 7, 0);

	switch (half) {
	case 0x0000 ... 0x17ff: /* shifts, of which that by 0 is a move */
		describe_move(low_at(half, 0), half < 0x40 ? source : something_of(source, deeds),
			      sets_flags, deeds);
		return true;
	case 0x1800 ... 0x1fff:
		arm_describe_data(flag(half, 9) ? SUB : ADD, low_at(half, 0), source,
				  flag(half, 10) ? constant(low_at(half, 6))
						 : in_cell(low_at(half, 6)),
				  sets_flags, deeds);
		return true;
	case 0x2000 ... 0x3fff:
		arm_describe_data(with_byte[field(half, 12, 11)], low_at(half, 8),
				  in_cell(low_at(half, 8)), constant(byte),
				  sets_flags || with_byte[field(half, 12, 11)] == CMP, deeds);
		return true;
	case 0x4000 ... 0x43ff:
		describe_narrow_pair(half, sets_flags, deeds);
		return true;
	case 0x4400 ... 0x47ff:
		describe_any_registers(half, deeds);
		return true;
	case 0x4800 ... 0x9fff:
		describe_narrow_transfer(half, deeds);
		return true;
	case 0xa800 ... 0xafff:
		arm_describe_data(ADD, low_at(half, 8), in_cell(ARM_SP), constant(4 * byte), false,
				  deeds);
		return true;
	default:
		return describe_narrow_other(half, deeds);
	}
}

static uint32_t twelve_bits(uint32_t word)
{
	return field(word, 26, 26) << 11 | field(word, 14, 12) << 8 | field(word, 7, 0);
}

static struct operand wide_second_source(uint32_t word, struct deeds *deeds)
{
	static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};
	uint32_t bits = twelve_bits(word);

	if (flag(word, 28) && bits < 0x400)
		return constant((int32_t)(field(bits, 7, 0) * patterns[bits >> 8]));
	if (flag(word, 28))
		return constant((int32_t)((0x80 | field(bits, 6, 0)) << (32 - (bits >> 7))));
	struct operand source = arm_source_at(word, 0, deeds);

	return matches(word, 0x70f0, 0) ? source : something_of(source, deeds);
}

/* In the place of a register, the program counter's number means that there is none. */
static bool describe_wide_data(uint32_t word, struct deeds *deeds)
{
	bool only_tests = field(word, 11, 8) == ARM_PC;
	bool only_moves = field(word, 19, 16) == ARM_PC;
	/* RSC, which Thumb lacks, stands for all that is not followed. */
	const enum opcode opcodes[] = {
		only_tests ? TST : AND,
		BIC,
		only_moves ? MOV : ORR,
		only_moves ? MVN : ORN,
		only_tests ? TEQ : EOR,
		RSC,
		RSC,
		RSC,
		only_tests ? CMN : ADD,
		RSC,
		ADC,
		SBC,
		RSC,
		only_tests ? CMP : SUB,
		RSB,
		RSC,
	};
	enum opcode opcode = opcodes[field(word, 24, 21)];

	if (only_tests && (opcode < TST || opcode > CMN))
		return false;
	arm_describe_data(opcode, field(word, 11, 8), in_cell(field(word, 19, 16)),
			  wide_second_source(word, deeds), flag(word, 20), deeds);
	return true;
}

static bool describe_wide_number(uint32_t word, struct deeds *deeds)
{
	unsigned result = field(word, 11, 8);
	uint32_t number = twelve_bits(word);

	if (result == ARM_PC)
		return false;
	switch (field(word, 24, 20)) {
	case 0:
	case 10: /* addw, subw */
		arm_describe_data(flag(word, 23) ? SUB : ADD, result,
				  arm_source_at(word, 16, deeds), constant(number), false, deeds);
		return true;
	case 4: /* movw */
		deeds_copy(deeds, result, 32, constant(field(word, 19, 16) << 12 | number));
		return true;
	case 12: /* movt, of a small negative number */
		if (field(word, 19, 16) != 15 || number != 0xfff)
			return false;
		deeds_add(deeds, DEED_OR, result, 32, in_cell(result), constant(-0x10000));
		return true;
	default:
		return false;
	}
}

static bool describe_wide_transfer(uint32_t word, struct deeds *deeds)
{
	bool is_far = flag(word, 23) || field(word, 19, 16) == ARM_PC;
	bool has_mode = !is_far && flag(word, 11);
	struct transfer transfer = {
		.is_load = flag(word, 20),
		.is_indexed = !is_far && !has_mode,
		.extension = flag(word, 24) ? EXTEND_SIGN : EXTEND_ZERO,
		.bits = 8U << field(word, 22, 21),
		.distance = field(word, is_far ? 11 : 7, 0),
	};
	struct access access = {
		.base = field(word, 19, 16),
		.cells = {field(word, 15, 12)},
		.index = field(word, 3, 0),
		.goes_up = !has_mode || flag(word, 9),
		.steps_first = !has_mode || flag(word, 10),
		.moves_base = has_mode && flag(word, 8),
	};

	/* Narrow loads of the program counter are preloads. */
	if (transfer.bits > 32 || (access.cells[0] == ARM_PC && transfer.bits < 32))
		return false;
	arm_describe_transfer(transfer, access, deeds);
	return true;
}

static void describe_double(uint32_t word, struct deeds *deeds)
{
	arm_describe_transfer((struct transfer){flag(word, 20), true, .bits = 32,
						.distance = 4 * (int64_t)field(word, 7, 0)},
			      (struct access){field(word, 19, 16),
					      {field(word, 15, 12), field(word, 11, 8)},
					      0,
					      flag(word, 23),
					      flag(word, 24),
					      flag(word, 21)},
			      deeds);
}

static bool describe_control(uint32_t word, struct deeds *deeds)
{
	if (matches(word, 0xffe0d000, 0xf3e08000)) { /* mrs */
		deeds_forget(deeds, field(word, 11, 8));
	} else if (matches(word, 0xffe0d000, 0xf3a08000)) { /* hints, cps and barriers */
		return true;
	} else if (matches(word, 0xfb80d000, 0xf3808000)) {
		deeds_forget(deeds, CELL_FLAGS);
		return matches(word, 0xffe0d000, 0xf3808000); /* msr */
	} else if (matches(word, 0x5000, 0)) {
		arm_set_condition(field(word, 25, 22), deeds);
	}
	return true;
}

static bool describe_exclusive(uint32_t word, struct deeds *deeds)
{
	if (!flag(word, 20))
		deeds_expose(deeds, in_cell(field(word, 19, 16)));
	if (!matches(word, 0xffe00000, 0xe8400000))	      /* all but ldrex and strex */
		return matches(word, 0xfff0ffe0, 0xe8d0f000); /* tbb, tbh */
	deeds_forget(deeds, flag(word, 20) ? field(word, 15, 12) : field(word, 11, 8));
	return true;
}

static bool describe_wide(uint32_t word, struct deeds *deeds)
{
	if (matches(word, 0xffc00000, 0xe8800000) || matches(word, 0xffc00000, 0xe9000000)) {
		arm_describe_multiple(word, deeds);
	} else if (matches(word, 0xff600000, 0xe8400000)) {
		return describe_exclusive(word, deeds);
	} else if (matches(word, 0xfe400000, 0xe8400000)) {
		describe_double(word, deeds);
	} else if (matches(word, 0xfe000000, 0xea000000) || matches(word, 0xfa008000, 0xf0000000)) {
		return describe_wide_data(word, deeds);
	} else if (matches(word, 0xfa008000, 0xf2000000)) {
		return describe_wide_number(word, deeds);
	} else if (matches(word, 0xf8008000, 0xf0008000)) {
		return describe_control(word, deeds);
	} else if (matches(word, 0xff000000, 0xf8000000) || matches(word, 0xff100000, 0xf9100000)) {
		return describe_wide_transfer(word, deeds);
	} else if (matches(word, 0xffaff0f0, 0xfa0ff080) &&
		   field(word, 11, 8) != ARM_PC) { /* sxth, uxtb and their kin */
		deeds_copy(deeds, field(word, 11, 8), flag(word, 22) ? 8 : 16,
			   in_cell(field(word, 3, 0)))
			->extension = flag(word, 20) ? EXTEND_ZERO : EXTEND_SIGN;
	} else {
		/* A shift by a register that sets the flags, or mrc to them. */
		if (matches(word, 0xff90f0f0, 0xfa10f000) || matches(word, 0xef10f010, 0xee10f010))
			deeds_forget(deeds, CELL_FLAGS);
		return matches(word, 0xef100010, 0xee000010); /* mcr */
	}
	return true;
}

void thumb_describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	int condition = thumb_block_condition(code, offset);
	uint32_t word;

	deeds->is_whole = thumb_fetch(code, offset, &word) == 2
				  ? describe_narrow(word, condition < 0, deeds)
				  : describe_wide(word, deeds);
	if (condition >= 0)
		arm_set_condition((uint32_t)condition, deeds);
}
