#include <elf.h>

#include "arch/arm64_operands.h"
#include "arch/arm_flags.h"
#include "arch/decoding.h"
#include "arch/ports.h"

enum {
	LR = 30,
	SP = 31, /* or the zero register, depending on the instruction */
	/* How far back the kernel looks for the start of an exclusive sequence, in bytes. */
	EXCLUSIVE_REACH = 128,
};

#define NOP 0xd503201fu
#define PACIASP 0xd503233fu
#define PACIBSP 0xd503237fu

/* clang-format off */
static const struct register_name registers[] = {
	{0, "x0"}, {1, "x1"}, {2, "x2"}, {3, "x3"}, {4, "x4"}, {5, "x5"}, {6, "x6"}, {7, "x7"},
	{8, "x8"}, {9, "x9"}, {10, "x10"}, {11, "x11"}, {12, "x12"}, {13, "x13"}, {14, "x14"},
	{15, "x15"}, {16, "x16"}, {17, "x17"}, {18, "x18"}, {19, "x19"}, {20, "x20"}, {21, "x21"},
	{22, "x22"}, {23, "x23"}, {24, "x24"}, {25, "x25"}, {26, "x26"}, {27, "x27"}, {28, "x28"},
	{29, "x29"}, {30, "x30"}, {31, "sp"}, {30, "lr"}, {NO_REGISTER, "pc"},
	{NO_REGISTER, "pstate"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {0, 1, 2, 3, 4, 5, 6, 7, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_AARCH64_ABS64, RELOCATE_ABSOLUTE, 64},  {R_AARCH64_ABS32, RELOCATE_ABSOLUTE, 32},
	{R_AARCH64_PREL64, RELOCATE_RELATIVE, 64}, {R_AARCH64_PREL32, RELOCATE_RELATIVE, 32},
	{R_AARCH64_RELATIVE, RELOCATE_BASE, 64},   {0},
};

/* Instructions are little-endian even where data is not. */
static bool word_at(const struct code *code, size_t offset, uint32_t *word)
{
	return fetch_word(code, offset, false, word);
}

static uint64_t register_or_sp(uint32_t word, unsigned low)
{
	return REGISTER(field(word, low + 4, low));
}

static uint64_t register_or_zero(uint32_t word, unsigned low)
{
	return register_or_sp(word, low) & ~REGISTER(SP);
}

static bool is_bti(uint32_t word)
{
	return matches(word, 0xffffff3f, 0xd503241f);
}

static uint64_t memory_writes(uint32_t word)
{
	bool is_vector = flag(word, 26);
	uint64_t first = is_vector ? 0 : register_or_zero(word, 0);
	uint64_t second = is_vector ? 0 : register_or_zero(word, 10);
	uint64_t base = register_or_sp(word, 5);
	bool is_prefetch = matches(word, 0xc0c00000, 0xc0800000);
	uint64_t loaded = field(word, 23, 22) && !is_prefetch ? first : 0;

	if (matches(word, 0x3b000000, 0x18000000)) /* a literal */
		return first;
	if (matches(word, 0x3a000000, 0x28000000)) /* a pair */
		return (flag(word, 22) ? first | second : 0) | (flag(word, 23) ? base : 0);
	if (matches(word, 0x3b000000, 0x39000000) || matches(word, 0x3b200c00, 0x38200800))
		return loaded;			   /* a scaled offset, or a register's */
	if (matches(word, 0x3b200000, 0x38000000)) /* a small offset, perhaps written back */
		return loaded | (flag(word, 10) ? base : 0);
	if (matches(word, 0x3fa00000, 0x08800000)) /* acquire, release */
		return flag(word, 22) ? first : 0;
	return ALL_REGISTERS;
}

static uint64_t immediate_writes(uint32_t word)
{
	bool is_add = matches(word, 0x1f000000, 0x11000000) && !flag(word, 29);
	bool is_logical = matches(word, 0x1f800000, 0x12000000) && field(word, 30, 29) != 3;

	return is_add || is_logical ? register_or_sp(word, 0) : register_or_zero(word, 0);
}

static uint64_t arithmetic_writes(uint32_t word)
{
	if (matches(word, 0x1fe00000, 0x1a400000)) /* ccmp */
		return 0;
	/* An extended add, and the tag and pointer instructions among those of two sources. */
	if (matches(word, 0x3f200000, 0x0b200000) || matches(word, 0xffe0fc00, 0x9ac01000))
		return register_or_sp(word, 0);
	return register_or_zero(word, 0);
}

static uint64_t system_writes(uint32_t word)
{
	if (word == NOP || is_bti(word) || matches(word, 0xfffff01f, 0xd503301f)) /* a barrier */
		return 0;
	if (matches(word, 0xffffff1f, 0xd503231f)) /* signs or checks the return address */
		return REGISTER(LR);
	if (matches(word, 0xfff00000, 0xd5300000)) /* mrs */
		return register_or_zero(word, 0);
	return ALL_REGISTERS;
}

static uint64_t written_registers(uint32_t word)
{
	if (matches(word, 0x1c000000, 0x10000000))
		return immediate_writes(word);
	if (matches(word, 0x0e000000, 0x0a000000))
		return arithmetic_writes(word);
	if (matches(word, 0x0a000000, 0x08000000))
		return memory_writes(word);
	return system_writes(word);
}

static void decode_register_branch(uint32_t word, struct instruction *instruction)
{
	static const enum flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_JUMP};

	set_flow(instruction, flag(word, 23) ? FLOW_RETURN : flows[field(word, 22, 21)], false);
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return false;
	*instruction = (struct instruction){.length = 4};
	if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
		set_flow(instruction, flag(word, 31) ? FLOW_CALL : FLOW_JUMP, false);
		set_target(instruction, code, offset, 4 * signed_field(word, 25, 0));
	} else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) {
		set_flow(instruction, FLOW_JUMP, true); /* b.cond, cbz */
		set_target(instruction, code, offset, 4 * signed_field(word, 23, 5));
	} else if (matches(word, 0x7e000000, 0x36000000)) { /* tbz */
		set_flow(instruction, FLOW_JUMP, true);
		set_target(instruction, code, offset, 4 * signed_field(word, 18, 5));
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		decode_register_branch(word, instruction);
	} else if (matches(word, 0xffe0001f, 0xd4200000) || matches(word, 0xffff0000, 0)) {
		set_flow(instruction, FLOW_TRAP, false); /* brk, udf */
	} else {
		instruction->writes = written_registers(word);
		instruction->is_select =
			matches(word, 0x3fe00800, 0x1a800000); /* csel and its kin */
		instruction->loads_pair = matches(word, 0x3fc00000, 0x29400000); /* ldp */
	}
	return true;
}

