#include "resolver/image/symbols.h"

#include "resolver/base/text.h"

/* The sort key, apart from the symbols so that sorting stays in the cache. */
struct ranked {
	uint64_t address;
	uint32_t rank;
	uint32_t index;
};

static bool is_left_out_of_kallsyms(const char *name)
{
	static const char *const prefixes[] = {
		"__efistub_",
		"__kvm_nvhe_$",
		"__kvm_nvhe_.L",
		"__pi_$",
		"__pi_.L",
		"__LA25Thunk_",
		"__ThumbV7PILongThunk_",
		"__ARMV7PILongThunk_",
		"__AArch64ADRPThunk_",
	};

	if (!*name || *name == '$' || str_starts_with(name, ".L") ||
	    str_starts_with(name, "L0\001"))
		return true;
	if (is_digit(*name))
		return strstr(name, ".long_branch.") || strstr(name, ".plt_");
	if (!str_starts_with(name, "__"))
		return false;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (name[2] == prefixes[i][2] && str_starts_with(name, prefixes[i]))
			return true;
	}
	return str_ends_with(name, "_veneer") || str_ends_with(name, "_from_arm") ||
	       str_ends_with(name, "_from_thumb");
}

bool symbol_is_routine(const struct symbol *symbol)
{
	if (!symbol->is_code || str_starts_with(symbol->name, "__pfx_") ||
	    str_starts_with(symbol->name, "__cfi_"))
		return false;
	return symbol->type == STT_FUNC || (symbol->type == STT_NOTYPE && symbol->size);
}

bool symbol_has_suffix(const struct symbol *symbol, const char *suffix)
{
	size_t length = strlen(suffix);

	if (symbol->is_go)
		return false;
	for (const char *dot = symbol->name; (dot = strchr(dot, '.')); dot++) {
		if (str_starts_with(dot + 1, suffix) &&
		    (!dot[length + 1] || dot[length + 1] == '.'))
			return true;
	}
	return false;
}

