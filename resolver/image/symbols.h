/* The symbol table: by name, and for code also by address, as the kernel's kallsyms sees it. */
#pragma once

#include "arch/arch.h"
#include "resolver/base/names.h"
#include "resolver/image/elf_file.h"

struct symbol {
	const char *name;
	uint64_t address; /* of the code itself: no mode bit, no descriptor */
	uint64_t size;
	uint32_t next_namesake; /* index in `all`, or NO_INDEX */
	uint32_t section;
	uint8_t type;	 /* STT_* */
	uint8_t binding; /* STB_* */
	uint8_t other;	 /* st_other */
	bool is_code;
	bool is_compact; /* had the mode bit: Thumb code */
	bool is_go;	 /* its dots are those of a package, and begin no suffix */
	bool is_unique;
	bool is_stripped; /* in a module: only its debug file has it */
};

struct symbols {
	/* Defined symbols, without the labels and stubs that kallsyms leaves out. */
	VEC(struct symbol) all;
	/* Indexes in `all` of those in code, by address. Of aliases, the best name is first. */
	u32_vec code;
	uint64_t *code_addresses; /* theirs, close together for a quick search */
	struct names names;
	u32_vec first_of_name;
	const struct elf_file *file;
	struct arena arena;
};

/*
 * From .symtab, else .dynsym, of `file`, and from .symtab of `more`, which may be NULL. `contents`
 * is the file that holds code and data.
 */
void symbols_load(struct symbols *symbols, const struct elf_file *file, const struct elf_file *more,
		  const struct elf_file *contents, const struct arch *arch);
void symbols_release(struct symbols *symbols);

/* The first of that name. */
const struct symbol *symbol_named(const struct symbols *symbols, const char *name);
const struct symbol *symbol_next_namesake(const struct symbols *symbols,
					  const struct symbol *symbol);
/* The best-named symbol whose extent holds an address in code. */
const struct symbol *symbol_at(const struct symbols *symbols, uint64_t address);
/* Where an extent ends: at the next symbol or the section's end, whatever st_size says. */
uint64_t symbol_extent_end(const struct symbols *symbols, const struct symbol *symbol);
/* The index in `code` of the first symbol at or after an address. */
size_t symbols_code_from(const struct symbols *symbols, uint64_t address);

static inline const struct symbol *code_symbol(const struct symbols *symbols, size_t index)
{
	return &symbols->all.items[symbols->code.items[index]];
}

/* Whether it names a routine, rather than a label, a boundary or padding. */
bool symbol_is_routine(const struct symbol *symbol);
/* Whether the compiler added `suffix`, such as "cold", after a dot somewhere in the name. */
bool symbol_has_suffix(const struct symbol *symbol, const char *suffix);
