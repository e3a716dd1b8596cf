#include "resolver/browse/printed_size.h"

/* It is the distance to the next symbol. After a section's last, that depends on the loader. */
bool symbol_has_printed_size(const struct image *image, const struct symbol *symbol, uint64_t size)
{
	const struct symbols *symbols = &image->symbols;
	size_t next = symbols_code_from(symbols, symbol->address + 1);

	if (next == symbols->code.count || code_symbol(symbols, next)->section != symbol->section)
		return size >= symbol->size;
	return size == code_symbol(symbols, next)->address - symbol->address;
}
