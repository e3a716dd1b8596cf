#include "resolver/image/relocation.h"

#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/image/layout.h"

enum {
	IMPORT_SPACING = 16
};

struct relocation {
	uint64_t offset;
	uint64_t addend;
	uint32_t symbol;
	uint32_t type;
};

/* The relocations of one section. */
struct share {
	const struct arch *arch;
	const struct elf_file *file;
	const struct section *entries;
	const struct section *target;
	const u64_vec *symbol_values;
	VEC(struct code_reference) references; /* on the heap */
	uint32_t unknown_type; /* 0, which is R_*_NONE everywhere, if there is none */
	bool is_damaged;
};

static u64_vec symbol_values(const struct elf_file *file, uint64_t imports, struct arena *arena)
{
	struct symbol_table table = elf_symbol_table(file, elf_section_of_type(file, SHT_SYMTAB));
	u64_vec values = {arena_alloc(arena, table.count, sizeof(uint64_t)), table.count,
			  table.count};

	for (size_t i = 1; i < table.count; i++) {
		struct symbol_entry symbol = elf_symbol(&table, i);

		if (symbol.section)
			values.items[i] = file->sections[symbol.section].address + symbol.value;
		else
			values.items[i] =
				symbol.is_absolute ? symbol.value : imports + i * IMPORT_SPACING;
	}
	return values;
}

static struct relocation read_relocation(const struct share *share, struct cursor *cursor)
{
	const struct elf_file *file = share->file;
	struct relocation relocation = {.offset = cursor_uint(cursor, file->word_size)};

	if (file->word_size == 8 && file->machine == EM_MIPS) {
		/* Its three types are single bytes, of which the first to apply comes last. */
		relocation.symbol = (uint32_t)cursor_uint(cursor, 4);
		cursor_take(cursor, 3);
		relocation.type = cursor_u8(cursor);
	} else {
		uint64_t info = cursor_uint(cursor, file->word_size);
		unsigned type_bits = file->word_size == 8 ? 32 : 8;

		relocation.symbol = (uint32_t)(info >> type_bits);
		relocation.type = (uint32_t)low_bits(info, type_bits);
	}
	if (share->entries->type == SHT_RELA)
		relocation.addend = (uint64_t)cursor_int(cursor, file->word_size);
	return relocation;
}

static const struct relocation_type *find_type(const struct arch *arch, uint32_t type)
{
	for (const struct relocation_type *known = arch->relocations; known && known->bits;
	     known++) {
		if (known->type == type)
			return known;
	}
	return NULL;
}

/* `held` is what the field holds before. That is the addend, where the entries have none. */
static uint64_t field_value(const struct share *share, const struct relocation *relocation,
			    enum relocation_kind kind, uint64_t held)
{
	uint64_t value = share->symbol_values->items[relocation->symbol] + relocation->addend;
	uint64_t distance = value - (share->target->address + relocation->offset);
	uint64_t implicit = share->entries->type == SHT_REL ? held : 0;

	switch (kind) {
	case RELOCATE_ABSOLUTE:
		return implicit + value;
	case RELOCATE_RELATIVE:
		return implicit + distance;
	case RELOCATE_WORD_INDEX:
		return implicit + value / 4;
	case RELOCATE_ADD:
		return held + value;
	case RELOCATE_SUBTRACT:
		return held - value;
	case RELOCATE_BASE:
		break;
	}
	return held;
}

static bool patch_word(const struct share *share, const struct relocation *relocation,
		       const struct relocation_type *type)
{
	const bool big_endian = share->file->big_endian;
	size_t size = 1;

	while (8 * size < type->bits)
		size *= 2;
	if (size > share->target->size - relocation->offset)
		return false;
	uint8_t *place = share->target->data + relocation->offset;
	uint64_t word = load_uint(place, size, big_endian);
	uint64_t held = low_bits(word, type->bits);

	word = word - held + low_bits(field_value(share, relocation, type->kind, held), type->bits);
	for (size_t i = 0; i < size; i++)
		place[big_endian ? size - 1 - i : i] = (uint8_t)(word >> 8 * i);
	return true;
}

/* It keeps the length that the assembler gave it. */
static bool patch_uleb(const struct share *share, const struct relocation *relocation,
		       const struct relocation_type *type)
{
	struct cursor cursor = cursor_at(section_bytes(share->target), relocation->offset, false);
	uint64_t value = field_value(share, relocation, type->kind, cursor_uleb(&cursor));

	if (cursor.overrun)
		return false;
	for (uint8_t *place = share->target->data + relocation->offset; place < cursor.at;
	     place++) {
		*place = (uint8_t)((*place & 0x80) | (value & 0x7f));
		value >>= 7;
	}
	return true;
}

