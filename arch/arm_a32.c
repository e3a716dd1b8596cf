/* The original instruction set of arm: words, each with a condition. */
#include "arch/arm.h"

enum {
	ALWAYS = 14,
	NO_CONDITION = 15, /* a space of other instructions */
};

#define NOP 0xe320f000u
#define MOV_R0_R0 0xe1a00000u
#define PUSH_LR 0xe52de004u
#define STMDB_LR 0xe92d4000u

enum group {
	GROUP_UNCONDITIONAL,
	GROUP_MULTIPLY,
	GROUP_EXCLUSIVE,
	GROUP_ODD_SIZE, /* loads and stores of halves, signed bytes and pairs */
	GROUP_CONTROL,
	GROUP_DATA,
	GROUP_MEDIA,
	GROUP_SINGLE, /* loads and stores of words and bytes */
	GROUP_MULTIPLE,
	GROUP_BRANCH,
	GROUP_COPROCESSOR,
};

static bool word_at(const struct code *code, size_t offset, uint32_t *word)
{
	return fetch_word(code, offset, arm_code_is_big_endian(code), word);
}

static enum group group_of(uint32_t word)
{
	if (field(word, 31, 28) == NO_CONDITION)
		return GROUP_UNCONDITIONAL;
	if (matches(word, 0x0e0000f0, 0x00000090))
		return flag(word, 24) ? GROUP_EXCLUSIVE : GROUP_MULTIPLY;
	if (matches(word, 0x0e000090, 0x00000090))
		return GROUP_ODD_SIZE;
	if (matches(word, 0x0f900090, 0x01000080))
		return GROUP_MULTIPLY;
	if (matches(word, 0x0f900000, 0x01000000) || matches(word, 0x0fb00000, 0x03200000))
		return GROUP_CONTROL;
	if (matches(word, 0x0e000010, 0x06000010))
		return GROUP_MEDIA;
	switch (field(word, 27, 26)) {
	case 0:
		return GROUP_DATA;
	case 1:
		return GROUP_SINGLE;
	case 2:
		return flag(word, 25) ? GROUP_BRANCH : GROUP_MULTIPLE;
	default:
		return GROUP_COPROCESSOR;
	}
}

static bool is_load(uint32_t word)
{
	return flag(word, 20);
}

static bool writes_back(uint32_t word)
{
	return !flag(word, 24) || flag(word, 21);
}

static bool is_pair(uint32_t word)
{
	return !is_load(word) && flag(word, 6);
}

static bool is_comparison(uint32_t word)
{
	return matches(word, 0x01900000, 0x01100000);
}

static bool has_long_product(uint32_t word)
{
	return flag(word, 23) || field(word, 22, 21) == 2;
}

static bool is_media_product(uint32_t word)
{
	return flag(word, 24) && field(word, 23, 20) <= 8;
}

static uint64_t written_registers(uint32_t word, enum group group)
{
	uint64_t result = arm_register(word, 12);
	uint64_t base = arm_register(word, 16);
	uint64_t moved_base = writes_back(word) ? base : 0;

	switch (group) {
	case GROUP_DATA:
		return is_comparison(word) ? 0 : result;
	case GROUP_SINGLE:
		return moved_base | (is_load(word) ? result : 0);
	case GROUP_ODD_SIZE:
		if (is_pair(word))
			return moved_base | (flag(word, 5) ? 0 : result | result << 1);
		return moved_base | (is_load(word) ? result : 0);
	case GROUP_MULTIPLE:
		return (flag(word, 21) ? base : 0) | (is_load(word) ? field(word, 15, 0) : 0);
	case GROUP_MULTIPLY:
		return (has_long_product(word) ? result | base : base) & ~REGISTER(ARM_PC);
	case GROUP_MEDIA: /* its multiplications have their result where others have an operand */
		return (is_media_product(word) ? result | base : result) & ~REGISTER(ARM_PC);
	case GROUP_EXCLUSIVE:
		return matches(word, 0x0ff00ff0, 0x01b00f90) ? result | result << 1 /* ldrexd */
							     : result;
	case GROUP_COPROCESSOR: /* mrc */
		return matches(word, 0x0f100010, 0x0e100010) ? result & ~REGISTER(ARM_PC)
							     : ALL_REGISTERS;
	case GROUP_CONTROL:
		if (matches(word, 0x0ff000f0, 0x01600010)) /* clz */
			return result & ~REGISTER(ARM_PC);
		return word == NOP ? 0 : ALL_REGISTERS;
	default:
		return ALL_REGISTERS;
	}
}

