/* Symbols as nm and kallsyms list them: an address, a letter and a name, but no size. */
#pragma once

#include "resolver/base/range.h"
#include "resolver/image/elf_file.h"

/* Twenty times what a large kernel has. */
enum {
	MAX_LISTED_SYMBOLS = 1 << 22
};

struct listed_symbol {
	const char *name;
	uint64_t address;
	char letter;
};

/* By address. */
typedef VEC(struct listed_symbol) symbol_list;

/* Takes the next line, without its end. False if there is none. */
bool take_line(struct bytes *text, struct bytes *line);
/* Cuts " [MODULE]" off a line of one of the kernel's lists. True if it was `module`, or NULL. */
bool line_is_of(struct bytes *line, const char *module);

/* From a System.map or /proc/kallsyms: those of a module, or of the kernel for NULL. */
symbol_list symbol_list_parse(struct bytes text, const char *module, struct arena *arena);
void symbol_list_sort(symbol_list *list);
void symbol_list_shift(symbol_list *list, uint64_t distance);

const struct listed_symbol *listed_named(const symbol_list *list, const char *name);
/* The index of the first at or after an address. */
size_t listed_from(const symbol_list *list, uint64_t address);
bool is_listed_at(const symbol_list *list, uint64_t address);
/* Empty unless both are there, in that order. */
struct range listed_range(const symbol_list *list, const char *start, const char *end);
