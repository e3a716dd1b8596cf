/* The Thumb-2 instructions that the kernel has no emulation for. */
#include "arch/arm.h"

static const struct refusal_rule narrow_rules[] = {
	{0xffcf, 0xbf00, NULL}, /* nop, yield, wfe, wfi */
	{0xffff, 0xbf40, NULL}, /* sev */
	{0xff0f, 0xbf00, REFUSED_UNKNOWN},
	{0xfff8, 0x47f8, ARM_REFUSED_REGISTER},
	{0xffff, 0x44ff, ARM_REFUSED_REGISTER},
	{0xfe00, 0xb600, REFUSED_CPU_STATE},
	{0xff00, 0xb800, REFUSED_UNKNOWN},
	{0xffc0, 0xba80, REFUSED_TRAP},
	{0xff00, 0xbe00, REFUSED_TRAP},
	{0xfe00, 0xde00, REFUSED_TRAP},
	{0},
};

static const struct refusal_rule wide_rules[] = {
	{0xfff0d7fc, 0xf3a08000, NULL}, /* nop, yield, wfe, wfi */
	{0xfff0d7ff, 0xf3a08004, NULL}, /* sev */
	{0xfff0d000, 0xf3e08000, NULL}, /* mrs of the current flags */
	{0xfff0d0c0, 0xf3b08040, REFUSED_BARRIER},
	{0xfff0d000, 0xf7f08000, REFUSED_TRAP},
	{0xfb80d000, 0xf3808000, REFUSED_CPU_STATE},
	{0xffc00000, 0xe8000000, REFUSED_CPU_STATE}, /* srs, rfe */
	{0xffc00000, 0xe9800000, REFUSED_CPU_STATE},
	{0xfff000e0, 0xe8d00000, NULL}, /* tbb, tbh */
	{0xff600000, 0xe8400000, REFUSED_ATOMIC},
	{0xec000000, 0xec000000, ARM_REFUSED_COPROCESSOR},
	{0xff100000, 0xf9000000, ARM_REFUSED_COPROCESSOR},
	{0xffd000f0, 0xfb9000f0, ARM_REFUSED_DIVISION},
	{0xffe0f0c0, 0xfac0f080, REFUSED_UNKNOWN}, /* crc32 */
	{0xfe1f0000, 0xf81f0000, NULL},		   /* a literal */
	{0xfe800f00, 0xf8000e00, ARM_REFUSED_USER_ACCESS},
	{0},
};

static bool is_special(uint32_t word, unsigned low)
{
	return arm_register(word, low) & (REGISTER(ARM_SP) | REGISTER(ARM_PC));
}

static bool is_stack_pointer(uint32_t word, unsigned low)
{
	return field(word, low + 3, low) == ARM_SP;
}

/* Of all arithmetic, only sums and differences may involve the stack pointer. */
static bool misuses_registers(uint32_t word)
{
	bool has_register = matches(word, 0xfe000000, 0xea000000);
	bool has_constant = matches(word, 0xfa008000, 0xf0000000);
	bool is_plain = matches(word, 0xfa008000, 0xf2000000);
	uint32_t operation = field(word, 24, 21);
	bool is_sum =
		is_plain ? operation == 0 || operation == 5 : operation == 8 || operation == 13;

	if (matches(word, 0xfe000000, 0xfa000000)) /* shifts, products */
		return is_stack_pointer(word, 16) || is_stack_pointer(word, 8) ||
		       is_special(word, 0);
	if (!has_register && !has_constant && !is_plain)
		return false;
	if (has_register && is_special(word, 0))
		return true;
	if (matches(word, 0xfb708000, 0xf2400000)) /* movw and movt have no first operand */
		return is_special(word, 8);
	if (!is_sum || !is_stack_pointer(word, 16))
		return is_stack_pointer(word, 16) || is_stack_pointer(word, 8);
	/* The stack pointer itself moves only by an index that is shifted left by at most 3. */
	return has_register && is_stack_pointer(word, 8) && word & 0x7030;
}

static bool stores_far_below_stack(uint32_t word)
{
	if (matches(word, 0xff900fc0, 0xf8000000)) /* with an index */
		return is_stack_pointer(word, 16);
	if (matches(word, 0xff9f0e00, 0xf80d0c00))
		return field(word, 7, 0) > ARM_STACK_RESERVE;
	return matches(word, 0xffdf0000, 0xe94d0000) && 4 * field(word, 7, 0) > ARM_STACK_RESERVE;
}

static bool transfers_special(uint32_t word)
{
	if (matches(word, 0xfe400000, 0xe8400000) && (flag(word, 24) || flag(word, 21)))
		return is_special(word, 12) || is_special(word, 8); /* ldrd, strd */
	return matches(word, 0xfe400000, 0xf8000000) && is_stack_pointer(word, 12);
}

const char *thumb_refusal(const struct code *code, size_t offset)
{
	uint32_t word;
	size_t length = thumb_fetch(code, offset, &word);

	/* The kernel does not look, and would break the instruction. */
	if (!length || !thumb_starts_instruction(code, offset))
		return REFUSED_INSIDE;
	if (length == 2)
		return first_refusal(narrow_rules, word);
	if (misuses_registers(word) || transfers_special(word))
		return ARM_REFUSED_REGISTER;
	if (stores_far_below_stack(word))
		return ARM_REFUSED_STACK_STORE;
	return first_refusal(wide_rules, word);
}

/* The kernel runs these as a wide ldm or stm, which is unpredictable for a single register. */
const char *thumb_hazard(const struct code *code, size_t offset, uint32_t quirks)
{
	uint32_t word;

	(void)quirks;
	if (code->is_compact && thumb_fetch(code, offset, &word) == 2 &&
	    matches(word, 0xf600, 0xb400) && __builtin_popcount(field(word, 8, 0)) < 2)
		return "a push or pop of one register";
	return NULL;
}
