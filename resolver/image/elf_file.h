/* One ELF file, of any word size and byte order. Nothing in it changes once it is open. */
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
	uint8_t *data; /* NULL if the file does not hold the contents */
};

struct elf_file {
	struct mapping *mapping;
	Elf *elf; /* not thread-safe: for use while the image is being opened */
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
void elf_file_close(struct elf_file *file);

const struct section *elf_section(const struct elf_file *file, const char *name);
/* Empty if there is no such section, or the file does not hold its contents. */
struct bytes elf_section_bytes(const struct elf_file *file, const char *name);
/* The section that is loaded at an address. */
const struct section *elf_section_at(const struct elf_file *file, uint64_t address);
/* What is loaded from an address to the end of its section. */
struct bytes elf_bytes_at(const struct elf_file *file, uint64_t address);