/* adr, and adrp, which counts in pages. */
static bool relative_address(const struct code *code, size_t offset, uint64_t *address)
{
	uint64_t here = code->address + offset;
	uint32_t word;

	if (!word_at(code, offset, &word) || !matches(word, 0x1f000000, 0x10000000))
		return false;
	uint64_t distance = (uint64_t)as_signed(field(word, 23, 5) << 2 | field(word, 30, 29), 21);

	*address = flag(word, 31) ? ((here >> 12) + distance) << 12 : here + distance;
	return true;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t word;

	while (word_at(code, at, &word) &&
	       (word == NOP || is_bti(word) || word == PACIASP || word == PACIBSP))
		at += 4;
	return at - offset;
}

static bool return_address_is_signed(const struct code *code, size_t offset)
{
	uint32_t word;

	if (offset <= entry_padding(code, 0)) {
		for (size_t at = 0; at < offset && word_at(code, at, &word); at += 4) {
			if (word == PACIASP || word == PACIBSP)
				return true;
		}
		return false;
	}
	/* Past the entry, blocks need not lie in the order in which they run. */
	for (size_t at = 0; word_at(code, at, &word); at += 4) {
		if (word == PACIASP || word == PACIBSP)
			return true;
	}
	return false;
}

static const struct refusal_rule refusal_rules[] = {
	{0xffffffff, NOP, NULL},
	{0xffffff3f, 0xd503241f, NULL}, /* bti */
	{0xffffff9f, 0xd503231f, NULL}, /* paciasp and its kin */
	{0xffffffbf, 0xd503211f, NULL}, /* pacia1716, pacib1716 */
	{0xffffffff, 0xd50320ff, NULL}, /* xpaclri */
	{0xffffff9f, 0xd503239f, "a check of the return address's signature"},
	{0xfffff01f, 0xd503201f, "a hint, such as a wait or a speculation barrier"},
	{0xfff8f01f, 0xd500401f, REFUSED_CPU_STATE}, /* msr of a constant */
	{0xfff00000, 0xd5100000, REFUSED_CPU_STATE}, /* msr */
	{0xffffffe0, 0xd53b4220, REFUSED_CPU_STATE}, /* mrs of the interrupt masks */
	{0xff000000, 0xd4000000, REFUSED_TRAP},
	{0xffff0000, 0x00000000, REFUSED_TRAP},
	{0xfffff000, 0xd69f0000, REFUSED_EXCEPTION_RETURN},
	{0xfe1ff800, 0xd61f0800, "a branch that checks a pointer's signature"},
	{0xff000000, 0xd8000000, "a prefetch relative to the program counter"},
	{0x3f800000, 0x08000000, REFUSED_ATOMIC},
	{0x3b200c00, 0x19000400, "part of a memory copy that must not be split"},
	{0},
};

