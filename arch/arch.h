/*
 * What differs between architectures. A port is one file that defines a constant `struct arch`,
 * and one row in ports.c. It comes in tiers, each of use without the next:
 *
 *   1. the identity and the registers: probes with values;
 *   2. `decode`: one event for each pass over a line, offsets, moved sites;
 *   3. `refusal` and the kernel's rules: no line that the kernel refuses;
 *   4. `relocations`: modules;
 *   5. `replay`: paths with fewer probes, the origins of errors, and values along a path.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/conventions.h"
#include "arch/deeds.h"
#include "arch/kernel_traits.h"

#define KERNEL_VERSION(major, minor) ((uint32_t)(major) << 8 | (uint32_t)(minor))
#define NO_REGISTER UINT16_MAX
#define ALL_REGISTERS UINT64_MAX

/* The instructions of one symbol, from its first byte. */
struct code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	size_t known_boundary; /* an offset that stepping from the start is known to arrive at */
	uint32_t elf_flags;
	uint8_t word_size;
	bool big_endian;
	bool is_compact; /* Thumb */
	bool is_program; /* it runs in user space */
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP, /* to `target`, or to somewhere unknown */
	FLOW_RETURN,
	FLOW_TRAP, /* a BUG or a WARN: it may go on to the next instruction */
};

struct instruction {
	uint8_t length;
	enum flow flow;
	bool is_conditional; /* a jump or return that may go on to the next instruction */
	bool is_predicated;  /* a probe on it fires only when its condition holds */
	bool is_select;	     /* in place of a branch, it picks its result by a condition */
	bool loads_pair;     /* it fills two registers from memory */
	bool has_delay_slot; /* the next instruction runs before control moves */
	bool has_target;
	uint64_t target;
	/*
	 * A bit for each DWARF register that it may change, of those that can hold a variable and
	 * that a probe can read; ALL_REGISTERS if not known. Numbers above 63 are not followed.
	 */
	uint64_t writes;
};

enum store_kind {
	STORE_ANYWHERE, /* or it is not known whether there is one */
	STORE_NONE,
	STORE_AT_OFFSET, /* from what a register holds before the instruction */
};

/* What an instruction does to memory. */
struct store {
	enum store_kind kind;
	uint16_t base;
	uint16_t size;
	int64_t offset;
};

/* The table that a switch jumps through. An entry leads to `base + (entry << shift)`. */
struct jump_table {
	uint64_t address;
	uint64_t base;
	uint32_t count;	    /* 0 if the code does not show it */
	uint8_t entry_size; /* in bytes */
	uint8_t shift;
	bool is_signed;
	bool is_in_code;
	bool holds_jumps; /* the entries are instructions, and themselves the targets */
};

/* The offsets of a jump, and then of the instructions that lie before it, nearest first. */
struct lead_up {
	size_t offsets[16];
	size_t count;
};

enum relocation_kind {
	RELOCATE_ABSOLUTE,   /* symbol + addend */
	RELOCATE_RELATIVE,   /* symbol + addend - place */
	RELOCATE_WORD_INDEX, /* (symbol + addend) / 4 */
	RELOCATE_BASE,	     /* addend, in an image that may be loaded anywhere */
	RELOCATE_ADD,	     /* what is there + symbol + addend */
	RELOCATE_SUBTRACT,   /* what is there - symbol - addend */
};

/* In place of a number of bits. */
#define ULEB128_BITS UINT8_MAX

/* A relocation of a plain number: the low `bits` of the smallest word that holds them. */
struct relocation_type {
	uint32_t type;
	enum relocation_kind kind;
	uint8_t bits;
};

struct register_name {
	uint16_t dwarf;	  /* NO_REGISTER for one that has no DWARF number */
	const char *name; /* what the kernel takes after '%' */
};

/* How a static marker's note writes operands. All of it may be left zero. */
struct assembler_syntax {
	/* Turns a register's name into the kernel's, in place. False if a probe cannot read it. */
	bool (*rename_register)(char *name, bool had_prefix);
	char constant_prefix; /* if a bare number is something else */
	bool bare_word_is_symbol;
};

enum thunk_kind {
	THUNK_INDIRECT, /* it goes on to the address in the register that its name ends with */
	THUNK_RETURNS,
	THUNK_KEEPS_ALL, /* it changes no register that matters */
	THUNK_POPS_LINK, /* the same, but for the link register, which it takes off the stack */
};

/* A routine that compiled code calls or jumps to, and that is no function of C. */
struct thunk {
	const char *prefix; /* of its name */
	enum thunk_kind kind;
};

