#include "arch/riscv.h"

#include <elf.h>

#include "arch/ports.h"

#define NOP 0x00000013u
#define EBREAK 0x00100073u
#define SHORT_NOP 0x0001u
#define SHORT_EBREAK 0x9002u

/* clang-format off */
static const struct register_name registers[] = {
	{1, "ra"}, {2, "sp"}, {3, "gp"}, {4, "tp"}, {5, "t0"}, {6, "t1"}, {7, "t2"}, {8, "s0"},
	{9, "s1"}, {10, "a0"}, {11, "a1"}, {12, "a2"}, {13, "a3"}, {14, "a4"}, {15, "a5"},
	{16, "a6"}, {17, "a7"}, {18, "s2"}, {19, "s3"}, {20, "s4"}, {21, "s5"}, {22, "s6"},
	{23, "s7"}, {24, "s8"}, {25, "s9"}, {26, "s10"}, {27, "s11"}, {28, "t3"}, {29, "t4"},
	{30, "t5"}, {31, "t6"}, {NO_REGISTER, "epc"}, {NO_REGISTER, "status"},
	{NO_REGISTER, "badaddr"}, {NO_REGISTER, "cause"}, {NO_REGISTER, "orig_a0"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {10, 11, 12, 13, 14, 15, 16, 17, NO_REGISTER};

/* The linker may shorten code, so even the distance between two labels is left to relocations. */
#define COMMON_RELOCATIONS                                                                         \
	{R_RISCV_64, RELOCATE_ABSOLUTE, 64}, {R_RISCV_32, RELOCATE_ABSOLUTE, 32},                  \
		{R_RISCV_32_PCREL, RELOCATE_RELATIVE, 32}, {R_RISCV_SET32, RELOCATE_ABSOLUTE, 32}, \
		{R_RISCV_SET16, RELOCATE_ABSOLUTE, 16}, {R_RISCV_SET8, RELOCATE_ABSOLUTE, 8},      \
		{R_RISCV_SET6, RELOCATE_ABSOLUTE, 6}, {R_RISCV_ADD64, RELOCATE_ADD, 64},           \
		{R_RISCV_ADD32, RELOCATE_ADD, 32}, {R_RISCV_ADD16, RELOCATE_ADD, 16},              \
		{R_RISCV_ADD8, RELOCATE_ADD, 8}, {R_RISCV_SUB64, RELOCATE_SUBTRACT, 64},           \
		{R_RISCV_SUB32, RELOCATE_SUBTRACT, 32}, {R_RISCV_SUB16, RELOCATE_SUBTRACT, 16},    \
		{R_RISCV_SUB8, RELOCATE_SUBTRACT, 8},                                              \
		{60 /* R_RISCV_SET_ULEB128 */, RELOCATE_ABSOLUTE, ULEB128_BITS},                   \
		{61 /* R_RISCV_SUB_ULEB128 */, RELOCATE_SUBTRACT, ULEB128_BITS},                   \
	{                                                                                          \
		R_RISCV_SUB6, RELOCATE_SUBTRACT, 6                                                 \
	}

static const struct relocation_type relocations_32[] = {
	COMMON_RELOCATIONS, {R_RISCV_RELATIVE, RELOCATE_BASE, 32}, {0}};
static const struct relocation_type relocations_64[] = {
	COMMON_RELOCATIONS, {R_RISCV_RELATIVE, RELOCATE_BASE, 64}, {0}};

static uint64_t rd(uint32_t word)
{
	return REGISTER(field(word, 11, 7)) & ~REGISTER(0);
}

/* A short instruction has three bits for a register, from x8 on. */
static uint64_t short_register(uint32_t word, unsigned low)
{
	return REGISTER(8 + field(word, low + 2, low));
}

static int64_t jump_distance(uint32_t word)
{
	return as_signed(field(word, 31, 31) << 20 | field(word, 19, 12) << 12 |
				 field(word, 20, 20) << 11 | field(word, 30, 21) << 1,
			 21);
}

static int64_t branch_distance(uint32_t word)
{
	return as_signed(field(word, 31, 31) << 12 | field(word, 7, 7) << 11 |
				 field(word, 30, 25) << 5 | field(word, 11, 8) << 1,
			 13);
}

static int64_t short_jump_distance(uint32_t word)
{
	return as_signed(field(word, 12, 12) << 11 | field(word, 8, 8) << 10 |
				 field(word, 10, 9) << 8 | field(word, 6, 6) << 7 |
				 field(word, 7, 7) << 6 | field(word, 2, 2) << 5 |
				 field(word, 11, 11) << 4 | field(word, 5, 3) << 1,
			 12);
}

static int64_t short_branch_distance(uint32_t word)
{
	return as_signed(field(word, 12, 12) << 8 | field(word, 6, 5) << 6 |
				 field(word, 2, 2) << 5 | field(word, 11, 10) << 3 |
				 field(word, 4, 3) << 1,
			 9);
}

static bool is_short_call(const struct code *code, uint32_t word)
{
	return code->word_size == 4 && matches(word, 0xe003, 0x2001);
}

static bool is_short_jump(uint32_t word)
{
	return matches(word, 0xe003, 0xa001);
}

static bool is_short_branch(uint32_t word)
{
	return matches(word, 0xc003, 0xc001);
}

static bool is_short_register_jump(uint32_t word)
{
	return matches(word, 0xe07f, 0x8002);
}

static uint64_t short_writes(uint32_t word)
{
	unsigned quadrant = field(word, 1, 0);
	unsigned function = field(word, 15, 13);

	if (quadrant == 0) /* addi4spn and the loads, then the stores */
		return function <= 4 ? short_register(word, 2) : 0;
	if (quadrant == 1)
		return function == 4 ? short_register(word, 7) : rd(word);
	/* In the place of fsdsp, an extension has pushes and pops of many registers. */
	if (function == 5)
		return ALL_REGISTERS;
	return function <= 4 ? rd(word) : 0;
}

static void decode_short(const struct code *code, size_t offset, uint32_t word,
			 struct instruction *instruction)
{
	if (word == SHORT_EBREAK || word == 0) {
		set_flow(instruction, FLOW_TRAP, false);
	} else if (is_short_jump(word) || is_short_call(code, word)) {
		set_flow(instruction, is_short_jump(word) ? FLOW_JUMP : FLOW_CALL, false);
		set_target(instruction, code, offset, short_jump_distance(word));
	} else if (is_short_branch(word)) {
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, short_branch_distance(word));
	} else if (is_short_register_jump(word)) {
		enum flow flow = field(word, 11, 7) == RA ? FLOW_RETURN : FLOW_JUMP;

		set_flow(instruction, flag(word, 12) ? FLOW_CALL : flow, false);
	} else {
		instruction->writes = short_writes(word);
	}
}

/* A far call or jump is auipc, then jalr. In a module both are still blank. */
static void decode_register_jump(const struct code *code, size_t offset, uint32_t word,
				 struct instruction *instruction)
{
	unsigned base = field(word, 19, 15);
	uint32_t before;

	set_flow(instruction, rd(word) ? FLOW_CALL : base == RA ? FLOW_RETURN : FLOW_JUMP, false);
	if (offset < 4 || word_at(code, offset - 4, &before) != 4 ||
	    !matches(before, 0xfff, base << 7 | AUIPC))
		return;
	int64_t distance = 4096 * signed_field(before, 31, 12) + signed_field(word, 31, 20);

	if (distance)
		set_target(instruction, code, offset - 4, distance);
}

static uint64_t written_registers(uint32_t word)
{
	switch (field(word, 6, 0)) {
	case LOAD:
	case IMMEDIATE:
	case IMMEDIATE_32:
	case ARITHMETIC:
	case ARITHMETIC_32:
	case AUIPC:
	case LUI:
	case FLOAT:
	case VECTOR:
		return rd(word);
	case ATOMIC: /* amocas may write a pair */
		return field(word, 31, 27) == 5 ? ALL_REGISTERS : rd(word);
	case STORE:
	case LOAD_FLOAT:
	case STORE_FLOAT:
	case FENCE:
		return 0;
	case SYSTEM: /* a control register, or a call of the firmware */
		return field(word, 14, 12) ? rd(word) : ALL_REGISTERS;
	default:
		return ALL_REGISTERS;
	}
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;
	size_t length = word_at(code, offset, &word);

	if (!length)
		return false;
	*instruction = (struct instruction){.length = (uint8_t)length};
	if (length == 2) {
		decode_short(code, offset, word, instruction);
	} else if (field(word, 6, 0) == JAL) {
		set_flow(instruction, rd(word) ? FLOW_CALL : FLOW_JUMP, false);
		set_target(instruction, code, offset, jump_distance(word));
	} else if (field(word, 6, 0) == JALR) {
		decode_register_jump(code, offset, word, instruction);
	} else if (field(word, 6, 0) == BRANCH) {
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, branch_distance(word));
	} else if (word == EBREAK) {
		set_flow(instruction, FLOW_TRAP, false);
	} else if (matches(word, 0xdfffffff, 0x10200073)) { /* sret, mret */
		set_flow(instruction, FLOW_RETURN, false);
	} else {
		instruction->writes = written_registers(word);
	}
	return true;
}

