/*
 * An instruction has 2, 4 or 6 bytes, as the top two bits of its first byte say. That byte is the
 * opcode, or names a family whose members differ in a further byte or half byte. Where that lies
 * depends on the family, and opcode_extension() knows.
 *
 * So every opcode in this file is 16 bits: the first byte, then the extension or 0. `lr` is 0x1800,
 * `lghi`, which the Principles of Operation lists as A79, is 0xa709, and `lg` is 0xe304, although
 * its 04 is the instruction's last byte. Three tables are keyed by that number:
 *
 *   - `effects` says which general registers are written. Related instructions are neighbours, and
 *     have their target in the same bits, so it holds spans, which may cover unassigned opcodes.
 *   - decode_branch() has all that may move control.
 *   - `plain_opcodes` lists what QEMU's software emulation is known to single-step correctly.
 *
 * An opcode that is missing from the first or the last costs a value or a site, and never makes one
 * wrong. tests/lib/check-decoder holds the first two against objdump.
 */
#include "arch/s390x.h"

#include <elf.h>

#include "arch/ports.h"

static const struct register_name registers[] = {NUMBERED_0_TO_15("r"), {0}};

static const uint16_t argument_registers[] = {2, 3, 4, 5, 6, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_390_64, RELOCATE_ABSOLUTE, 64},   {R_390_32, RELOCATE_ABSOLUTE, 32},
	{R_390_PC64, RELOCATE_RELATIVE, 64}, {R_390_PC32, RELOCATE_RELATIVE, 32},
	{R_390_RELATIVE, RELOCATE_BASE, 64}, {0},
};

static size_t length_at(const struct code *code, size_t offset)
{
	static const uint8_t lengths[] = {2, 4, 4, 6};

	if (offset % 2 || offset >= code->size || !code->bytes[offset])
		return 0;
	size_t length = lengths[code->bytes[offset] >> 6];

	return code_holds(code, offset, length) ? length : 0;
}

static uint32_t opcode_extension(const struct operation *op)
{
	switch (op->head >> 24) {
	case 0x01:
	case 0xb2:
	case 0xb3:
	case 0xb9:
	case 0xe5:
		return field(op->head, 23, 16);
	case 0xa5:
	case 0xa7:
	case 0xc0:
	case 0xc2:
	case 0xc4:
	case 0xc6:
	case 0xc8:
	case 0xcc:
		return field(op->head, 19, 16);
	case 0xe3:
	case 0xe6:
	case 0xe7:
	case 0xeb:
	case 0xec:
	case 0xed:
		return field(op->tail, 7, 0);
	default:
		return 0;
	}
}

bool s390x_operation_at(const struct code *code, size_t offset, struct operation *op)
{
	uint32_t halves[3] = {0};

	op->length = (uint8_t)length_at(code, offset);
	for (size_t i = 0; 2 * i < op->length; i++)
		fetch(code, offset + 2 * i, 2, true, &halves[i]);
	op->head = halves[0] << 16 | halves[1];
	op->tail = halves[2];
	op->opcode = (uint16_t)((halves[0] & 0xff00) | opcode_extension(op));
	return op->length;
}

enum effect {
	NONE,
	FIRST,	     /* the register in the second byte's high half */
	FIRST_PAIR,  /* that one and the next */
	LATE,	     /* the register in the fourth byte's high half */
	LATE_PAIR,   /* that one and the next */
	FIRST_TO_R3, /* a span, which wraps around */
};

