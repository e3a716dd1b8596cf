#include "resolver/image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>

#include "resolver/base/text.h"
#include "resolver/base/threads.h"

static bool truncated(const struct elf_file *file, struct error *error)
{
	return fail(error, ENOEXEC, "%s: is truncated or damaged; copy or build it again",
		    file->mapping->path);
}

static bool read_header(struct elf_file *file, struct error *error)
{
	const struct mapping *mapping = file->mapping;
	GElf_Ehdr header;

	if (!mapping->size)
		return fail(error, ENOEXEC, "%s: is empty; give the vmlinux of a finished build",
			    mapping->path);
	if (mapping->size < SELFMAG || memcmp(mapping->data, ELFMAG, SELFMAG) != 0)
		return fail(error, ENOEXEC, "%s: is not an ELF file; give the kernel's vmlinux",
			    mapping->path);
	file->elf = elf_memory((char *)mapping->data, mapping->size);
	if (!file->elf || !gelf_getehdr(file->elf, &header) ||
	    elf_getshdrnum(file->elf, &file->section_count))
		return truncated(file, error);
	/* libelf counts no sections if their headers lie beyond the end. */
	if (header.e_shoff && !file->section_count)
		return truncated(file, error);

	file->type = header.e_type;
	file->machine = header.e_machine;
	file->flags = header.e_flags;
	file->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	file->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	return true;
}

static bool read_sections(struct elf_file *file, struct error *error)
{
	const struct mapping *mapping = file->mapping;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return truncated(file, error);
	file->sections = arena_alloc(&file->arena, file->section_count, sizeof(*file->sections));
	for (size_t i = 0; i < file->section_count; i++) {
		GElf_Shdr header;

		if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
			return truncated(file, error);
		bool is_held = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
		const char *name = elf_strptr(file->elf, names, header.sh_name);

		if (is_held && (header.sh_offset > mapping->size ||
				header.sh_size > mapping->size - header.sh_offset))
			return truncated(file, error);
		file->sections[i] = (struct section){
			.name = arena_strdup(&file->arena, name ? name : ""),
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
			.flags = header.sh_flags,
			.address = header.sh_addr,
			.size = header.sh_size,
			.data = is_held ? mapping->data + header.sh_offset : NULL,
		};
	}
	return true;
}

static void read_build_id(struct elf_file *file)
{
	const void *bytes;
	ssize_t length = dwelf_elf_gnu_build_id(file->elf, &bytes);

	if (length <= 0)
		return;
	file->build_id = arena_alloc(&file->arena, (size_t)length + 1, 2);
	for (ssize_t i = 0; i < length; i++)
		snprintf(file->build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = xcalloc(1, sizeof(*file));

	pthread_once(&once, start_libelf);
	file->mapping = mapping_open(path, error);
	if (!file->mapping || !read_header(file, error) || !read_sections(file, error)) {
		elf_file_close(file);
		return NULL;
	}
	read_build_id(file);
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	mapping_close(file->mapping);
	arena_release(&file->arena);
	free(file);
}

const struct section *elf_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->section_count; i++) {
		if (equal(file->sections[i].name, name))
			return &file->sections[i];
	}
	return NULL;
}

struct bytes elf_section_bytes(const struct elf_file *file, const char *name)
{
	const struct section *section = elf_section(file, name);

	if (!section || !section->data)
		return (struct bytes){0};
	return (struct bytes){section->data, (size_t)section->size};
}

const struct section *elf_section_at(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->section_count; i++) {
		const struct section *section = &file->sections[i];

		/* Thread-local sections are templates, and overlap what follows them. */
		if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    address - section->address < section->size)
			return section;
	}
	return NULL;
}

struct bytes elf_bytes_at(const struct elf_file *file, uint64_t address)
{
	const struct section *section = elf_section_at(file, address);

	if (!section || !section->data)
		return (struct bytes){0};
	uint64_t offset = address - section->address;

	return (struct bytes){section->data + offset, (size_t)(section->size - offset)};
}