/* All of it may be left zero. */
struct replay_traits {
	/* Into an empty list without a target, for an instruction that `decode` takes. */
	void (*describe)(const struct code *code, size_t offset, struct deeds *deeds);
	/* The register in which a probe finds the flags, and the facts of flag cell `number` in it.
	 */
	const char *flags_register;
	uint8_t (*facts)(uint64_t flags, unsigned number);
	uint32_t kept_by_calls;	    /* a bit for each DWARF register, the stack pointer too */
	const struct thunk *thunks; /* ends with a NULL prefix */
	uint8_t flag_cells;	    /* how many that register has */
	uint8_t known_facts;	    /* that it tells of */
};

struct arch {
	const char *name;
	uint16_t machine;
	uint8_t word_size;
	/* Where one machine number has several ABIs: whether e_flags name this one. May be NULL. */
	bool (*matches_flags)(uint32_t elf_flags);

	/* Ends with a NULL name. Of several names for one number, the first is given out. */
	const struct register_name *registers;
	uint16_t stack_pointer;
	/* Holds the return address at a function's entry; NO_REGISTER if the stack does. */
	uint16_t link_register;
	/* Those of the first arguments, which the kernel's `$argN` read; then NO_REGISTER. May be
	 * NULL. */
	const uint16_t *argument_registers;
	/* For parameters without DWARF. May be NULL. */
	const struct convention *convention;
	/*
	 * A result of two words is in both, in the order that its words have in memory. The second
	 * is NO_REGISTER where such a result comes back in memory.
	 */
	uint16_t result_registers[2];
	/* The largest struct of integers that comes back in those, in bytes. */
	uint8_t struct_result_size;
	/* Bytes above the entry's stack pointer where a function may store its own parameters. */
	uint16_t parameter_home_size;
	bool stack_grows_up;
	/* A function may take its parameters on the stack, whatever `argument_registers` says. */
	bool may_pass_on_stack;
	/* On a big-endian target, a struct smaller than a register is in its low bits. */
	bool small_struct_is_low;
	/* `$retval` is not always the result register. */
	bool retval_is_unreliable;
	/* Whether `decode` ever finds these, so that others are spared the look. */
	bool has_delay_slots, has_predication;
	/* Bit 0 of a code address selects an instruction set. */
	bool has_mode_bit;
	/* A pointer to a function may name a descriptor in .opd, and its symbol may too. */
	bool has_descriptors, has_descriptor_symbols;
	/* Where a descriptor has the address of the code. */
	uint8_t descriptor_code_offset;

	/* False if the bytes at `offset` are no instruction. */
	bool (*decode)(const struct code *code, size_t offset, struct instruction *instruction);
	/* For an instruction that `decode` takes. May be NULL, for STORE_ANYWHERE. */
	struct store (*store)(const struct code *code, size_t offset);
	/* Whether it sets a register to an address near its own, and which. May be NULL. */
	bool (*relative_address)(const struct code *code, size_t offset, uint64_t *address);
	/* False if a jump with no target is not known to go through a table. May be NULL. */
	bool (*jump_table)(const struct code *code, const struct lead_up *jump,
			   struct jump_table *table);
	/*
	 * How many bytes, from `offset` in a function's first ones, are landing pads, profiling
	 * calls and no-ops, after which parameters are still where they were. May be NULL.
	 */
	size_t (*entry_padding)(const struct code *code, size_t offset);
	/* The offset at which all calls have arrived, from st_other. May be NULL, for 0. */
	size_t (*local_entry)(uint8_t symbol_other);
	/* Whether the return address may be signed, or mangled, at `offset`. May be NULL. */
	bool (*return_address_is_signed)(const struct code *code, size_t offset);

	/* How much too low GCC puts a tracked stack slot: see resolver/value/misplaced_slots.h. */
	uint8_t slot_misplacement;
	/* With that: how far above the stack pointer an instruction takes an address; else -1. */
	int64_t (*stack_address_taken)(const struct code *code, size_t offset);

	struct assembler_syntax assembler;
	struct replay_traits replay;

	bool has_kprobes;
	/*
	 * Why a kernel with those quirks takes no kprobe on an instruction, as words that follow
	 * "the instruction is"; NULL if it does. May be NULL.
	 */
	instruction_check_fn *refusal;
	struct kernel_traits kernel;

	/* Ends with 0 bits. */
	const struct relocation_type *relocations;
};

const struct arch *arch_find(uint16_t machine, uint8_t word_size, uint32_t elf_flags);
/* All of them in turn, then NULL. */
const struct arch *arch_at(size_t index);
/* NULL for a register that a probe cannot read. */
const char *arch_register_name(const struct arch *arch, uint64_t dwarf);
/* NULL if that symbol is none. */
const struct thunk *arch_thunk_named(const struct arch *arch, const char *name);
const struct register_name *arch_register_named(const struct arch *arch, const char *name);
