/*
 * How a kernel's C functions are called, for debug info that gives only their prototypes. Each ABI
 * lays the arguments out as a row of slots, a word each, of which the first are registers; they
 * differ in what `struct convention` says. Floating point is left out, as kernels leave it out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What becomes of an argument for which some registers are left, but too few. */
enum overflow {
	OVERFLOW_SPLITS,	 /* it takes them, and goes on in the stack */
	OVERFLOW_ENDS_REGISTERS, /* it goes to the stack, and so do all that follow */
	OVERFLOW_SKIPS,		 /* it goes to the stack, and leaves them to those that follow */
	OVERFLOW_UNKNOWN,
};

/* Which structs and unions are passed as the address of a copy. */
enum by_reference {
	REFERENCE_NEVER,
	REFERENCE_ABOVE_TWO_WORDS,
	REFERENCE_UNLESS_LIKE_INTEGER, /* of 1, 2, 4 or 8 bytes; wider integers go so too */
	REFERENCE_ALWAYS,
};

/* Which arguments start at an even slot. */
enum pairing {
	PAIRING_NONE,
	PAIRING_ON_STACK,	 /* those that are aligned to two words, once they are there */
	PAIRING_ALIGNED,	 /* those, in registers too */
	PAIRING_ALIGNED_RECORDS, /* the same, but no integers */
	PAIRING_WIDE,		 /* all of more than one word */
};

/* Go has its own. Arguments and results each take these in turn, one for each number in them. */
struct go_registers {
	uint8_t count; /* 0 where it is not known to use any */
	uint8_t integers[16];
	uint8_t float_count;
};

struct convention {
	uint8_t register_count;
	uint8_t registers[8]; /* DWARF numbers */
	enum overflow overflow;
	enum by_reference by_reference;
	enum pairing pairing;
	bool aligns_to_words; /* in a struct, an integer of two words is aligned as one is */
	bool empty_takes_slot;
	/* A larger struct never goes in registers; 0 for no such limit. In bytes. */
	uint8_t largest_in_registers;

	/* At the entry, the slots on the stack start this far from the stack pointer. */
	int16_t stack_start;
	uint8_t stack_base; /* the register that they count from instead, if not 0 */
	bool slots_descend; /* later slots are at lower addresses */
	/* On a big-endian target, a struct smaller than a slot is in the slot's low bits. */
	bool small_record_is_low;

	/* The largest struct that comes back in registers, in bytes. */
	uint8_t record_result_size;
	bool record_result_is_like_integer; /* only one whose size is a power of two does */
	/* The address of the room for any other result has a register that is no slot. */
	bool has_result_address_register;

	/* Variadic functions use no registers, and neither do those declared `asmlinkage`. */
	bool has_stack_linkage;

	bool has_signed_char; /* unless the compiler is told otherwise, as it is since Linux 6.2 */

	struct go_registers go;
};

extern const struct convention convention_arc, convention_arm, convention_arm64, convention_csky,
	convention_i386, convention_loongarch, convention_mips_n64, convention_mips_o32,
	convention_parisc, convention_parisc64, convention_powerpc, convention_powerpc64_v1,
	convention_powerpc64_v2, convention_riscv32, convention_riscv64, convention_s390x,
	convention_sh, convention_sparc64, convention_x86_64;