static void set_aside(struct share *share, const struct relocation *relocation)
{
	share->unknown_type = relocation->type;
	if (relocation->symbol && (share->target->flags & SHF_EXECINSTR))
		vec_push(NULL, &share->references,
			 {share->target->address + relocation->offset,
			  share->symbol_values->items[relocation->symbol] + relocation->addend,
			  share->entries->type == SHT_RELA});
}

static void run_share(void *shares, size_t index, size_t worker)
{
	struct share *share = (struct share *)shares + index;
	struct cursor cursor = cursor_at(section_bytes(share->entries), 0, share->file->big_endian);

	(void)worker;
	while (cursor_left(&cursor) && !share->is_damaged) {
		struct relocation relocation = read_relocation(share, &cursor);
		const struct relocation_type *type = find_type(share->arch, relocation.type);

		if (!relocation.type)
			continue;
		if (cursor.overrun || relocation.symbol >= share->symbol_values->count ||
		    relocation.offset > share->target->size)
			share->is_damaged = true;
		else if (type && type->bits == ULEB128_BITS)
			share->is_damaged = !patch_uleb(share, &relocation, type);
		else if (type)
			share->is_damaged = !patch_word(share, &relocation, type);
		else
			set_aside(share, &relocation);
	}
}

static bool check_share(const struct share *share, struct error *error)
{
	const char *path = share->file->mapping->path;

	if (share->is_damaged)
		return error_fail(error, ENOEXEC,
				  "%s: its section %s is damaged; copy or build it again", path,
				  share->entries->name);
	/* Code can be decoded without the addresses that it loads. DWARF would be misread. */
	if (share->unknown_type && str_starts_with(share->target->name, ".debug_"))
		return error_fail(
			error, ENOEXEC,
			"%s: probefs cannot apply %s relocations of type %u, which %s has; "
			"`strip -g` leaves a module that has entry and return points",
			path, share->arch->name, share->unknown_type, share->target->name);
	return true;
}

static bool is_read(const struct section *section, bool is_code_file)
{
	if (!section->data || (section->flags & SHF_COMPRESSED))
		return false;
	return section->flags & SHF_ALLOC ? is_code_file
					  : str_starts_with(section->name, ".debug_");
}

static bool relocate(struct image *image, struct elf_file *file, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	u64_vec values = symbol_values(file, image->imports, &arena);
	bool is_sound = true;
	VEC(struct share) shares = {0};

	for (size_t i = 0; i < file->section_count; i++) {
		const struct section *entries = &file->sections[i];

		if ((entries->type == SHT_REL || entries->type == SHT_RELA) &&
		    entries->info < file->section_count &&
		    is_read(&file->sections[entries->info], file == image->code))
			vec_push(&arena, &shares,
				 {.arch = image->arch,
				  .file = file,
				  .entries = entries,
				  .target = &file->sections[entries->info],
				  .symbol_values = &values});
	}
	pool_run(shares.count, run_share, shares.items);
	vec_each(share, &shares) {
		is_sound = is_sound && check_share(share, error);
		vec_each(reference, &share->references)
			vec_push(NULL, &image->code_references, *reference);
		free(share->references.items);
	}
	return is_sound;
}

static int compare_references(const void *left, const void *right)
{
	return COMPARE(((const struct code_reference *)left)->address,
		       ((const struct code_reference *)right)->address);
}

bool relocate_module(struct image *image, struct error *error)
{
	if (!lay_out_module(image->code, image->debug, &image->imports, error) ||
	    !relocate(image, image->code, error) ||
	    (image->debug != image->code && !relocate(image, image->debug, error)))
		return false;
	vec_sort(&image->code_references, compare_references);
	return true;
}

void image_relocate_branch(const struct image *image, uint64_t address,
			   struct instruction *instruction)
{
	size_t index = partition_point(image->code_references.items, image->code_references.count,
				       reference, reference->address < address);

	if (!instruction->has_target || index == image->code_references.count)
		return;
	const struct code_reference *reference = &image->code_references.items[index];
	uint64_t field_offset = reference->address - address;

	if (field_offset >= instruction->length)
		return;
	/* An addend counts from the field, and a decoded distance from the instruction. */
	uint64_t target = reference->has_addend
				  ? reference->value - field_offset
				  : reference->value + (instruction->target - address);

	instruction->target = image_wrap(image, target & ~(uint64_t)image->arch->has_mode_bit);
}

bool image_relocates_code(const struct image *image, uint64_t address, size_t length)
{
	size_t index = partition_point(image->code_references.items, image->code_references.count,
				       reference, reference->address < address);

	return index < image->code_references.count &&
	       image->code_references.items[index].address - address < length;
}

const char *image_import_at(const struct image *image, uint64_t address)
{
	if (!image->imports || address < image->imports)
		return NULL;
	struct symbol_table table =
		elf_symbol_table(image->code, elf_section_of_type(image->code, SHT_SYMTAB));
	uint64_t index = (address - image->imports) / IMPORT_SPACING;

	return index < table.count ? elf_symbol(&table, (size_t)index).name : NULL;
}