/* Sorted by opcode. What is not here may write any register. */
static const struct opcode_span {
	uint16_t first;
	uint16_t last;
	enum effect effect;
} effects[] = {
	{0x1000, 0x1400, FIRST},      {0x1500, 0x1500, NONE},	     {0x1600, 0x1800, FIRST},
	{0x1900, 0x1900, NONE},	      {0x1a00, 0x1b00, FIRST},	     {0x1c00, 0x1d00, FIRST_PAIR},
	{0x1e00, 0x1f00, FIRST},      {0x2000, 0x4000, NONE},	     {0x4100, 0x4100, FIRST},
	{0x4200, 0x4200, NONE},	      {0x4300, 0x4300, FIRST},	     {0x4800, 0x4800, FIRST},
	{0x4900, 0x4900, NONE},	      {0x4a00, 0x4c00, FIRST},	     {0x5000, 0x5000, NONE},
	{0x5400, 0x5400, FIRST},      {0x5500, 0x5500, NONE},	     {0x5600, 0x5800, FIRST},
	{0x5900, 0x5900, NONE},	      {0x5a00, 0x5b00, FIRST},	     {0x5c00, 0x5d00, FIRST_PAIR},
	{0x5e00, 0x5f00, FIRST},      {0x6000, 0x7000, NONE},	     {0x7100, 0x7100, FIRST},
	{0x7800, 0x8000, NONE},	      {0x8800, 0x8b00, FIRST},	     {0x8c00, 0x8f00, FIRST_PAIR},
	{0x9000, 0x9700, NONE},	      {0x9800, 0x9800, FIRST_TO_R3}, {0xa500, 0xa50f, FIRST},
	{0xa700, 0xa703, NONE},	      {0xa708, 0xa70d, FIRST},	     {0xa70e, 0xa70f, NONE},
	{0xac00, 0xad00, NONE},	      {0xb222, 0xb222, LATE},	     {0xb24f, 0xb24f, LATE},
	{0xb252, 0xb252, LATE},	      {0xb2e8, 0xb2e8, NONE},	     {0xb2fa, 0xb2fa, NONE},
	{0xb3c1, 0xb3c1, NONE},	      {0xb3cd, 0xb3cd, LATE},	     {0xb900, 0xb90c, LATE},
	{0xb90d, 0xb90d, LATE_PAIR},  {0xb90f, 0xb91c, LATE},	     {0xb91d, 0xb91d, LATE_PAIR},
	{0xb91f, 0xb91f, LATE},	      {0xb920, 0xb921, NONE},	     {0xb926, 0xb927, LATE},
	{0xb930, 0xb931, NONE},	      {0xb960, 0xb961, NONE},	     {0xb964, 0xb96d, LATE},
	{0xb972, 0xb973, NONE},	      {0xb974, 0xb982, LATE},	     {0xb983, 0xb983, LATE_PAIR},
	{0xb984, 0xb985, LATE},	      {0xb986, 0xb987, LATE_PAIR},   {0xb988, 0xb989, LATE},
	{0xb994, 0xb995, LATE},	      {0xb996, 0xb997, LATE_PAIR},   {0xb998, 0xb999, LATE},
	{0xb9e0, 0xb9eb, LATE},	      {0xb9ec, 0xb9ec, LATE_PAIR},   {0xb9ed, 0xb9fd, LATE},
	{0xba00, 0xba00, FIRST},      {0xbb00, 0xbb00, FIRST_PAIR},  {0xbd00, 0xbe00, NONE},
	{0xbf00, 0xbf00, FIRST},      {0xc000, 0xc20b, FIRST},	     {0xc20c, 0xc20f, NONE},
	{0xc402, 0xc406, FIRST},      {0xc407, 0xc407, NONE},	     {0xc408, 0xc408, FIRST},
	{0xc40b, 0xc40b, NONE},	      {0xc40c, 0xc40e, FIRST},	     {0xc40f, 0xc40f, NONE},
	{0xc602, 0xc60f, NONE},	      {0xd100, 0xd700, NONE},	     {0xdc00, 0xdc00, NONE},
	{0xe302, 0xe30c, FIRST},      {0xe30d, 0xe30d, FIRST_PAIR},  {0xe30e, 0xe31c, FIRST},
	{0xe31d, 0xe31d, FIRST_PAIR}, {0xe31e, 0xe31f, FIRST},	     {0xe320, 0xe326, NONE},
	{0xe32a, 0xe32a, FIRST},      {0xe32e, 0xe331, NONE},	     {0xe332, 0xe332, FIRST},
	{0xe334, 0xe336, NONE},	      {0xe338, 0xe33c, FIRST},	     {0xe33e, 0xe33f, NONE},
	{0xe350, 0xe350, NONE},	      {0xe351, 0xe354, FIRST},	     {0xe355, 0xe355, NONE},
	{0xe356, 0xe358, FIRST},      {0xe359, 0xe359, NONE},	     {0xe35a, 0xe35b, FIRST},
	{0xe35c, 0xe35c, FIRST_PAIR}, {0xe35e, 0xe369, FIRST},	     {0xe370, 0xe370, NONE},
	{0xe371, 0xe371, FIRST},      {0xe372, 0xe372, NONE},	     {0xe373, 0xe378, FIRST},
	{0xe379, 0xe379, NONE},	      {0xe37a, 0xe383, FIRST},	     {0xe384, 0xe387, FIRST_PAIR},
	{0xe388, 0xe389, FIRST},      {0xe38e, 0xe38e, NONE},	     {0xe38f, 0xe38f, FIRST_PAIR},
	{0xe390, 0xe395, FIRST},      {0xe396, 0xe397, FIRST_PAIR},  {0xe398, 0xe3ca, FIRST},
	{0xe544, 0xe55d, NONE},	      {0xeb04, 0xeb04, FIRST_TO_R3}, {0xeb0a, 0xeb0d, FIRST},
	{0xeb14, 0xeb14, FIRST},      {0xeb1c, 0xeb1d, FIRST},	     {0xeb20, 0xeb2f, NONE},
	{0xeb30, 0xeb30, FIRST},      {0xeb31, 0xeb3e, FIRST_PAIR},  {0xeb51, 0xeb57, NONE},
	{0xeb6a, 0xeb6e, NONE},	      {0xeb7a, 0xeb7e, NONE},	     {0xeb80, 0xeb81, FIRST},
	{0xeb90, 0xeb90, NONE},	      {0xeb96, 0xeb98, FIRST_TO_R3}, {0xebdc, 0xebe2, FIRST},
	{0xebe3, 0xebe3, NONE},	      {0xebe4, 0xebf2, FIRST},	     {0xebf3, 0xebf3, NONE},
	{0xebf4, 0xebfa, FIRST},      {0xec42, 0xec5d, FIRST},	     {0xec70, 0xec73, NONE},
	{0xecd8, 0xecdb, FIRST},      {0xed04, 0xedaf, NONE},
};