/* auipc and addi make the table's address; lw takes an entry; add joins the two; jr. */
static bool jump_table(const struct code *code, const struct lead_up *jump,
		       struct jump_table *table)
{
	uint32_t word = riscv_long_word(code, jump->offsets[0]);
	size_t sum = lead_up_writer(code, jump, 0, field(word, 19, 15), decode);

	word = riscv_long_word(code, jump->offsets[sum]);
	for (unsigned at = 15; at <= 20 && matches(word, 0xfe00707f, ARITHMETIC); at += 5) {
		size_t low = lead_up_writer(code, jump, sum, field(word, at + 4, at), decode);
		uint32_t addi = riscv_long_word(code, jump->offsets[low]);
		size_t high = lead_up_writer(code, jump, low, field(addi, 19, 15), decode);
		uint32_t auipc = riscv_long_word(code, jump->offsets[high]);
		uint64_t address =
			code->address + jump->offsets[high] +
			(uint64_t)(4096 * signed_field(auipc, 31, 12) + signed_field(addi, 31, 20));

		if (matches(addi, 0x707f, IMMEDIATE) && matches(auipc, 0x7f, AUIPC)) {
			*table = (struct jump_table){address, address, .entry_size = 4,
						     .is_signed = true};
			return true;
		}
	}
	return false;
}

