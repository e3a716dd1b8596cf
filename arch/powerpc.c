#include "arch/powerpc.h"

#include <elf.h>

#include "arch/ports.h"

#define BCTR 0x4e800420u
#define MFLR_R0 0x7c0802a6u
#define MISCOMPUTED_ADDRESS "a use of its own address, which an optimised probe may get wrong"

enum quirk {
	OPTIMISES_PROBES = 1,
};

/* Frame tables number the special registers in one way, and gcc's locations in another. */
/* clang-format off */
#define COMMON_REGISTERS \
	NUMBERED_0_TO_31("gpr"), {LINK, "link"}, {66, "ctr"}, {101, "xer"}, {108, "link"}, \
	{109, "ctr"}, NUMBERED_0_TO_31("r"), {NO_REGISTER, "nip"}, {NO_REGISTER, "msr"}, \
	{NO_REGISTER, "ccr"}, {NO_REGISTER, "trap"}, {NO_REGISTER, "dar"}, {NO_REGISTER, "dsisr"}
/* clang-format on */

static const struct register_name registers_32[] = {COMMON_REGISTERS, {NO_REGISTER, "mq"}, {0}};
static const struct register_name registers_64[] = {COMMON_REGISTERS, {NO_REGISTER, "softe"}, {0}};

static const uint16_t argument_registers[] = {3, 4, 5, 6, 7, 8, 9, 10, NO_REGISTER};

