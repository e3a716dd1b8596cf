#include "resolver/kernel/tables.h"

#include "resolver/base/text.h"

enum {
	LARGEST_ENTRY = 40,
	SAMPLED_ENTRIES = 32,
	/* Far more than any kernel's; it keeps a damaged image from costing much memory. */
	LARGEST_TABLE = 64 << 20,
};

static const struct relocation_type *pointer_relocation(const struct image *image, uint32_t type)
{
	for (const struct relocation_type *known = image->arch->relocations; known && known->bits;
	     known++) {
		if (known->type == type && known->bits == 8 * image->word_size)
			return known;
	}
	return NULL;
}

static uint64_t symbol_value(const struct image *image, uint32_t list, uint64_t index)
{
	if (list >= image->code->section_count)
		return 0;
	struct symbol_table table = elf_symbol_table(image->code, &image->code->sections[list]);

	return index < table.count ? elf_symbol(&table, (size_t)index).value : 0;
}

static void apply_relocations(const struct image *image, const struct section *relocations,
			      const struct table *table, uint8_t *copy)
{
	const size_t word = image->word_size;
	const unsigned type_bits = word == 8 ? 32 : 8;

	for (size_t at = 0; at + 3 * word <= relocations->size; at += 3 * word) {
		const uint8_t *entry = relocations->data + at;
		uint64_t offset = load_uint(entry, word, image->big_endian) - table->address;

		if (offset > table->bytes.size - word)
			continue;
		uint64_t info = load_uint(entry + word, word, image->big_endian);
		uint64_t value = load_uint(entry + 2 * word, word, image->big_endian);
		const struct relocation_type *type =
			pointer_relocation(image, (uint32_t)low_bits(info, type_bits));

		if (!type || (type->kind != RELOCATE_BASE && type->kind != RELOCATE_ABSOLUTE))
			continue;
		if (type->kind == RELOCATE_ABSOLUTE)
			value += symbol_value(image, relocations->link, info >> type_bits);
		store_uint(copy + offset, word, image->big_endian, value);
	}
}

static bool has_null_pointer(const struct image *image, const struct table *table)
{
	for (size_t at = 0; at + image->word_size <= table->bytes.size; at += image->word_size) {
		if (!load_uint(table->bytes.data + at, image->word_size, image->big_endian))
			return true;
	}
	return false;
}

static struct table table_at(const struct image *image, uint64_t address, uint64_t size,
			     struct arena *arena)
{
	const struct section *relocations = elf_section(image->code, ".rela.dyn");
	struct table table = {address, elf_bytes_at(image->code, address)};

	if (size > table.bytes.size || size > LARGEST_TABLE)
		return (struct table){0};
	table.bytes.size = (size_t)size;
	if (relocations && relocations->data && has_null_pointer(image, &table)) {
		uint8_t *copy = arena_copy(arena, table.bytes.data, table.bytes.size, 1);

		apply_relocations(image, relocations, &table, copy);
		table.bytes.data = copy;
	}
	return table;
}

static struct table table_in_section(const struct image *image, const char *name)
{
	const struct section *section = name ? elf_section(image->code, name) : NULL;

	return section ? (struct table){section->address, section_bytes(section)}
		       : (struct table){0};
}

struct table table_find(const struct image *image, struct table_name name, struct arena *arena)
{
	if (image->kind == IMAGE_MODULE || image->code->form == FORM_SNAPSHOT)
		return table_in_section(image, name.section);
	const struct symbol *start = name.start ? symbol_named(&image->symbols, name.start) : NULL;
	const struct symbol *end = name.end ? symbol_named(&image->symbols, name.end) : NULL;

	if (start && end)
		return table_at(image, start->address, end->address - start->address, arena);
	return table_in_section(image, image->code->has_listed_symbols ? name.section : NULL);
}

struct table table_of_symbol(const struct image *image, const struct symbol *symbol,
			     struct arena *arena)
{
	return symbol ? table_at(image, symbol->address, symbol->size, arena) : (struct table){0};
}

uint64_t table_number(const struct image *image, const struct table *table, size_t offset,
		      size_t size)
{
	struct cursor cursor = cursor_at(table->bytes, offset, image->big_endian);

	return cursor_uint(&cursor, size);
}

uint64_t table_address(const struct image *image, const struct table *table, size_t offset,
		       bool is_relative)
{
	if (!is_relative)
		return table_number(image, table, offset, image->word_size);
	int64_t distance = sign_extend(table_number(image, table, offset, 4), 32);

	return image_wrap(image, table->address + offset + (uint64_t)distance);
}

const char *table_string(const struct image *image, const struct table *table, size_t offset)
{
	uint64_t pointer = table_address(image, table, offset, false);
	struct cursor cursor = image_cursor(image, pointer);

	return pointer ? cursor_string(&cursor) : NULL;
}

static uint64_t without_mode_bit(const struct image *image, uint64_t address)
{
	return image->arch->has_mode_bit ? address & ~UINT64_C(1) : address;
}

uint64_t function_pointer_target(const struct image *image, uint64_t pointer)
{
	const struct section *section =
		image->arch->has_descriptors ? elf_section_at(image->code, pointer) : NULL;

	if (section && str_equal(section->name, ".opd")) {
		struct cursor descriptor =
			image_cursor(image, pointer + image->arch->descriptor_code_offset);

		return cursor_uint(&descriptor, image->word_size);
	}
	return without_mode_bit(image, pointer);
}

bool table_has_layout(const struct image *image, const struct table *table,
		      struct table_layout layout)
{
	size_t count = table->bytes.size / layout.size;
	size_t sampled = MIN(count, SAMPLED_ENTRIES);
	size_t misses = 0;

	if (!count || table->bytes.size % layout.size)
		return false;
	for (size_t i = 0; i < sampled; i++) {
		uint64_t address = table_address(image, table, i * layout.size, layout.is_relative);
		const struct section *section = elf_section_at(image->code, address);

		misses += !section || !(section->flags & SHF_EXECINSTR);
	}
	/* An entry may belong to code that the linker discarded. */
	return misses <= sampled / 8;
}

struct table_layout table_guess_layout(const struct image *image, const struct table *table,
				       uint8_t least_size)
{
	for (int size = least_size; size <= LARGEST_ENTRY; size += 2) {
		struct table_layout relative = {(uint8_t)size, true};
		struct table_layout absolute = {(uint8_t)size, false};

		if (table_has_layout(image, table, relative))
			return relative;
		if (size >= image->word_size && table_has_layout(image, table, absolute))
			return absolute;
	}
	return (struct table_layout){0};
}

u64_vec table_sites(const struct image *image, const struct table *table,
		    struct table_layout layout, struct arena *arena)
{
	size_t count = layout.size ? table->bytes.size / layout.size : 0;
	u64_vec sites = {arena_alloc(arena, count, sizeof(uint64_t)), 0, count};

	for (size_t i = 0; i < count; i++) {
		uint64_t address = table_address(image, table, i * layout.size, layout.is_relative);

		if (address)
			sites.items[sites.count++] = without_mode_bit(image, address);
	}
	vec_sort(&sites, compare_u64);
	return sites;
}