/* Lower is better: a routine before a label, strong before weak, then the plainer name. */
static uint32_t rank(const struct symbol *symbol)
{
	size_t underscores = strspn(symbol->name, "_");

	return (uint32_t)!symbol_is_routine(symbol) << 11 | (uint32_t)!symbol->is_unique << 10 |
	       (uint32_t)(symbol->binding == STB_WEAK) << 9 |
	       (uint32_t)(strpbrk(symbol->name, ".@") != NULL) << 8 |
	       (uint32_t)MIN(underscores, 255);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

static void order_code(struct symbols *symbols)
{
	VEC(struct ranked) order = {0};

	for (uint32_t i = 0; i < symbols->all.count; i++) {
		const struct symbol *symbol = &symbols->all.items[i];

		if (symbol->is_code)
			vec_push(NULL, &order, {symbol->address, rank(symbol), i});
	}
	vec_sort(&order, compare_ranked);
	symbols->code_addresses = xcalloc(order.count, sizeof(*symbols->code_addresses));
	vec_each(ranked, &order) {
		symbols->code_addresses[symbols->code.count] = ranked->address;
		vec_push(NULL, &symbols->code, ranked->index);
	}
	free(order.items);
}

static void add_symbol(struct symbols *symbols, struct symbol symbol)
{
	uint32_t index = (uint32_t)symbols->all.count;
	uint32_t name = names_add(&symbols->names, symbol.name);

	symbol.next_namesake = NO_INDEX;
	symbol.is_unique = name == symbols->first_of_name.count;
	if (symbol.is_unique) {
		vec_push(NULL, &symbols->first_of_name, index);
	} else {
		struct symbol *first = &symbols->all.items[symbols->first_of_name.items[name]];

		symbol.next_namesake = first->next_namesake;
		first->next_namesake = index;
		first->is_unique = false;
	}
	vec_push(NULL, &symbols->all, symbol);
}

/* On ABIs with descriptors a function's symbol is in .opd, whose first word leads to the code. */
static void follow_descriptor(struct symbol *symbol, const struct elf_file *table,
			      const struct elf_file *contents)
{
	struct cursor descriptor =
		cursor_at(elf_bytes_at(contents, symbol->address), 0, contents->big_endian);
	uint64_t address = cursor_uint(&descriptor, contents->word_size);
	const struct section *code = elf_section_at(table, address);

	if (!descriptor.overrun && code) {
		symbol->address = address;
		symbol->section = (uint32_t)(code - table->sections);
	}
}

static bool has_symbol_at(const struct symbols *symbols, const char *name, uint64_t address)
{
	const struct symbol *known = symbol_named(symbols, name);

	while (known && known->address != address)
		known = symbol_next_namesake(symbols, known);
	return known;
}

/* The sections of a further table's file may be numbered otherwise. */
static uint32_t own_section(const struct symbols *symbols, const struct symbol_table *table,
			    const struct symbol_entry *entry)
{
	if (table->file == symbols->file || !entry->section)
		return entry->section;
	const struct section *section = elf_section_at(symbols->file, entry->value);

	return section ? (uint32_t)(section - symbols->file->sections) : 0;
}

static void add_table(struct symbols *symbols, struct symbol_table table,
		      const struct elf_file *contents, const struct arch *arch)
{
	const struct elf_file *file = symbols->file;

	names_reserve(&symbols->names, symbols->all.count + table.count);
	for (size_t i = 1; i < table.count; i++) {
		struct symbol_entry entry = elf_symbol(&table, i);

		entry.section = own_section(symbols, &table, &entry);
		const struct section *section = &file->sections[entry.section];

		if (entry.type == STT_SECTION || entry.type == STT_FILE || !entry.section ||
		    !(section->flags & SHF_ALLOC) || is_left_out_of_kallsyms(entry.name))
			continue;
		struct symbol symbol = {
			.name = entry.name,
			.address = entry.value + (file->type == ET_REL ? section->address : 0),
			.size = entry.size,
			.section = entry.section,
			.type = entry.type,
			.binding = entry.binding,
			.other = entry.other,
		};

		if (symbol.type == STT_FUNC && arch->has_descriptor_symbols &&
		    str_equal(section->name, ".opd"))
			follow_descriptor(&symbol, file, contents);
		symbol.is_code = file->sections[symbol.section].flags & SHF_EXECINSTR;
		if (symbol.type == STT_FUNC && arch->has_mode_bit) {
			symbol.is_compact = symbol.address & 1;
			symbol.address &= ~UINT64_C(1);
		}
		if (table.file == file || !has_symbol_at(symbols, symbol.name, symbol.address))
			add_symbol(symbols, symbol);
	}
}

/*
 * A library's .symtab may have "fopen@@GLIBC_2.2.5" and no "fopen". The plain name is that of the
 * version with two signs, which programs are linked to now, or else of an old one.
 */
static void add_unversioned(struct symbols *symbols, const char *sign)
{
	for (size_t i = 0, count = symbols->all.count; i < count; i++) {
		struct symbol symbol = symbols->all.items[i];
		const char *version =
			symbol.binding == STB_LOCAL ? NULL : strstr(symbol.name, sign);

		if (!version || version == symbol.name)
			continue;
		symbol.name = arena_strndup(&symbols->arena, symbol.name,
					    (size_t)(version - symbol.name));
		if (sign[1] ? !has_symbol_at(symbols, symbol.name, symbol.address)
			    : !symbol_named(symbols, symbol.name))
			add_symbol(symbols, symbol);
	}
}

void symbols_load(struct symbols *symbols, const struct elf_file *file, const struct elf_file *more,
		  const struct elf_file *contents, const struct arch *arch)
{
	const struct section *full = elf_section_of_type(file, SHT_SYMTAB);

	*symbols = (struct symbols){.file = file};
	add_table(symbols, elf_symbol_table(file, full ?: elf_section_of_type(file, SHT_DYNSYM)),
		  contents, arch);
	if (more)
		add_table(symbols, elf_symbol_table(more, elf_section_of_type(more, SHT_SYMTAB)),
			  contents, arch);
	if (elf_section_of_type(contents, SHT_GNU_verdef)) {
		add_unversioned(symbols, "@@");
		add_unversioned(symbols, "@");
	}
	order_code(symbols);
}

void symbols_release(struct symbols *symbols)
{
	free(symbols->all.items);
	free(symbols->code.items);
	free(symbols->code_addresses);
	free(symbols->first_of_name.items);
	names_release(&symbols->names);
	arena_release(&symbols->arena);
}

const struct symbol *symbol_named(const struct symbols *symbols, const char *name)
{
	uint32_t number = names_find(&symbols->names, name);

	if (number == NO_INDEX)
		return NULL;
	return &symbols->all.items[symbols->first_of_name.items[number]];
}

const struct symbol *symbol_next_namesake(const struct symbols *symbols,
					  const struct symbol *symbol)
{
	return symbol->next_namesake == NO_INDEX ? NULL
						 : &symbols->all.items[symbol->next_namesake];
}

size_t symbols_code_from(const struct symbols *symbols, uint64_t address)
{
	return partition_point(symbols->code_addresses, symbols->code.count, start,
			       *start < address);
}

static size_t code_after(const struct symbols *symbols, uint64_t address)
{
	return address == UINT64_MAX ? symbols->code.count
				     : symbols_code_from(symbols, address + 1);
}

static uint64_t section_end(const struct symbols *symbols, const struct symbol *symbol)
{
	const struct section *section = &symbols->file->sections[symbol->section];

	return section->address + section->size;
}

const struct symbol *symbol_at(const struct symbols *symbols, uint64_t address)
{
	size_t after = code_after(symbols, address);

	if (!after)
		return NULL;
	size_t best = after - 1;
	uint64_t start = symbols->code_addresses[best];

	while (best && symbols->code_addresses[best - 1] == start)
		best--;
	/* A symbol that marks the end of the section before may share the address. */
	for (; best < after; best++) {
		if (address < section_end(symbols, code_symbol(symbols, best)))
			return code_symbol(symbols, best);
	}
	return NULL;
}

uint64_t symbol_extent_end(const struct symbols *symbols, const struct symbol *symbol)
{
	size_t next = code_after(symbols, symbol->address);
	uint64_t end = section_end(symbols, symbol);

	return next < symbols->code.count ? MIN(end, symbols->code_addresses[next]) : end;
}
