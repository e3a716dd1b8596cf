/*
 * One ELF file, of any word size and byte order, or a kernel that resolver/boot has given the shape
 * of one. Nothing in it changes once its image is open.
 */
#pragma once

#include <gelf.h>

#include "resolver/base/cursor.h"
#include "resolver/image/mapping.h"

struct section {
	const char *name;
	uint32_t type;
	uint32_t link;
	uint32_t info;
	uint64_t flags;
	uint64_t address; /* in a relocatable file, one that we chose */
	uint64_t size;
	uint8_t *data;	/* NULL if the file does not hold the contents */
	bool owns_data; /* they were unpacked, to the heap */
};

/* Empty if `section` is NULL, or the file does not hold its contents. */
static inline struct bytes section_bytes(const struct section *section)
{
	if (!section || !section->data)
		return (struct bytes){0};
	return (struct bytes){section->data, (size_t)section->size};
}

enum file_form {
	FORM_ELF,
	FORM_FLAT,     /* a kernel's memory, as a boot loader copies it */
	FORM_SNAPSHOT, /* what a running kernel says of itself; it has no code */
};

struct elf_file {
	enum file_form form;
	/* Its symbols are from kallsyms or a System.map, so their types and sizes are inferred. */
	bool has_listed_symbols;
	bool kallsyms_has_data; /* known only with those */
	struct mapping *mapping;
	Elf *elf; /* not thread-safe: for use while the image is being opened; may be NULL */
	uint16_t type;
	uint16_t machine;
	uint32_t flags;
	uint8_t word_size;
	bool big_endian;
	char *build_id; /* lower-case hex, or NULL */
	struct section *sections;
	size_t section_count;
	struct arena arena;
};

struct elf_file *elf_file_open(const char *path, struct error *error);
/* Takes over the mapping, even on failure. */
struct elf_file *elf_file_adopt(struct mapping *mapping, struct error *error);
/* An executable with no sections yet, and no machine. Takes over the mapping. */
struct elf_file *elf_file_create(struct mapping *mapping, enum file_form form);
/* Moves the other sections. Returns its index. */
uint32_t elf_add_section(struct elf_file *file, struct section section);
/* One that is not loaded: a name for bytes that outlive the file, or that it holds anyway. */
void elf_name_bytes(struct elf_file *file, const char *name, uint64_t address, struct bytes bytes);
void elf_file_close(struct elf_file *file);

const struct section *elf_section(const struct elf_file *file, const char *name);
/* Empty if there is no such section, or the file does not hold its contents. */
struct bytes elf_section_bytes(const struct elf_file *file, const char *name);
const struct section *elf_section_of_type(const struct elf_file *file, uint32_t type);
/* The section that is loaded at an address. */
const struct section *elf_section_at(const struct elf_file *file, uint64_t address);
/* What is loaded from an address to the end of its section. */
struct bytes elf_bytes_at(const struct elf_file *file, uint64_t address);

struct symbol_table {
	const struct elf_file *file;
	const uint8_t *entries;
	size_t count;
	struct bytes strings;
	struct bytes wide_indexes;
};

struct symbol_entry {
	const char *name;
	uint64_t value;
	uint64_t size;
	uint32_t section; /* 0 unless it is defined in one of the file's */
	bool is_absolute;
	uint8_t type;
	uint8_t binding;
	uint8_t other;
};

size_t elf_symbol_size(const struct elf_file *file);
/* Empty if `section` is NULL, or no table. */
struct symbol_table elf_symbol_table(const struct elf_file *file, const struct section *section);
/* `index` is below the table's count. */
struct symbol_entry elf_symbol(const struct symbol_table *table, size_t index);

/* In lower case, as build ids are written. */
char *id_in_hex(struct bytes id, struct arena *arena);