/* A load or a sum whose result is the program counter. */
static enum flow computed_flow(const struct code *code, size_t offset, uint32_t word,
			       enum group group)
{
	uint32_t base = field(word, 19, 16);
	uint32_t previous;

	if (offset >= 4 && word_at(code, offset - 4, &previous) &&
	    matches(previous, 0x0fffffff, 0x01a0e00f)) /* mov lr, pc: a call before ARMv5 */
		return FLOW_CALL;
	if (group == GROUP_DATA) /* mov pc, lr; or Go's add pc, lr, #0 */
		return matches(word, 0x0fefffff, 0x01a0f00e) ||
				       matches(word, 0x0fffffff, 0x028ef000)
			       ? FLOW_RETURN
			       : FLOW_JUMP;
	return base == ARM_SP || (group == GROUP_MULTIPLE && base == ARM_FP) ? FLOW_RETURN
									     : FLOW_JUMP;
}

static bool is_trap(uint32_t word)
{
	return matches(word, 0xfff000f0, 0xe7f000f0) || matches(word, 0xfff000f0, 0xe1200070);
}

bool a32_decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return false;
	enum group group = group_of(word);
	bool is_conditional = field(word, 31, 28) < ALWAYS;
	int64_t distance = 8 + 4 * signed_field(word, 23, 0);

	*instruction = (struct instruction){.length = 4, .writes = written_registers(word, group)};
	instruction->is_predicated = is_conditional;
	if (group == GROUP_BRANCH) {
		set_flow(instruction, flag(word, 24) ? FLOW_CALL : FLOW_JUMP, is_conditional);
		set_target(instruction, code, offset, distance);
	} else if (matches(word, 0xfe000000, 0xfa000000)) { /* a call of Thumb code */
		set_flow(instruction, FLOW_CALL, false);
		set_target(instruction, code, offset, distance + (flag(word, 24) ? 2 : 0));
	} else if (group == GROUP_CONTROL && matches(word, 0x0ffffff0, 0x012fff30)) { /* blx */
		set_flow(instruction, FLOW_CALL, is_conditional);
	} else if (group == GROUP_CONTROL && matches(word, 0x0ffffff0, 0x012fff10)) { /* bx */
		set_flow(instruction, field(word, 3, 0) == ARM_LR ? FLOW_RETURN : FLOW_JUMP,
			 is_conditional);
	} else if (is_trap(word)) {
		set_flow(instruction, FLOW_TRAP, false);
	} else if (instruction->writes != ALL_REGISTERS && instruction->writes & REGISTER(ARM_PC)) {
		uint64_t writes = instruction->writes;

		set_flow(instruction, computed_flow(code, offset, word, group), is_conditional);
		instruction->writes |= writes;
	}
	return true;
}

size_t a32_entry_padding(const struct code *code, size_t offset)
{
	size_t at = offset;
	uint32_t word;
	uint32_t next;

	while (word_at(code, at, &word)) {
		if (word == NOP || word == MOV_R0_R0)
			at += 4;
		/* Only the profiler, which pops it, is called with one word pushed. */
		else if ((word == PUSH_LR || word == STMDB_LR) && word_at(code, at + 4, &next) &&
			 matches(next, 0xff000000, 0xeb000000))
			at += 8;
		else
			break;
	}
	return at - offset;
}

static const struct refusal_rule unconditional_rules[] = {
	{0xfe000000, 0xfa000000, NULL}, /* blx */
	{0xfe300000, 0xf4100000, NULL}, /* preloads */
	{0xfe300010, 0xf6100000, NULL},
	{0xffffffc0, 0xf57ff040, REFUSED_BARRIER},
	{0xfc000000, 0xfc000000, ARM_REFUSED_COPROCESSOR},
	{0, 0, REFUSED_CPU_STATE},
};