static const struct opcode_span *span_of(uint16_t opcode)
{
	size_t low = 0;
	size_t high = sizeof(effects) / sizeof(effects[0]);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (opcode < effects[middle].first)
			high = middle;
		else if (opcode > effects[middle].last)
			low = middle + 1;
		else
			return &effects[middle];
	}
	return NULL;
}

static uint64_t written_registers(const struct operation *op)
{
	const struct opcode_span *span = span_of(op->opcode);
	unsigned first = field(op->head, 23, 20);
	unsigned third = field(op->head, 19, 16);
	unsigned late = field(op->head, 7, 4);

	if (!span)
		return ALL_REGISTERS;
	switch (span->effect) {
	case FIRST:
		return REGISTER(first);
	case FIRST_PAIR:
		return register_span(first, first | 1);
	case LATE:
		return REGISTER(late);
	case LATE_PAIR:
		return register_span(late, late | 1);
	case FIRST_TO_R3:
		return first <= third ? register_span(first, third)
				      : register_span(first, SP) | register_span(0, third);
	default:
		return 0;
	}
}

static int64_t relative_distance(const struct operation *op)
{
	if (op->opcode >> 8 == 0xc0 || op->opcode >> 8 == 0xcc)
		return 2 * as_signed(op->head << 16 | op->tail, 32);
	return 2 * signed_field(op->head, 15, 0);
}

