#include "resolver/image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "resolver/base/text.h"

static bool truncated(const struct elf_file *file, struct error *error)
{
	return error_fail(error, ENOEXEC, "%s: is truncated or damaged; copy or build it again",
			  file->mapping->path);
}

static bool read_header(struct elf_file *file, struct error *error)
{
	const struct mapping *mapping = file->mapping;
	GElf_Ehdr header;

	if (!mapping->size)
		return error_fail(error, ENOEXEC,
				  "%s: is empty; give the vmlinux of a finished build",
				  mapping->path);
	if (mapping->size < SELFMAG || memcmp(mapping->data, ELFMAG, SELFMAG) != 0)
		return error_fail(error, ENOEXEC,
				  "%s: is not an ELF file; give the kernel's vmlinux",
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

char *id_in_hex(struct bytes id, struct arena *arena)
{
	char *hex = arena_alloc(arena, id.size + 1, 2);

	for (size_t i = 0; i < id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
	return hex;
}

static void read_build_id(struct elf_file *file)
{
	const void *bytes;
	ssize_t length = dwelf_elf_gnu_build_id(file->elf, &bytes);

	if (length > 0)
		file->build_id = id_in_hex((struct bytes){bytes, (size_t)length}, &file->arena);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct elf_file *elf_file_adopt(struct mapping *mapping, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = xcalloc(1, sizeof(*file));

	pthread_once(&once, start_libelf);
	file->mapping = mapping;
	if (!read_header(file, error) || !read_sections(file, error)) {
		elf_file_close(file);
		return NULL;
	}
	read_build_id(file);
	return file;
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
	struct mapping *mapping = mapping_open(path, error);

	return mapping ? elf_file_adopt(mapping, error) : NULL;
}

struct elf_file *elf_file_create(struct mapping *mapping, enum file_form form)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));

	*file = (struct elf_file){.form = form, .mapping = mapping, .type = ET_EXEC};
	elf_add_section(file, (struct section){.name = ""});
	return file;
}

uint32_t elf_add_section(struct elf_file *file, struct section section)
{
	struct section *all = arena_alloc(&file->arena, file->section_count + 1, sizeof(*all));

	if (file->section_count)
		memcpy(all, file->sections, file->section_count * sizeof(*all));
	all[file->section_count] = section;
	file->sections = all;
	return (uint32_t)file->section_count++;
}

void elf_name_bytes(struct elf_file *file, const char *name, uint64_t address, struct bytes bytes)
{
	if (bytes.size)
		elf_add_section(file, (struct section){.name = name,
						       .type = SHT_PROGBITS,
						       .address = address,
						       .size = bytes.size,
						       .data = (uint8_t *)bytes.data});
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; file->sections && i < file->section_count; i++) {
		if (file->sections[i].owns_data)
			free(file->sections[i].data);
	}
	elf_end(file->elf);
	mapping_close(file->mapping);
	arena_release(&file->arena);
	free(file);
}

const struct section *elf_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->section_count; i++) {
		if (str_equal(file->sections[i].name, name))
			return &file->sections[i];
	}
	return NULL;
}

struct bytes elf_section_bytes(const struct elf_file *file, const char *name)
{
	return section_bytes(elf_section(file, name));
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

const struct section *elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; i < file->section_count; i++) {
		if (file->sections[i].type == type && file->sections[i].data)
			return &file->sections[i];
	}
	return NULL;
}

size_t elf_symbol_size(const struct elf_file *file)
{
	return file->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct symbol_table elf_symbol_table(const struct elf_file *file, const struct section *section)
{
	if (!section || !section->data || section->link >= file->section_count)
		return (struct symbol_table){0};
	return (struct symbol_table){
		.file = file,
		.entries = section->data,
		.count = (size_t)section->size / elf_symbol_size(file),
		.strings = section_bytes(&file->sections[section->link]),
		.wide_indexes = section_bytes(elf_section_of_type(file, SHT_SYMTAB_SHNDX)),
	};
}

#define FIELD(type, member) \
	load_uint(entry + offsetof(type, member), sizeof(((type *)0)->member), file->big_endian)
#define SYMBOL_FIELD(member) \
	(file->word_size == 8 ? FIELD(Elf64_Sym, member) : FIELD(Elf32_Sym, member))

struct symbol_entry elf_symbol(const struct symbol_table *table, size_t index)
{
	const struct elf_file *file = table->file;
	const uint8_t *entry = table->entries + index * elf_symbol_size(file);
	uint64_t name = SYMBOL_FIELD(st_name);
	uint64_t info = SYMBOL_FIELD(st_info);
	uint64_t stated = SYMBOL_FIELD(st_shndx);
	uint64_t section = stated < SHN_LORESERVE ? stated : 0;

	if (stated == SHN_XINDEX) {
		struct cursor wide = cursor_at(table->wide_indexes, 4 * index, file->big_endian);

		section = cursor_uint(&wide, 4);
	}
	return (struct symbol_entry){
		.name = name < table->strings.size ? (const char *)table->strings.data + name : "",
		.value = SYMBOL_FIELD(st_value),
		.size = SYMBOL_FIELD(st_size),
		.section = section < file->section_count ? (uint32_t)section : 0,
		.is_absolute = stated == SHN_ABS,
		.type = (uint8_t)GELF_ST_TYPE(info),
		.binding = (uint8_t)GELF_ST_BIND(info),
		.other = (uint8_t)SYMBOL_FIELD(st_other),
	};
}