/* auipc */
static bool relative_address(const struct code *code, size_t offset, uint64_t *address)
{
	uint32_t word;

	if (word_at(code, offset, &word) != 4 || !matches(word, 0x7f, 0x17))
		return false;
	*address = code->address + offset + ((uint64_t)signed_field(word, 31, 12) << 12);
	return true;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t word;

	/* A landing pad is auipc with no register. */
	while (word_at(code, at, &word) &&
	       (word == NOP || word == SHORT_NOP || matches(word, 0xfff, AUIPC)))
		at += length_at(code, at);
	return at - offset;
}

/* Half an instruction may look like either; it would take one of each to mislead. */
static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t word;

	if (word_at(code, offset, &word) != 4 || !matches(word, 0xf000607f, 0x1000202f))
		return RESERVATION_UNTOUCHED;
	return flag(word, 27) ? RESERVATION_USED : RESERVATION_TAKEN;
}

enum quirk {
	REFUSES_SHORT_JUMPS = 1 << 0,
	REFUSES_SHORT_ADDIW = 1 << 1,
};

static uint32_t find_quirks(const struct kernel_view *kernel)
{
	if (kernel->version >= KERNEL_VERSION(6, 6) ||
	    kernel->function(kernel, "simulate_c_j").size)
		return 0;
	return REFUSES_SHORT_JUMPS |
	       (kernel->version < KERNEL_VERSION(6, 3) ? REFUSES_SHORT_ADDIW : 0);
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	const char *reason = boundary_refusal(code, offset, length_at);
	uint32_t word;

	if (reason || !word_at(code, offset, &word))
		return reason;
	if (word == SHORT_EBREAK || matches(word, 0xffefffff, SYSTEM))
		return REFUSED_TRAP;
	if (field(word, 6, 0) == SYSTEM)
		return REFUSED_CPU_STATE;
	if (field(word, 6, 0) == FENCE)
		return REFUSED_BARRIER;
	if (is_short_call(code, word) ||
	    (quirks & REFUSES_SHORT_JUMPS &&
	     (is_short_jump(word) || is_short_branch(word) || is_short_register_jump(word))))
		return "a compressed jump that this kernel cannot simulate";
	/* These kernels take c.addiw for the c.jal that has its encoding on 32 bits. */
	if (quirks & REFUSES_SHORT_ADDIW && matches(word, 0xe003, 0x2001))
		return "a compressed addition that this kernel takes for a call";
	return NULL;
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	(void)quirks;
	return is_in_reservation(code, offset, 2, reservation_at) ? ENDLESS_RETRY : NULL;
}

/* The kernels that pad before a function set its auipc once, and rewrite only the jalr. */
static size_t ftrace_call(const struct code *code, size_t offset, bool has_prefix)
{
	(void)code;
	return has_prefix ? offset + 4 : offset;
}

static const struct forbidden_text forbidden[] = {FORBID_IRQENTRY_TEXT, {0}};

#define RISCV_COMMON                                                                               \
	.machine = EM_RISCV, .registers = registers, .stack_pointer = SP, .link_register = RA,     \
	.argument_registers = argument_registers, .result_registers = {10, 11}, .decode = decode,  \
	.jump_table = jump_table, .replay = {riscv_describe, .kept_by_calls = 0x0ffc031c},         \
	.relative_address = relative_address, .entry_padding = entry_padding, .has_kprobes = true, \
	.refusal = refusal,                                                                        \
	.kernel = {.find_quirks = find_quirks,                                                     \
		   .forbidden = forbidden,                                                         \
		   .program_counter = "epc",                                                       \
		   .hazard = hazard,                                                               \
		   .ftrace_prefix = 8,                                                             \
		   .ftrace_call_size = 8,                                                          \
		   .ftrace_call = ftrace_call}

const struct arch arch_riscv32 = {
	RISCV_COMMON,
	.name = "riscv32",
	.word_size = 4,
	.convention = &convention_riscv32,
	.struct_result_size = 8,
	.relocations = relocations_32,
};

const struct arch arch_riscv64 = {
	RISCV_COMMON,
	.name = "riscv64",
	.word_size = 8,
	.convention = &convention_riscv64,
	.struct_result_size = 16,
	.relocations = relocations_64,
};