/* Whether it may move control. A branch whose mask or register is 0 is a no-op. */
static bool decode_branch(const struct code *code, size_t offset, const struct operation *op,
			  struct instruction *instruction)
{
	unsigned first = field(op->head, 23, 20);
	unsigned second = field(op->head, 19, 16);
	bool is_relative = true;

	switch (op->opcode) {
	case 0x0700: /* bcr */
		if (first && second)
			set_flow(instruction, second == LINK ? FLOW_RETURN : FLOW_JUMP,
				 first != ALWAYS);
		return true;
	case 0x4700:
	case 0xe347: /* bc, bic */
		is_relative = false;
		/* fall through */
	case 0xa704:
	case 0xc004: /* brc, brcl */
		if (!first)
			return true;
		set_flow(instruction, FLOW_JUMP, first != ALWAYS);
		break;
	case 0x0500:
	case 0x0d00: /* balr, basr */
		instruction->writes = REGISTER(first);
		if (second)
			set_flow(instruction, FLOW_CALL, false);
		return true;
	case 0x4500:
	case 0x4d00: /* bal, bas */
		set_flow(instruction, FLOW_CALL, false);
		return true;
	case 0xa705:
	case 0xc005: /* bras, brasl */
		set_flow(instruction, FLOW_CALL, false);
		break;
	case 0x0600:
	case 0x4600:
	case 0x8600:
	case 0x8700:
	case 0xb946:
	case 0xe346:
	case 0xeb44:
	case 0xeb45: /* on a count or an index, to an address in a register */
		set_flow(instruction, FLOW_JUMP, true);
		instruction->writes = ALL_REGISTERS;
		return true;
	case 0x8400:
	case 0x8500:
	case 0xa706:
	case 0xa707:
	case 0xcc06:
	case 0xec44:
	case 0xec45: /* the same, relative */
		set_flow(instruction, FLOW_JUMP, true);
		instruction->writes = REGISTER(first);
		break;
	case 0xec64:
	case 0xec65:
	case 0xec76:
	case 0xec77:
	case 0xec7c ... 0xec7f: /* compare and branch */
		set_flow(instruction, FLOW_JUMP, true);
		break;
	case 0xece4 ... 0xecff: /* the same, to an address in a register */
		set_flow(instruction, (op->head & 0xffff) == LINK << 12 ? FLOW_RETURN : FLOW_JUMP,
			 true);
		return true;
	default:
		return false;
	}
	if (is_relative)
		set_target(instruction, code, offset, relative_distance(op));
	return true;
}

/* Whether the `lg` at `start` and an `lmg` take the same saved link, and lead straight to `end`. */
static bool restores_link(const struct code *code, size_t start, const struct operation *load,
			  size_t end)
{
	struct instruction unused;
	struct operation op;
	bool is_link = false;

	for (size_t at = start + load->length; at != end; at += op.length) {
		if (at > end || !s390x_operation_at(code, at, &op) ||
		    decode_branch(code, at, &op, &unused) ||
		    written_registers(&op) & REGISTER(field(load->head, 23, 20)))
			return false;
		is_link |= op.opcode == 0xeb04 && field(op.head, 19, 16) == SP &&
			   field(op.head, 15, 12) == field(load->head, 15, 12) &&
			   long_displacement(&op) + 8 * (LINK - (int64_t)field(op.head, 23, 20)) ==
				   long_displacement(load);
	}
	return is_link;
}

