#include "resolver/image/relocation.h"

#include "resolver/base/text.h"
#include "resolver/base/threads.h"
#include "resolver/base/vec.h"

enum {
	/* Not 0, which in DWARF marks code that the linker dropped. */
	FIRST_ADDRESS = 0x100000,
	SECTION_ALIGNMENT = 256,
	IMPORT_SPACING = 16,
	/* Leaves room for the imports in a 32-bit address. */
	MAX_MODULE_SIZE = 1 << 30,
};

struct relocation {
	uint64_t offset;
	uint64_t addend;
	uint32_t symbol;
	uint32_t type;
};

/* The relocations of one section. */
struct job {
	const struct arch *arch;
	const struct elf_file *file;
	const struct section *entries;
	const struct section *target;
	const u64_vec *symbol_values;
	uint32_t unknown_type; /* 0, which is R_*_NONE everywhere, if there is none */
	bool is_damaged;
};

/* Each is followed by a gap, so that the end of one is never the start of the next. */
static bool place_section(struct section *section, uint64_t *next)
{
	if (section->size > MAX_MODULE_SIZE || *next > MAX_MODULE_SIZE)
		return false;
	section->address = *next;
	*next += (section->size / SECTION_ALIGNMENT + 1) * SECTION_ALIGNMENT;
	return true;
}

/* Stripping keeps the order of sections, so the search goes on from the last match. */
static const struct section *find_twin(const struct elf_file *file, const struct section *section,
				       size_t *from)
{
	for (size_t i = 0; i < file->section_count; i++) {
		size_t index = (*from + i) % file->section_count;

		if (equal(file->sections[index].name, section->name) &&
		    file->sections[index].size == section->size) {
			*from = index + 1;
			return &file->sections[index];
		}
	}
	return NULL;
}

static bool lay_out(struct elf_file *file, const struct elf_file *model, uint64_t *next,
		    struct error *error)
{
	size_t from = 0;

	for (size_t i = 0; i < file->section_count; i++) {
		struct section *section = &file->sections[i];

		section->address = 0;
		if (!(section->flags & SHF_ALLOC))
			continue;
		const struct section *twin = model ? find_twin(model, section, &from) : NULL;

		if (twin)
			section->address = twin->address;
		else if (!place_section(section, next))
			return fail(error, EFBIG,
				    "%s: is damaged: it would take over %d MiB to load",
				    file->mapping->path, MAX_MODULE_SIZE >> 20);
	}
	return true;
}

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

static struct relocation read_relocation(const struct job *job, struct cursor *cursor)
{
	const struct elf_file *file = job->file;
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
	if (job->entries->type == SHT_RELA)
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
static uint64_t field_value(const struct job *job, const struct relocation *relocation,
			    enum relocation_kind kind, uint64_t held)
{
	uint64_t value = job->symbol_values->items[relocation->symbol] + relocation->addend;
	uint64_t distance = value - (job->target->address + relocation->offset);
	uint64_t implicit = job->entries->type == SHT_REL ? held : 0;

	switch (kind) {
	case RELOCATE_ABSOLUTE:
		return implicit + value;
	case RELOCATE_RELATIVE:
		return implicit + distance;
	case RELOCATE_ADD:
		return held + value;
	case RELOCATE_SUBTRACT:
		return held - value;
	case RELOCATE_BASE:
		break;
	}
	return held;
}

static bool patch_word(const struct job *job, const struct relocation *relocation,
		       const struct relocation_type *type)
{
	const bool big_endian = job->file->big_endian;
	size_t size = 1;

	while (8 * size < type->bits)
		size *= 2;
	if (size > job->target->size - relocation->offset)
		return false;
	uint8_t *place = job->target->data + relocation->offset;
	uint64_t word = load_uint(place, size, big_endian);
	uint64_t held = low_bits(word, type->bits);

	word = word - held + low_bits(field_value(job, relocation, type->kind, held), type->bits);
	for (size_t i = 0; i < size; i++)
		place[big_endian ? size - 1 - i : i] = (uint8_t)(word >> 8 * i);
	return true;
}

static void run_job(void *jobs, size_t index, size_t worker)
{
	struct job *job = (struct job *)jobs + index;
	struct cursor cursor = cursor_at(section_bytes(job->entries), 0, job->file->big_endian);

	(void)worker;
	while (cursor_left(&cursor) && !job->is_damaged) {
		struct relocation relocation = read_relocation(job, &cursor);
		const struct relocation_type *type = find_type(job->arch, relocation.type);

		if (type)
			job->is_damaged = cursor.overrun ||
					  relocation.symbol >= job->symbol_values->count ||
					  relocation.offset >= job->target->size ||
					  !patch_word(job, &relocation, type);
		else if (relocation.type)
			job->unknown_type = relocation.type;
	}
}

static bool check_job(const struct job *job, struct error *error)
{
	const char *path = job->file->mapping->path;

	if (job->is_damaged)
		return fail(error, ENOEXEC, "%s: its section %s is damaged; copy or build it again",
			    path, job->entries->name);
	/* Code can be decoded without the addresses that it loads. DWARF would be misread. */
	if (job->unknown_type && starts_with(job->target->name, ".debug_"))
		return fail(error, ENOEXEC,
			    "%s: probefs cannot apply %s relocations of type %u, which %s has; "
			    "`strip -g` leaves a module that has entry and return points",
			    path, job->arch->name, job->unknown_type, job->target->name);
	return true;
}

static bool is_read(const struct section *section, bool is_code_file)
{
	if (!section->data || (section->flags & SHF_COMPRESSED))
		return false;
	return section->flags & SHF_ALLOC ? is_code_file : starts_with(section->name, ".debug_");
}

static bool relocate(struct elf_file *file, bool is_code_file, const struct arch *arch,
		     uint64_t imports, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	u64_vec values = symbol_values(file, imports, &arena);
	VEC(struct job) jobs = {0};

	for (size_t i = 0; i < file->section_count; i++) {
		const struct section *entries = &file->sections[i];

		if ((entries->type == SHT_REL || entries->type == SHT_RELA) &&
		    entries->info < file->section_count &&
		    is_read(&file->sections[entries->info], is_code_file))
			vec_push(&arena, &jobs,
				 {.arch = arch,
				  .file = file,
				  .entries = entries,
				  .target = &file->sections[entries->info],
				  .symbol_values = &values});
	}
	run_parallel(jobs.count, run_job, jobs.items);
	vec_each(job, &jobs) {
		if (!check_job(job, error))
			return false;
	}
	return true;
}

bool relocate_module(struct elf_file *code, struct elf_file *debug, const struct arch *arch,
		     struct error *error)
{
	uint64_t end = FIRST_ADDRESS;

	if (!lay_out(debug, NULL, &end, error))
		return false;
	if (debug != code &&
	    (!lay_out(code, debug, &end, error) || !relocate(debug, false, arch, end, error)))
		return false;
	return relocate(code, true, arch, end, error);
}
