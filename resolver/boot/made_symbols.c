#include "resolver/boot/made_symbols.h"

#include <ctype.h>

#include "resolver/base/text.h"

struct making {
	const struct bare_kernel *kernel;
	uint8_t *entries;
	size_t count;
	struct text names;
};

/*
 * Whether a name in the text is the linker's. Functions have names like __start_tty too, but no
 * other symbol is at their address.
 */
static bool is_boundary(const char *name, bool has_alias)
{
	static const char *const names[] = {"_text", "_stext", "_etext", "_sinittext",
					    "_einittext"};

	for (size_t i = 0; *name == '_' && i < COUNT_OF(names); i++) {
		if (str_equal(name, names[i]))
			return true;
	}
	if (!str_starts_with(name, "__"))
		return false;
	return str_ends_with(name, "_text_start") || str_ends_with(name, "_text_end") ||
	       (has_alias && (str_starts_with(name, "__start_") ||
			      str_starts_with(name, "__stop_") || str_ends_with(name, "_start") ||
			      str_ends_with(name, "_end") || str_ends_with(name, "_begin")));
}

/* A function that begins by setting r2, from r12 or outright, is entered behind that by most calls.
 */
static uint8_t powerpc_local_entry(const struct bare_kernel *kernel, uint64_t address)
{
	enum {
		ADDIS_R2_R12 = 0x3c4c,
		LIS_R2 = 0x3c40,
		ADDI_R2_R2 = 0x3842,
		AT_8_BYTES = 3 << STO_PPC64_LOCAL_BIT,
	};
	struct bytes code = elf_bytes_at(kernel->file, address);
	uint64_t first = bytes_uint(code, 0, 4, kernel->file->big_endian) >> 16;
	uint64_t second = bytes_uint(code, 4, 4, kernel->file->big_endian) >> 16;

	return (first == ADDIS_R2_R12 || first == LIS_R2) && second == ADDI_R2_R2 ? AT_8_BYTES : 0;
}

/* A symbol that ends a section, or lies in the gap behind one, belongs to that. */
static const struct section *section_for(const struct elf_file *file, uint64_t address)
{
	const struct section *best = elf_section_at(file, address);

	if (best)
		return best;
	for (const struct section *section = file->sections;
	     section < file->sections + file->section_count; section++) {
		if ((section->flags & SHF_ALLOC) && section->address <= address &&
		    (!best || section->address > best->address))
			best = section;
	}
	return best;
}

#define PUT(type, member, value)                                                               \
	store_uint(at + offsetof(type, member), sizeof(((type *)0)->member), file->big_endian, \
		   value)
#define PUT_FIELD(member, value) \
	(file->word_size == 8 ? PUT(Elf64_Sym, member, value) : PUT(Elf32_Sym, member, value))

static void put_entry(struct making *making, const struct symbol_entry *entry)
{
	const struct elf_file *file = making->kernel->file;
	uint8_t *at = making->entries + making->count++ * elf_symbol_size(file);

	PUT_FIELD(st_name, making->names.length);
	PUT_FIELD(st_value, entry->value);
	PUT_FIELD(st_size, entry->size);
	PUT_FIELD(st_info, GELF_ST_INFO(entry->binding, entry->type));
	PUT_FIELD(st_other, entry->other);
	PUT_FIELD(st_shndx, entry->section);
	text_add_bytes(&making->names, entry->name, strlen(entry->name) + 1);
}

static uint8_t binding_of(char letter)
{
	if (strchr("wWvV", letter))
		return STB_WEAK;
	return isupper((unsigned char)letter) ? STB_GLOBAL : STB_LOCAL;
}

/* `next` is the address of the next symbol that is not an alias. */
static void add_symbol(struct making *making, const struct listed_symbol *symbol, uint64_t next,
		       bool has_alias)
{
	const struct bare_kernel *kernel = making->kernel;
	const struct section *section = section_for(kernel->file, symbol->address);

	if (!section)
		return;
	uint64_t end = MIN(next, section->address + section->size);
	struct symbol_entry entry = {
		.name = symbol->name,
		.value = symbol->address,
		.section = (uint32_t)(section - kernel->file->sections),
		.binding = binding_of(symbol->letter),
	};

	if (!(section->flags & SHF_EXECINSTR))
		entry.type = STT_OBJECT;
	else if (bare_is_text(kernel, symbol->address) && !is_boundary(symbol->name, has_alias))
		entry.type = STT_FUNC;
	if (end > symbol->address && entry.type != STT_NOTYPE)
		entry.size = end - symbol->address;
	if (entry.type == STT_FUNC && kernel->arch->local_entry)
		entry.other = powerpc_local_entry(kernel, symbol->address);
	entry.value |= entry.type == STT_FUNC && kernel->is_compact;
	put_entry(making, &entry);
}

/* Where only text is listed, whatever shares the address of its end is left out. */
static void add_lost_ends(struct making *making)
{
	enum {
		MOST_PARTS = 32
	};
	const struct bare_kernel *kernel = making->kernel;
	size_t parts = 0;

	vec_each(symbol, &kernel->symbols) {
		if (!range_has(kernel->text, symbol->address) ||
		    !str_starts_with(symbol->name, "__") ||
		    !str_ends_with(symbol->name, "_text_start") || parts++ >= MOST_PARTS)
			continue;
		AUTO_FREE char *end = xprintf(
			"%.*send", (int)(strlen(symbol->name) - strlen("start")), symbol->name);

		if (!listed_named(&kernel->symbols, end))
			add_symbol(making, &(struct listed_symbol){end, kernel->text.end, 'T'}, 0,
				   true);
	}
}

void make_symbol_table(const struct bare_kernel *kernel)
{
	struct elf_file *file = kernel->file;
	const struct listed_symbol *symbols = kernel->symbols.items;
	const size_t count = kernel->symbols.count;
	/* The first entry is empty, and each symbol may have lost its end. */
	struct making making = {kernel, xcalloc(1 + 2 * count, elf_symbol_size(file)), 1, {0}};

	text_add_bytes(&making.names, "", 1);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && symbols[end].address == symbols[first].address)
			end++;
		for (size_t i = first; i < end; i++)
			add_symbol(&making, &symbols[i],
				   end < count ? symbols[end].address : UINT64_MAX,
				   end - first > 1);
	}
	add_lost_ends(&making);
	uint32_t names =
		elf_add_section(file, (struct section){.name = ".strtab",
						       .type = SHT_STRTAB,
						       .size = making.names.length,
						       .data = (uint8_t *)making.names.bytes,
						       .owns_data = true});

	elf_add_section(file, (struct section){.name = ".symtab",
					       .type = SHT_SYMTAB,
					       .link = names,
					       .size = making.count * elf_symbol_size(file),
					       .data = making.entries,
					       .owns_data = true});
	file->has_listed_symbols = true;
}
