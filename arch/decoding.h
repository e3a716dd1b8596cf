/* What the instruction decoders share. */
#pragma once

#include "arch/arch.h"

#define REGISTER(dwarf) (UINT64_C(1) << (dwarf))

/* Rows of a register table, for names that are a prefix and the DWARF number. */
/* clang-format off */
#define NUMBERED_0_TO_15(prefix) \
	{0, prefix "0"}, {1, prefix "1"}, {2, prefix "2"}, {3, prefix "3"}, {4, prefix "4"}, \
	{5, prefix "5"}, {6, prefix "6"}, {7, prefix "7"}, {8, prefix "8"}, {9, prefix "9"}, \
	{10, prefix "10"}, {11, prefix "11"}, {12, prefix "12"}, {13, prefix "13"}, \
	{14, prefix "14"}, {15, prefix "15"}
#define NUMBERED_16_TO_31(prefix) \
	{16, prefix "16"}, {17, prefix "17"}, {18, prefix "18"}, {19, prefix "19"}, \
	{20, prefix "20"}, {21, prefix "21"}, {22, prefix "22"}, {23, prefix "23"}, \
	{24, prefix "24"}, {25, prefix "25"}, {26, prefix "26"}, {27, prefix "27"}, \
	{28, prefix "28"}, {29, prefix "29"}, {30, prefix "30"}, {31, prefix "31"}
#define NUMBERED_0_TO_31(prefix) NUMBERED_0_TO_15(prefix), NUMBERED_16_TO_31(prefix)
/* clang-format on */

/* Reasons for a refusal that several architectures have. */
#define REFUSED_UNKNOWN "not one that the kernel can decode"
#define REFUSED_INSIDE "entered in its middle"
#define REFUSED_TRAP "a trap or a system call"
#define REFUSED_ATOMIC "part of an atomic sequence"
#define ENDLESS_RETRY "part of an atomic sequence that a trap makes start again"
#define REFUSED_CPU_STATE "an access to the processor's own state"
#define REFUSED_BARRIER "a memory barrier"
#define REFUSED_EXCEPTION_RETURN "a return from an exception"

/* Bits `high` down to `low`, as the manuals draw them. */
static inline uint32_t field(uint32_t word, unsigned high, unsigned low)
{
	return word >> low & UINT32_MAX >> (31 - high + low);
}

static inline bool flag(uint32_t word, unsigned position)
{
	return word >> position & 1;
}

static inline int64_t as_signed(uint32_t value, unsigned width)
{
	return (int64_t)value - ((int64_t)flag(value, width - 1) << width);
}

static inline int64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
	return as_signed(field(word, high, low), high - low + 1);
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

/* The bits of the registers `first` to `last`. */
static inline uint64_t register_span(unsigned first, unsigned last)
{
	return (ALL_REGISTERS << first) & (ALL_REGISTERS >> (63 - last));
}

static inline bool code_holds(const struct code *code, size_t offset, size_t size)
{
	return offset <= code->size && size <= code->size - offset;
}

/* Reads up to 4 bytes. False if they are not all in the code. */
static inline bool fetch(const struct code *code, size_t offset, size_t size, bool big_endian,
			 uint32_t *word)
{
	*word = 0;
	if (!code_holds(code, offset, size))
		return false;
	for (size_t i = 0; i < size; i++)
		*word = *word << 8 | code->bytes[offset + (big_endian ? i : size - 1 - i)];
	return true;
}

/* For an instruction set of aligned words. */
static inline bool fetch_word(const struct code *code, size_t offset, bool big_endian,
			      uint32_t *word)
{
	return fetch(code, offset, 4, big_endian, word) && offset % 4 == 0;
}

/* The target lies `distance` bytes from the instruction at `offset`. */
static inline void set_target(struct instruction *instruction, const struct code *code,
			      size_t offset, int64_t distance)
{
	uint64_t target = code->address + offset + (uint64_t)distance;

	instruction->has_target = true;
	instruction->target = code->word_size == 4 ? (uint32_t)target : target;
}

/* For a transfer of control that changes no register by itself. A callee may change any. */
static inline void set_flow(struct instruction *instruction, enum flow flow, bool is_conditional)
{
	instruction->flow = flow;
	instruction->is_conditional = is_conditional;
	instruction->writes = flow == FLOW_CALL || flow == FLOW_TRAP ? ALL_REGISTERS : 0;
}

/*
 * The index in a lead-up of the instruction that gives a register the value which the one at `user`
 * sees; 0 if there is none.
 */
static inline size_t
lead_up_writer(const struct code *code, const struct lead_up *jump, size_t user, unsigned dwarf,
	       bool (*decode)(const struct code *, size_t, struct instruction *))
{
	struct instruction before;

	for (size_t i = user + 1; i < jump->count && decode(code, jump->offsets[i], &before); i++) {
		if (before.flow != FLOW_NEXT && !before.is_conditional)
			break;
		if (before.writes & REGISTER(dwarf))
			return i;
	}
	return 0;
}

/* A table of these ends with a mask of 0, whose reason is for all other instructions. */
struct refusal_rule {
	uint32_t mask;
	uint32_t value;
	const char *reason; /* NULL: accepted, whatever later rows say */
};

static inline const char *first_refusal(const struct refusal_rule *rule, uint32_t word)
{
	while (!matches(word, rule->mask, rule->value))
		rule++;
	return rule->reason;
}

/*
 * Where instructions differ in length, a kernel steps from the symbol's start to the probe.
 * `length_at` gives 0 for bytes that are no instruction.
 */
static inline const char *boundary_refusal(const struct code *code, size_t offset,
					   size_t (*length_at)(const struct code *, size_t))
{
	size_t at = code->known_boundary <= offset ? code->known_boundary : 0;

	while (at < offset) {
		size_t length = length_at(code, at);

		if (!length)
			return "behind bytes that the kernel cannot decode";
		at += length;
	}
	if (at != offset)
		return REFUSED_INSIDE;
	return length_at(code, offset) ? NULL : REFUSED_UNKNOWN;
}

enum reservation {
	RESERVATION_UNTOUCHED,
	RESERVATION_TAKEN, /* by a load */
	RESERVATION_USED,  /* by a conditional store */
};

/*
 * A trap between a reserving load and its conditional store, or on either, makes the store fail
 * and the loop come back to the probe. Most kernels accept a probe there, and hang when it is hit.
 * `step` is the alignment of instructions; `reservation_at` is also asked about offsets past the
 * code.
 */
static inline bool is_in_reservation(const struct code *code, size_t offset, size_t step,
				     enum reservation (*reservation_at)(const struct code *,
									size_t))
{
	const size_t reach = 64;
	enum reservation before = reservation_at(code, offset);
	enum reservation after = RESERVATION_UNTOUCHED;

	if (before == RESERVATION_USED)
		return true;
	for (size_t back = step; !before && back <= offset && back <= reach; back += step)
		before = reservation_at(code, offset - back);
	if (before != RESERVATION_TAKEN)
		return false;
	for (size_t ahead = step; !after && ahead <= reach; ahead += step)
		after = reservation_at(code, offset + ahead);
	return after == RESERVATION_USED;
}