static const struct relocation_type relocations_32[] = {
	{R_PPC_ADDR32, RELOCATE_ABSOLUTE, 32},
	{R_PPC_UADDR32, RELOCATE_ABSOLUTE, 32},
	{R_PPC_REL32, RELOCATE_RELATIVE, 32},
	{R_PPC_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

static const struct relocation_type relocations_64[] = {
	{R_PPC64_ADDR64, RELOCATE_ABSOLUTE, 64}, {R_PPC64_UADDR64, RELOCATE_ABSOLUTE, 64},
	{R_PPC64_ADDR32, RELOCATE_ABSOLUTE, 32}, {R_PPC64_UADDR32, RELOCATE_ABSOLUTE, 32},
	{R_PPC64_REL64, RELOCATE_RELATIVE, 64},	 {R_PPC64_REL32, RELOCATE_RELATIVE, 32},
	{R_PPC64_RELATIVE, RELOCATE_BASE, 64},	 {0},
};

static uint64_t rt(uint32_t word)
{
	return REGISTER(field(word, 25, 21));
}

static uint64_t ra(uint32_t word)
{
	return REGISTER(field(word, 20, 16));
}

/* `form` counts the loads and stores from lwz to stfdu. The odd ones update their base. */
static uint64_t transfer_writes(uint32_t word, unsigned form)
{
	bool is_load = form < 4 || (form >= 8 && form < 12);

	if (form == 14) /* lmw */
		return register_span(field(word, 25, 21), 31);
	if (form == 15) /* stmw */
		return 0;
	return (is_load ? rt(word) : 0) | (form % 2 ? ra(word) : 0);
}

/* Primary opcode 31. The low five bits of its extended opcode sort most of it into families. */
static uint64_t extended_writes(uint32_t word)
{
	unsigned opcode = field(word, 10, 1);

	switch (opcode % 32) {
	case 8 ... 11: /* arithmetic */
	case 15:       /* isel */
		return rt(word);
	case 23: /* indexed loads and stores */
		return opcode / 32 < 24 ? transfer_writes(word, opcode / 32) : ALL_REGISTERS;
	case 24:
	case 26 ... 28: /* shifts and logic */
		return ra(word);
	default:
		break;
	}
	switch (opcode) {
	case 19:
	case 83:
	case 128:
	case 339:
	case 371:
	case 384:
	case 416:
	case 448:
	case 480: /* from a special register or a condition */
	case 20:
	case 21:
	case 52:
	case 84:
	case 116:
	case 341:
	case 532:
	case 534:
	case 790:
		return rt(word);
	case 53:
	case 373: /* ldux, lwaux */
		return rt(word) | ra(word);
	case 181: /* stdux */
		return ra(word);
	case 0:
	case 4:
	case 32:
	case 68: /* comparisons and traps */
	case 144:
	case 146:
	case 178:
	case 467: /* to a special register */
	case 149:
	case 150:
	case 214:
	case 660:
	case 662:
	case 694:
	case 726:
	case 918: /* stores */
	case 54:
	case 86:
	case 246:
	case 278:
	case 598:
	case 854:
	case 982:
	case 1014: /* caches */
		return 0;
	default:
		return ALL_REGISTERS;
	}
}

uint64_t powerpc_writes(uint32_t word)
{
	unsigned opcode = word >> 26;

	switch (opcode) {
	case 2:
	case 3:
	case 10:
	case 11: /* traps on a condition, comparisons */
	case 59:
	case 60:
	case 63: /* floating point */
		return 0;
	case 7:
	case 8:
	case 12 ... 15: /* arithmetic with a constant */
		return rt(word);
	case 19: /* addpcis, or logic on the condition register */
		return field(word, 5, 1) == 2 ? rt(word) : 0;
	case 20:
	case 21:
	case 23 ... 30: /* rotations, and logic with a constant */
		return word == NOP ? 0 : ra(word);
	case 31:
		return extended_writes(word);
	case FIRST_LOAD ... 55:
		return transfer_writes(word, opcode - FIRST_LOAD);
	case 58: /* ld, ldu, lwa */
		return rt(word) | (flag(word, 0) ? ra(word) : 0);
	case 62: /* std, stdu, stq */
		return flag(word, 0) ? ra(word) : 0;
	default:
		return ALL_REGISTERS;
	}
}

static bool is_exception_return(uint32_t word)
{
	switch (word >> 26 == 19 ? field(word, 10, 1) : 0) {
	case 18:
	case 38:
	case 39:
	case 50:
	case 51:
	case 82:
	case 274:
	case 306:
		return true;
	default:
		return false;
	}
}

static bool is_trap(uint32_t word)
{
	return matches(word, 0xf8000000, 0x08000000) || matches(word, 0xfc00077e, 0x7c000008);
}

/* With every condition set, or with `equal` set and a register against itself. */
static bool always_traps(uint32_t word)
{
	bool compares_itself = word >> 26 == 31 && field(word, 20, 16) == field(word, 15, 11);

	return is_trap(word) && (field(word, 25, 21) == 31 || (compares_itself && flag(word, 23)));
}

static void decode_branch(const struct code *code, size_t offset, uint32_t word,
			  struct instruction *instruction)
{
	unsigned opcode = word >> 26;
	bool links = flag(word, 0);
	bool is_conditional = opcode != 18 && !matches(field(word, 25, 21), 0x14, 0x14);
	int64_t distance = 4 * signed_field(word, opcode == 18 ? 25 : 15, 2);
	enum flow flow = opcode == 19 && field(word, 10, 1) == 16 ? FLOW_RETURN : FLOW_JUMP;

	/* A call of the next instruction is how code learns its own address. */
	if (opcode != 19 && links && distance == 4 && !flag(word, 1))
		return;
	set_flow(instruction, links ? FLOW_CALL : flow, is_conditional && !links);
	if (opcode != 19)
		set_target(instruction, code, offset,
			   flag(word, 1) ? (int64_t)((uint64_t)distance - code->address - offset)
					 : distance);
}

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return false;
	*instruction = (struct instruction){.length = 4};
	if (word >> 26 == PREFIX && code->word_size == 8) {
		*instruction = (struct instruction){.length = 8, .writes = ALL_REGISTERS};
		return code_holds(code, offset, 8);
	}
	if (word >> 26 == 16 || word >> 26 == 18 || matches(word, 0xfc0003fe, 0x4c000020) ||
	    matches(word, 0xfc0007fe, 0x4c000460)) /* bc, b, bclr, bcctr, bctar */
		decode_branch(code, offset, word, instruction);
	else if (is_exception_return(word))
		set_flow(instruction, FLOW_RETURN, false);
	else if (always_traps(word))
		set_flow(instruction, FLOW_TRAP, false);
	else
		instruction->writes = powerpc_writes(word);
	return true;
}

/* On 64 bits the table follows the bctr. An entry is a distance from it, and so no instruction. */
static bool jump_table(const struct code *code, const struct lead_up *jump,
		       struct jump_table *table)
{
	size_t start = jump->offsets[0] + 4;
	uint32_t word;

	if (!word_at(code, jump->offsets[0], &word) || word != BCTR)
		return false;
	*table = (struct jump_table){code->address + start, code->address + start, .entry_size = 4,
				     .is_signed = true, .is_in_code = true};
	while (word_at(code, start + 4 * (size_t)table->count, &word) && word && word % 4 == 0 &&
	       signed_field(word, 23, 0) == (int32_t)word)
		table->count++;
	return table->count;
}

/* The profiler is called before there is a frame, which no other callee can be. */
static size_t profiling_call_size(const struct code *code, size_t offset)
{
	uint32_t save_link = code->word_size == 8 ? 0xf8010010 : 0x90010004;
	size_t size = 4;
	uint32_t word;

	if (!word_at(code, offset, &word) || word != MFLR_R0)
		return 0;
	if (word_at(code, offset + size, &word) && word == save_link)
		size += 4;
	return word_at(code, offset + size, &word) && matches(word, 0xfc000003, 0x48000001)
		       ? size + 4
		       : 0;
}

static size_t entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t word;

	while (word_at(code, at, &word) && word == NOP)
		at += 4;
	return at - offset + profiling_call_size(code, at);
}

