#include "arch/arm.h"

#include "arch/arm_flags.h"
#include "arch/ports.h"

/* clang-format off */
static const struct register_name registers[] = {
	{0, "r0"}, {1, "r1"}, {2, "r2"}, {3, "r3"}, {4, "r4"}, {5, "r5"}, {6, "r6"}, {7, "r7"},
	{8, "r8"}, {9, "r9"}, {10, "r10"}, {11, "fp"}, {12, "ip"}, {13, "sp"}, {14, "lr"},
	{15, "pc"}, {NO_REGISTER, "cpsr"}, {NO_REGISTER, "ORIG_r0"}, {0},
};
/* clang-format on */

static const uint16_t argument_registers[] = {0, 1, 2, 3, NO_REGISTER};

static const struct relocation_type relocations[] = {
	{R_ARM_ABS32, RELOCATE_ABSOLUTE, 32},
	{R_ARM_TARGET1, RELOCATE_ABSOLUTE, 32},
	{R_ARM_REL32, RELOCATE_RELATIVE, 32},
	{R_ARM_RELATIVE, RELOCATE_BASE, 32},
	{0},
};

static const struct forbidden_text forbidden[] = {
	FORBID_ENTRY_TEXT, FORBID_IRQENTRY_TEXT, FORBID_EXCEPTION_TEXT, FORBID_IDMAP_TEXT, {0},
};

/*
 * The handler of an undefined instruction is looked up under a spinlock. And an optimised probe
 * jumps to memory that a process may have yet to map, by way of a prefetch abort.
 */
static const char *const unlisted_trap_code[] = {
	"do_undefinstr",
	"do_PrefetchAbort",
	"call_undef_hook",
	"_raw_spin_lock_irqsave",
	"_raw_spin_unlock_irqrestore",
	"do_raw_spin_lock",
	"do_raw_spin_unlock",
	NULL,
};

static bool decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	if (!(code->is_compact ? thumb_decode : a32_decode)(code, offset, instruction))
		return false;
	/* ldrd, ldm and ldrexd; a long product or a moved base may look the same, at little loss.
	 */
	for (uint64_t pair = 3; pair < REGISTER(ARM_SP); pair <<= 2)
		instruction->loads_pair |= instruction->writes == pair;
	return true;
}

static void describe(const struct code *code, size_t offset, struct deeds *deeds)
{
	(code->is_compact ? thumb_describe : a32_describe)(code, offset, deeds);
}

static const struct thunk thunks[] = {{"__gnu_mcount_nc", THUNK_POPS_LINK}, {0}};

static size_t entry_padding(const struct code *code, size_t offset)
{
	return (code->is_compact ? thumb_entry_padding : a32_entry_padding)(code, offset);
}

static const char *refusal(const struct code *code, size_t offset, uint32_t quirks)
{
	(void)quirks;
	return (code->is_compact ? thumb_refusal : a32_refusal)(code, offset);
}

/* ldrex and strex, of each size. In Thumb code, half an instruction may look like either. */
static enum reservation reservation_at(const struct code *code, size_t offset)
{
	uint32_t word;
	bool is_exclusive;

	if (code->is_compact)
		is_exclusive = thumb_fetch(code, offset, &word) == 4 &&
			       (matches(word, 0xffe00000, 0xe8400000) ||
				matches(word, 0xffe00040, 0xe8c00040));
	else
		is_exclusive = fetch_word(code, offset, arm_code_is_big_endian(code), &word) &&
			       matches(word, 0x0f800ef0, 0x01800e90);
	if (!is_exclusive)
		return RESERVATION_UNTOUCHED;
	return flag(word, 20) ? RESERVATION_TAKEN : RESERVATION_USED;
}

static const char *hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	if (is_in_reservation(code, offset, code->is_compact ? 2 : 4, reservation_at))
		return ENDLESS_RETRY;
	return thumb_hazard(code, offset, quirks);
}

const struct arch arch_arm = {
	.name = "arm",
	.machine = EM_ARM,
	.convention = &convention_arm,
	.word_size = 4,
	.registers = registers,
	.stack_pointer = ARM_SP,
	.link_register = ARM_LR,
	.argument_registers = argument_registers,
	.result_registers = {0, 1},
	.struct_result_size = 4,
	.has_predication = true,
	.has_mode_bit = true,
	.decode = decode,
	.store = arm_store,
	.jump_table = arm_jump_table,
	.entry_padding = entry_padding,
	.replay = {describe, "cpsr", arm_facts, 0x2ff0, thunks, 1, ALL_FACTS},
	.slot_misplacement = 8,
	.stack_address_taken = a32_stack_address_taken,
	.has_kprobes = true,
	.refusal = refusal,
	.kernel = {.forbidden = forbidden,
		   .program_counter = "pc",
		   .hazard = hazard,
		   .unlisted_trap_code = unlisted_trap_code},
	.relocations = relocations,
};