/* To have it sooner, GCC loads the return address into another register, and jumps by that. */
static bool is_early_return(const struct code *code, size_t offset, const struct operation *jump)
{
	struct operation load;

	/* The long jump is to the thunk that stands for `br`. */
	if (jump->opcode != 0x0700 && jump->opcode != 0xc004)
		return false;
	for (size_t back = 12; back <= offset && back <= LONGEST_EPILOGUE; back += 2) {
		if (code->bytes[offset - back] == 0xe3 &&
		    s390x_operation_at(code, offset - back, &load) && load.opcode == 0xe304 &&
		    (jump->opcode != 0x0700 ||
		     field(load.head, 23, 20) == field(jump->head, 19, 16)) &&
		    restores_link(code, offset - back, &load, offset))
			return true;
	}
	return false;
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	struct operation op;

	if (!s390x_operation_at(code, offset, &op))
		return false;
	*instruction = (struct instruction){.length = op.length};
	/* A BUG is `mc 0,0`, and in older kernels a jump into its own middle. */
	if (op.head == 0xaf000000 || op.head == 0xa7f40001)
		set_flow(instruction, FLOW_TRAP, false);
	else if (!decode_branch(code, offset, &op, instruction))
		instruction->writes = written_registers(&op);
	else if (instruction->flow == FLOW_JUMP && is_early_return(code, offset, &op))
		*instruction = (struct instruction){op.length, FLOW_RETURN,
						    .is_conditional = instruction->is_conditional};
	return true;
}

/* The address that a larl has put in the base or the index of an instruction of a lead-up; or 0. */
static uint64_t table_used_by(const struct code *code, const struct lead_up *jump, size_t user,
			      const struct operation *op)
{
	struct operation larl;

	for (unsigned at = 12; at <= 16 && !field(op->head, 11, 0); at += 4) {
		size_t offset = jump->offsets[lead_up_writer(code, jump, user,
							     field(op->head, at + 3, at), decode)];

		if (s390x_operation_at(code, offset, &larl) && larl.opcode == 0xc000)
			return code->address + offset + (uint64_t)relative_distance(&larl);
	}
	return 0;
}

/* lg takes an entry. Then br goes there, or b to the sum of the entry and the table's address. */
static bool jump_table(const struct code *code, const struct lead_up *jump,
		       struct jump_table *table)
{
	struct operation op;

	*table = (struct jump_table){.entry_size = 8};
	if (!s390x_operation_at(code, jump->offsets[0], &op))
		return false;
	if (op.opcode == 0x4700) {
		table->address = table->base = table_used_by(code, jump, 0, &op);
	} else if (op.opcode == 0x0700) {
		size_t load = lead_up_writer(code, jump, 0, field(op.head, 19, 16), decode);

		if (s390x_operation_at(code, jump->offsets[load], &op) && op.opcode == 0xe304)
			table->address = table_used_by(code, jump, load, &op);
	}
	return table->address;
}

/* larl */
static bool relative_address(const struct code *code, size_t offset, uint64_t *address)
{
	struct operation op;

	if (!s390x_operation_at(code, offset, &op) || !matches(op.head, 0xff0f0000, 0xc0000000))
		return false;
	*address = code->address + offset + 2 * (uint64_t)as_signed(op.head << 16 | op.tail, 32);
	return true;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	struct operation op;
	size_t at = offset;

	/* With %r0 as their first operand, the branches do nothing and brasl calls the profiler. */
	while (s390x_operation_at(code, at, &op) && field(op.head, 23, 20) == 0 &&
	       (op.opcode == 0x0700 || op.opcode == 0x4700 || op.opcode == 0xc004 ||
		op.opcode == 0xc005))
		at += op.length;
	return at - offset;
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	const char *reason = boundary_refusal(code, offset, length_at);
	struct operation op;

	(void)quirks;
	if (reason || !s390x_operation_at(code, offset, &op))
		return reason;
	switch (op.opcode) {
	case 0x4400:
	case 0xc600: /* ex, exrl */
		return "one that executes another instruction";
	case 0x8300:
		return "a call into a hypervisor";
	case 0xac00:
	case 0xad00:
	case 0xb98d: /* stnsm, stosm, epsw */
		return REFUSED_CPU_STATE;
	case 0x0101:
	case 0x0b00:
	case 0x0c00:
	case 0xb218:
	case 0xb228:
	case 0xb240:
	case 0xb258:
	case 0xb25a:
		return "a branch that changes the addressing mode, space or authority";
	case 0xb2f8:
	case 0xe560:
	case 0xe561:
		return "the start or the end of a transaction";
	default:
		return NULL;
	}
}

