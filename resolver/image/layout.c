#include "resolver/image/layout.h"

#include "resolver/base/text.h"

enum {
	/* Not 0, which in DWARF marks code that the linker dropped. */
	FIRST_ADDRESS = 0x100000,
	SECTION_ALIGNMENT = 256,
	/* Leaves room for the imports in a 32-bit address. */
	MAX_MODULE_SIZE = 1 << 30,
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

		if (str_equal(file->sections[index].name, section->name) &&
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
			return error_fail(error, EFBIG,
					  "%s: would take over %d MiB to load, which is the limit "
					  "for a module",
					  file->mapping->path, MAX_MODULE_SIZE >> 20);
	}
	return true;
}

bool lay_out_module(struct elf_file *code, struct elf_file *debug, uint64_t *end,
		    struct error *error)
{
	*end = FIRST_ADDRESS;
	return lay_out(debug, NULL, end, error) &&
	       (code == debug || lay_out(code, debug, end, error));
}
