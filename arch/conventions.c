#include "arch/conventions.h"

#define REGISTERS(...) \
	.register_count = sizeof((uint8_t[]){__VA_ARGS__}), .registers = {__VA_ARGS__}

const struct convention convention_arc = {
	REGISTERS(0, 1, 2, 3, 4, 5, 6, 7),
	.aligns_to_words = true,
};

const struct convention convention_arm = {
	REGISTERS(0, 1, 2, 3),
	.pairing = PAIRING_ALIGNED,
	.record_result_size = 4,
};

const struct convention convention_arm64 = {
	REGISTERS(0, 1, 2, 3, 4, 5, 6, 7),
	.overflow = OVERFLOW_ENDS_REGISTERS,
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.pairing = PAIRING_ALIGNED,
	.record_result_size = 16,
	.has_result_address_register = true,
	.go = {16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 16},
};

const struct convention convention_csky = {
	REGISTERS(0, 1, 2, 3),
	.aligns_to_words = true,
	.record_result_size = 8,
};

/* With -mregparm=3 and -freg-struct-return, as kernels are built. */
const struct convention convention_i386 = {
	REGISTERS(0, 2, 1),	   .aligns_to_words = true, .overflow = OVERFLOW_ENDS_REGISTERS,
	.stack_start = 4,	   .record_result_size = 8, .record_result_is_like_integer = true,
	.has_stack_linkage = true, .has_signed_char = true,
};

const struct convention convention_loongarch = {
	REGISTERS(4, 5, 6, 7, 8, 9, 10, 11),
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.pairing = PAIRING_ON_STACK,
	.record_result_size = 16,
	.go = {16, {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19}, 16},
	.has_signed_char = true,
};

const struct convention convention_mips_n64 = {
	REGISTERS(4, 5, 6, 7, 8, 9, 10, 11),
	.pairing = PAIRING_ALIGNED,
	.record_result_size = 16,
	.has_signed_char = true,
};

const struct convention convention_mips_o32 = {
	REGISTERS(4, 5, 6, 7),
	.pairing = PAIRING_ALIGNED,
	.stack_start = 4 * 4,
	.has_signed_char = true,
};

const struct convention convention_parisc = {
	REGISTERS(26, 25, 24, 23),
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.empty_takes_slot = true,
	.pairing = PAIRING_WIDE,
	.stack_start = -(32 + 4 * 4),
	.slots_descend = true,
	.small_record_is_low = true,
	.record_result_size = 8,
	.has_result_address_register = true,
	.has_signed_char = true,
};

const struct convention convention_parisc64 = {
	REGISTERS(26, 25, 24, 23, 22, 21, 20, 19),
	.empty_takes_slot = true,
	.pairing = PAIRING_WIDE,
	.stack_base = 29,
	.record_result_size = 16,
	.has_result_address_register = true,
	.has_signed_char = true,
};

const struct convention convention_powerpc = {
	REGISTERS(3, 4, 5, 6, 7, 8, 9, 10),
	.overflow = OVERFLOW_ENDS_REGISTERS,
	.by_reference = REFERENCE_ALWAYS,
	.pairing = PAIRING_ALIGNED,
	.stack_start = 8,
};

const struct convention convention_powerpc64_v1 = {
	REGISTERS(3, 4, 5, 6, 7, 8, 9, 10),
	.pairing = PAIRING_ALIGNED_RECORDS,
	.stack_start = 48 + 8 * 8,
	.small_record_is_low = true,
	.go = {12, {3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17}, 12},
};

const struct convention convention_powerpc64_v2 = {
	REGISTERS(3, 4, 5, 6, 7, 8, 9, 10),
	.pairing = PAIRING_ALIGNED_RECORDS,
	.stack_start = 32 + 8 * 8,
	.small_record_is_low = true,
	.record_result_size = 16,
	.go = {12, {3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17}, 12},
};

const struct convention convention_riscv32 = {
	REGISTERS(10, 11, 12, 13, 14, 15, 16, 17),
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.pairing = PAIRING_ON_STACK,
	.record_result_size = 8,
};

const struct convention convention_riscv64 = {
	REGISTERS(10, 11, 12, 13, 14, 15, 16, 17),
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.pairing = PAIRING_ON_STACK,
	.record_result_size = 16,
	.go = {16, {10, 11, 12, 13, 14, 15, 16, 17, 8, 9, 18, 19, 20, 21, 22, 23}, 16},
};

const struct convention convention_s390x = {
	REGISTERS(2, 3, 4, 5, 6),
	.by_reference = REFERENCE_UNLESS_LIKE_INTEGER,
	.stack_start = 160,
	.small_record_is_low = true,
	.go = {8, {2, 3, 4, 5, 6, 7, 8, 9}, 16},
};

/* Whether an argument is split depends on the processor that the kernel was built for. */
const struct convention convention_sh = {
	REGISTERS(4, 5, 6, 7),
	.aligns_to_words = true,
	.overflow = OVERFLOW_UNKNOWN,
	.record_result_size = 8,
	.has_result_address_register = true,
	.has_signed_char = true,
};

/* The stack pointer is biased, and the callee's register window is saved below the slots. */
const struct convention convention_sparc64 = {
	REGISTERS(8, 9, 10, 11, 12, 13),
	.by_reference = REFERENCE_ABOVE_TWO_WORDS,
	.empty_takes_slot = true,
	.pairing = PAIRING_ALIGNED,
	.stack_start = 2047 + (16 + 6) * 8,
	.record_result_size = 32,
	.has_signed_char = true,
};

const struct convention convention_x86_64 = {
	REGISTERS(5, 4, 1, 2, 8, 9),
	.overflow = OVERFLOW_SKIPS,
	.pairing = PAIRING_ON_STACK,
	.largest_in_registers = 16,
	.stack_start = 8,
	.record_result_size = 16,
	.go = {9, {0, 3, 2, 5, 4, 8, 9, 10, 11}, 15},
	.has_signed_char = true,
};