enum quirk {
	/* Others count every load-acquire and store-release as an exclusive. */
	KNOWS_EXCLUSIVES = 1 << 0,
};

static uint32_t find_quirks(const struct kernel_view *kernel)
{
	struct code decoder = kernel->function(kernel, "arm_kprobe_decode_insn");
	uint32_t word;

	for (size_t at = 0; word_at(&decoder, at, &word); at += 4) {
		if (matches(word, 0xfffffc00, 0x120a1c00)) /* and with 0x3fc00000 */
			return KNOWS_EXCLUSIVES;
	}
	return kernel->version >= KERNEL_VERSION(7, 2) ? KNOWS_EXCLUSIVES : 0;
}

static bool is_in_exclusive_region(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t mask = quirks & KNOWS_EXCLUSIVES ? 0x3f800000 : 0x3f000000;
	uint32_t word;

	for (size_t back = 4; back <= offset && back <= EXCLUSIVE_REACH; back += 4) {
		if (word_at(code, offset - back, &word) && matches(word, mask, 0x08000000))
			return flag(word, 22);
	}
	return false;
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return REFUSED_INSIDE;
	if (is_in_exclusive_region(code, offset, quirks))
		return "too soon after an exclusive or acquiring load";
	return first_refusal(refusal_rules, word);
}

static const char *uprobe_refusal(const struct code *code, size_t offset)
{
	uint32_t word;

	if (word_at(code, offset, &word) && matches(word, 0x3b000000, 0x18000000))
		return "a load relative to the program counter";
	return refusal(code, offset, 0);
}

/* Of two no-ops, the first comes to save the link register and the second to call. */
static size_t ftrace_call(const struct code *code, size_t offset, bool has_prefix)
{
	uint32_t word;

	(void)has_prefix;
	if (word_at(code, offset, &word) && is_bti(word))
		offset += 4;
	return word_at(code, offset, &word) && word == NOP ? offset + 4 : offset;
}

static const struct forbidden_text forbidden[] = {
	FORBID_ENTRY_TEXT,
	FORBID_IRQENTRY_TEXT,
	FORBID_EXCEPTION_TEXT,
	FORBID_IDMAP_TEXT,
	{"__hyp_text_start", "__hyp_text_end", "the hypervisor's code"},
	{"__hyp_idmap_text_start", "__hyp_idmap_text_end", "the hypervisor's code"},
	{0},
};

static const struct alternative_layout alternatives[] = {{12, 10, 11}, {0}};

static bool rename_register(char *name, bool had_prefix)
{
	(void)had_prefix;
	if (*name == 'w')
		*name = 'x';
	return true;
}

static const struct thunk thunks[] = {{"_mcount", THUNK_KEEPS_ALL}, {0}};

const struct arch arch_arm64 = {
	.name = "arm64",
	.machine = EM_AARCH64,
	.convention = &convention_arm64,
	.word_size = 8,
	.registers = registers,
	.stack_pointer = SP,
	.link_register = LR,
	.argument_registers = argument_registers,
	.result_registers = {0, 1},
	.struct_result_size = 16,
	.decode = decode,
	.relative_address = relative_address,
	.store = arm64_store,
	.jump_table = arm64_jump_table,
	.entry_padding = entry_padding,
	.return_address_is_signed = return_address_is_signed,
	.assembler.rename_register = rename_register,
	.replay = {arm64_describe, "pstate", arm_facts, 0xbff80000, thunks, 1, ALL_FACTS},
	.has_kprobes = true,
	.refusal = refusal,
	.kernel = {.find_quirks = find_quirks,
		   .forbidden = forbidden,
		   .program_counter = "pc",
		   .refuses_fixups = true,
		   .uprobe_refusal = uprobe_refusal,
		   .ftrace_prefix = 8,
		   .ftrace_call = ftrace_call,
		   .alternatives = alternatives},
	.relocations = relocations,
};