static const struct refusal_rule control_rules[] = {
	{0x0000000f, 0x0000000f, REFUSED_CPU_STATE},
	{0x0ffffff0, 0x012fff10, NULL}, /* bx */
	{0x0ffffff0, 0x012fff30, NULL}, /* blx */
	{0x0ff00fff, 0x01000000, NULL}, /* mrs of the current flags */
	{0x0ff000f0, 0x01600010, NULL}, /* clz */
	{0x0f9000f0, 0x01000050, NULL}, /* saturating sums */
	{0x0fff00fc, 0x03200000, NULL}, /* nop, yield, wfe, wfi */
	{0x0fff00ff, 0x03200004, NULL}, /* sev */
	{0x0f9000f0, 0x01000070, REFUSED_TRAP},
	{0, 0, REFUSED_CPU_STATE},
};

static const struct refusal_rule media_rules[] = {
	{0x0ff000f0, 0x07f000f0, REFUSED_TRAP},
	{0x0fd000f0, 0x07100010, ARM_REFUSED_DIVISION},
	{0},
};

static const char *store_refusal(uint32_t word, bool is_indexed, uint32_t distance)
{
	bool is_from_stack = field(word, 19, 16) == ARM_SP;

	if (is_indexed)
		return is_from_stack || field(word, 3, 0) == ARM_SP ? ARM_REFUSED_STACK_STORE
								    : NULL;
	return is_from_stack && field(word, 24, 23) == 2 && distance > ARM_STACK_RESERVE
		       ? ARM_REFUSED_STACK_STORE
		       : NULL;
}

static const char *transfer_refusal(uint32_t word, enum group group)
{
	bool is_single = group == GROUP_SINGLE;
	bool is_indexed = is_single ? flag(word, 25) : !flag(word, 22);
	bool is_word = is_single && !flag(word, 22);
	bool has_pair = !is_single && is_pair(word);
	uint32_t last = field(word, 15, 12) + has_pair;

	if (!flag(word, 24) && flag(word, 21))
		return ARM_REFUSED_USER_ACCESS;
	if ((last >= ARM_PC && !is_word) || (is_indexed && field(word, 3, 0) == ARM_PC) ||
	    (writes_back(word) && field(word, 19, 16) == ARM_PC))
		return ARM_REFUSED_REGISTER;
	if (is_load(word) || (has_pair && !flag(word, 5)))
		return NULL;
	return store_refusal(word, is_indexed,
			     is_single ? field(word, 11, 0)
				       : field(word, 11, 8) << 4 | field(word, 3, 0));
}

const char *a32_refusal(const struct code *code, size_t offset)
{
	uint32_t word;

	if (!word_at(code, offset, &word))
		return REFUSED_INSIDE;
	enum group group = group_of(word);

	switch (group) {
	case GROUP_UNCONDITIONAL:
		return first_refusal(unconditional_rules, word);
	case GROUP_CONTROL:
		return first_refusal(control_rules, word);
	case GROUP_MEDIA:
		return first_refusal(media_rules, word);
	case GROUP_EXCLUSIVE:
		return REFUSED_ATOMIC;
	case GROUP_SINGLE:
	case GROUP_ODD_SIZE:
		return transfer_refusal(word, group);
	case GROUP_DATA:
		return matches(word, 0x0010f000, 0x0010f000) ? REFUSED_EXCEPTION_RETURN : NULL;
	case GROUP_MULTIPLE:
		return flag(word, 22) ? REFUSED_CPU_STATE : NULL;
	case GROUP_COPROCESSOR:
		return field(word, 25, 24) == 3 ? REFUSED_TRAP : ARM_REFUSED_COPROCESSOR;
	default:
		return NULL;
	}
}

int64_t a32_stack_address_taken(const struct code *code, size_t offset)
{
	uint32_t word;

	if (!word_at(code, offset, &word) || field(word, 15, 12) == ARM_SP)
		return -1;
	if (matches(word, 0x0fff0fff, 0x01a0000d)) /* mov */
		return 0;
	if (!matches(word, 0x0fff0000, 0x028d0000)) /* add */
		return -1;
	uint64_t doubled = (uint64_t)field(word, 7, 0) << 32 | field(word, 7, 0);

	return (uint32_t)(doubled >> 2 * field(word, 11, 8));
}