static size_t local_entry(uint8_t symbol_other)
{
	unsigned power = field(symbol_other, 7, 5);

	return power < 2 || power == 7 ? 0 : (size_t)1 << power;
}

static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t word;

	switch (word_at(code, offset, &word) && word >> 26 == 31 ? field(word, 10, 1) : 0) {
	case 20:
	case 52:
	case 84:
	case 116:
	case 276:
		return RESERVATION_TAKEN;
	case 150:
	case 182:
	case 214:
	case 694:
	case 726:
		return RESERVATION_USED;
	default:
		return RESERVATION_UNTOUCHED;
	}
}

static const struct refusal_rule refusal_rules[] = {
	{0xfc000000, 0x44000000, REFUSED_TRAP},	     /* sc, scv */
	{0xfc0007be, 0x7c000124, REFUSED_CPU_STATE}, /* mtmsr, mtmsrd */
	{0xfc0007fe, 0x4c0002e4, "one that stops the processor"},
	{0xfc00073e, 0x4c000324, "one that stops the processor"}, /* doze, nap, sleep, rvwinkle */
	{0},
};

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;
	uint32_t before;

	(void)quirks;
	if (!word_at(code, offset, &word) ||
	    (offset && code->word_size == 8 && word_at(code, offset - 4, &before) &&
	     before >> 26 == PREFIX))
		return REFUSED_INSIDE;
	if (is_trap(word))
		return REFUSED_TRAP;
	if (is_exception_return(word))
		return REFUSED_EXCEPTION_RETURN;
	return first_refusal(refusal_rules, word);
}

static bool is_abi_2(uint32_t elf_flags)
{
	return (elf_flags & EF_PPC64_ABI) == 2;
}

static bool is_abi_1(uint32_t elf_flags)
{
	return !is_abi_2(elf_flags);
}

static bool computes_stack_pointer(uint32_t word)
{
	bool is_sum = word >> 26 == 14 || word >> 26 == 15 || matches(word, 0xfc0007fe, 0x7c000214);

	if (is_sum) /* addi, addis, add */
		return field(word, 25, 21) == SP;
	/* Not the hint that is spelled `or 1,1,1`. */
	return matches(word, 0xfc1f07fe, 0x7c010378) && field(word, 25, 21) != SP;
}

static bool writes_saved_register(const struct code *code, size_t offset)
{
	struct instruction instruction;

	return decode(code, offset, &instruction) && instruction.flow == FLOW_NEXT &&
	       (instruction.writes & register_span(14, 31));
}

/* A module without its kernel is taken to be for one that optimises, as most do. */
static uint32_t find_quirks(const struct kernel_view *kernel)
{
	return !kernel->image || kernel->function(kernel, "optimized_callback").size
		       ? OPTIMISES_PROBES
		       : 0;
}

/*
 * An optimised probe emulates its instruction, and learns its own address only on the way to its
 * handler. The handler is skipped inside another one, and for a while after the probe is disabled.
 * The address is then whatever lay on the stack. Other branches are never optimised, or go to a
 * target that was worked out beforehand.
 */
