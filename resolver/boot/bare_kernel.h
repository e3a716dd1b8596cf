/* A kernel or a module without a symbol table, while it is given one from a list. */
#pragma once

#include "arch/arch.h"
#include "resolver/boot/symbol_list.h"

struct bare_kernel {
	struct elf_file *file;
	const struct arch *arch;
	symbol_list symbols;
	struct range text;
	struct range init_text;
	bool is_compact; /* its code is Thumb */
	struct arena *scratch;
};

/* Sets the ranges from the symbols. False if those do not bound the text. */
bool bare_find_text(struct bare_kernel *kernel);

static inline bool bare_is_text(const struct bare_kernel *kernel, uint64_t address)
{
	return range_has(kernel->text, address) || range_has(kernel->init_text, address);
}

/* Adds a loaded section, unless it is empty. `data` may be NULL. */
void bare_add_section(struct bare_kernel *kernel, const char *name, struct range range,
		      uint8_t *data);

/* The rest needs the file to have its sections. */
struct code bare_code(const struct bare_kernel *kernel, uint64_t address);
bool bare_decode(const struct bare_kernel *kernel, uint64_t address,
		 struct instruction *instruction);
bool bare_code_is_thumb(const struct bare_kernel *kernel);
/* Whether the direct calls in so many functions, from all over the text, lead to symbols. */
bool bare_calls_fit(const struct bare_kernel *kernel, size_t functions);