/* Loads, stores, moves and shifts: the common ones that neither branch nor set the condition. */
static const uint16_t plain_opcodes[] = {
	0x1800, 0x4000, 0x4100, 0x4200, 0x4300, 0x4800, 0x5000, 0x5800, 0x8800, 0x8900, 0x9000,
	0x9200, 0x9800, 0xa502, 0xa503, 0xa50c, 0xa50d, 0xa50e, 0xa50f, 0xa708, 0xa709, 0xa70c,
	0xa70d, 0xb252, 0xb3c1, 0xb3cd, 0xb904, 0xb906, 0xb907, 0xb90c, 0xb90f, 0xb914, 0xb916,
	0xb917, 0xb91f, 0xb926, 0xb927, 0xb984, 0xb985, 0xb994, 0xb995, 0xb9e2, 0xb9f2, 0xc000,
	0xc001, 0xc008, 0xc009, 0xc00e, 0xc00f, 0xc402, 0xc404, 0xc405, 0xc406, 0xc407, 0xc408,
	0xc40b, 0xc40c, 0xc40d, 0xc40e, 0xc40f, 0xd200, 0xe304, 0xe314, 0xe315, 0xe316, 0xe317,
	0xe324, 0xe350, 0xe358, 0xe370, 0xe371, 0xe372, 0xe373, 0xe376, 0xe377, 0xe378, 0xe390,
	0xe391, 0xe394, 0xe395, 0xe544, 0xe548, 0xe54c, 0xeb04, 0xeb0c, 0xeb0d, 0xeb1c, 0xeb1d,
	0xeb24, 0xeb52, 0xebde, 0xebdf, 0xebe2, 0xebe3, 0xebf2, 0xebf3, 0xec42, 0xec46, 0xec59,
};

/* After a single step QEMU 7.2 loses a branch and the condition code; 10.0, some branches. */
static bool trips_emulator(const struct code *code, size_t offset)
{
	struct operation op;

	if (!s390x_operation_at(code, offset, &op) || entry_padding(code, offset))
		return false;
	for (size_t i = 0; i < sizeof(plain_opcodes) / sizeof(plain_opcodes[0]); i++) {
		if (op.opcode == plain_opcodes[i])
			return false;
	}
	return true;
}

static const struct thunk thunks[] = {
	{"__s390_indirect_jump_r14", THUNK_RETURNS},
	{"__s390_indirect_jump_r", THUNK_INDIRECT},
	{"__fentry__", THUNK_KEEPS_ALL},
	{0},
};

static const struct forbidden_text forbidden[] = {FORBID_IRQENTRY_TEXT, {0}};

const struct arch arch_s390x = {
	.name = "s390x",
	.machine = EM_S390,
	.convention = &convention_s390x,
	.word_size = 8,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = LINK,
	.argument_registers = argument_registers,
	.result_registers = {2, NO_REGISTER},
	.parameter_home_size = REGISTER_SAVE_AREA,
	.small_struct_is_low = true,
	.decode = decode,
	.relative_address = relative_address,
	.jump_table = jump_table,
	.entry_padding = entry_padding,
	.replay = {s390x_describe, .kept_by_calls = 0xbfc0, .thunks = thunks},
	.has_kprobes = true,
	.refusal = refusal,
	.kernel = {.steps_with_raised_count = true,
		   .forbidden = forbidden,
		   .trips_emulator = trips_emulator,
		   .copy_page = "kprobes_insn_page",
		   .copies_in_page = 4096 / 6,
		   .probes_through_ftrace = true,
		   .short_command_line = 896,
		   .short_command_line_until = KERNEL_VERSION(5, 16)},
	.relocations = relocations,
};