static const struct refusal_rule uses_of_own_address[] = {
	{0xfc000001, 0x48000001, "a direct call, which an optimised probe may not return from"},
	{0xfc00003e, 0x4c000004, MISCOMPUTED_ADDRESS}, /* addpcis */
	{0xff900000, 0x06100000, MISCOMPUTED_ADDRESS}, /* the prefix of pla */
	{0},
};

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;

	if (is_in_reservation(code, offset, 4, reservation_at))
		return ENDLESS_RETRY;
	/* The kernel computes these itself, and then does not put the result in the register. */
	if (code->is_program)
		return writes_saved_register(code, offset) ? "a change of one of r14 to r31" : NULL;
	if (!word_at(code, offset, &word))
		return NULL;
	if (computes_stack_pointer(word))
		return "a change of the stack pointer";
	return quirks & OPTIMISES_PROBES ? first_refusal(uses_of_own_address, word) : NULL;
}

/* Of two no-ops, the first comes to save the link register and the second to call. */
static size_t ftrace_call(const struct code *code, size_t offset, bool has_prefix)
{
	uint32_t first, second;

	(void)has_prefix;
	if (word_at(code, offset, &first) && word_at(code, offset + 4, &second) && first == NOP &&
	    second == NOP)
		return offset + 4;
	return offset;
}

static const char *const unlisted_trap_code[] = {"check_return_regs_valid", NULL};

static const struct forbidden_text forbidden[] = {
	{"_stext", "__head_end", "the exception vectors"},
	{0},
};

/* Code that is built for size saves and restores its registers by the last two. */
static const struct thunk thunks[] = {
	{"_mcount", THUNK_KEEPS_ALL},
	{"_savegpr0_", THUNK_KEEPS_ALL},
	{"_restgpr0_", THUNK_RETURNS},
	{0},
};

/* `$retval` takes a set overflow bit for a failed system call, and negates the register. */
#define POWERPC_COMMON                                                                         \
	.stack_pointer = SP, .link_register = LINK, .argument_registers = argument_registers,  \
	.result_registers = {3, 4}, .small_struct_is_low = true, .retval_is_unreliable = true, \
	.decode = decode, .entry_padding = entry_padding, .assembler.constant_prefix = 'i',    \
	.jump_table = jump_table,                                                              \
	.replay = {powerpc_describe, "ccr", powerpc_facts,	   0xffffe002,                 \
		   thunks,	     8,	    FACT_EQUAL | FACT_LESS},                           \
	.has_kprobes = true, .refusal = refusal,                                               \
	.kernel = {.steps_with_raised_count = true,                                            \
		   .find_quirks = find_quirks,                                                 \
		   .forbidden = forbidden,                                                     \
		   .program_counter = "nip",                                                   \
		   .hazard = hazard,                                                           \
		   .unlisted_trap_code = unlisted_trap_code,                                   \
		   .probes_through_ftrace = true,                                              \
		   .ftrace_prefix = 4,                                                         \
		   .ftrace_call = ftrace_call}

const struct arch arch_powerpc = {
	POWERPC_COMMON,
	.name = "powerpc",
	.machine = EM_PPC,
	.word_size = 4,
	.registers = registers_32,
	.relocations = relocations_32,
	.convention = &convention_powerpc,
};

const struct arch arch_powerpc64_v1 = {
	POWERPC_COMMON,
	.name = "powerpc64",
	.machine = EM_PPC64,
	.convention = &convention_powerpc64_v1,
	.word_size = 8,
	.matches_flags = is_abi_1,
	.registers = registers_64,
	.parameter_home_size = 48 + 8 * 8,
	.has_descriptors = true,
	.has_descriptor_symbols = true,
	.relocations = relocations_64,
};

const struct arch arch_powerpc64_v2 = {
	POWERPC_COMMON,
	.name = "powerpc64",
	.machine = EM_PPC64,
	.convention = &convention_powerpc64_v2,
	.word_size = 8,
	.matches_flags = is_abi_2,
	.registers = registers_64,
	.struct_result_size = 16,
	.parameter_home_size = 32 + 8 * 8,
	.local_entry = local_entry,
	.relocations = relocations_64,
};
