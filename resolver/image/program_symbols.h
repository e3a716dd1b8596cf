/* What only a program's symbols have, and what they tell of how it treats its stack. */
#pragma once

#include "resolver/image/symbols.h"

/*
 * The table that MiniDebugInfo packs into a stripped program, which has the functions that .dynsym
 * lacks. NULL if there is none, or if it `is_damaged`.
 */
struct elf_file *mini_debug_info_open(const struct elf_file *program, bool *is_damaged);

void symbols_mark_go(struct symbols *symbols);

struct stack_use {
	bool has_exceptions; /* or panics */
	bool switches_stacks;
	bool meets_other_code; /* which may throw: it is a library, or uses one that is not libc */
};

struct stack_use stack_use_of(const struct elf_file *program, const struct symbols *symbols);
