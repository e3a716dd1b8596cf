#include "resolver/boot/machines.h"

#include <fnmatch.h>

#include "resolver/base/str.h"

enum {
	CSKY_ABI_2 = 0x20000000,
	/* In a note. */
	ID_SIZE_AT = 4,
	TYPE_AT = 8,
	OWNER_AT = 12,
	ID_AT = 16,
	SHORTEST_ID = 8,
	LONGEST_ID = 64,
};

/* The first that matches counts. */
static const struct machine {
	const char *pattern;
	uint16_t number;
	uint8_t word_size;
	bool big_endian;
	uint32_t flags;
} machines[] = {
	{"x86_64", EM_X86_64, 8, false, 0},
	{"i[3-6]86", EM_386, 4, false, 0},
	{"aarch64_be", EM_AARCH64, 8, true, 0},
	{"aarch64", EM_AARCH64, 8, false, 0},
	{"arm64", EM_AARCH64, 8, false, 0},
	{"arm*b", EM_ARM, 4, true, EF_ARM_BE8},
	{"arm*", EM_ARM, 4, false, 0},
	{"arc*", EM_ARCV2, 4, false, 0},
	{"csky", EM_CSKY, 4, false, CSKY_ABI_2},
	{"loongarch64", EM_LOONGARCH, 8, false, 0},
	{"mips64", EM_MIPS, 8, true, 0},
	{"mips", EM_MIPS, 4, true, 0},
	{"parisc64", EM_PARISC, 8, true, 0},
	{"parisc", EM_PARISC, 4, true, 0},
	{"ppc64le", EM_PPC64, 8, false, 2},
	{"ppc64", EM_PPC64, 8, true, 1},
	{"ppc", EM_PPC, 4, true, 0},
	{"riscv64", EM_RISCV, 8, false, 0},
	{"riscv32", EM_RISCV, 4, false, 0},
	{"s390x", EM_S390, 8, true, 0},
	{"sh*", EM_SH, 4, false, 0},
	{"sparc64", EM_SPARCV9, 8, true, 0},
	{"xtensa", EM_XTENSA, 4, false, 0},
};

bool take_machine_name(struct elf_file *file, const char *name, struct error *error)
{
	for (const struct machine *known = machines; known < machines + COUNT_OF(machines);
	     known++) {
		if (fnmatch(known->pattern, name, 0))
			continue;
		file->machine = known->number;
		file->word_size = known->word_size;
		file->big_endian = known->big_endian;
		file->flags = known->flags;
		return true;
	}
	error_set(error, ENOEXEC,
		  "%s: unknown architecture (%.64s); probefs --help lists the known ones",
		  file->mapping->path, name);
	str_blot_controls(error->text);
	return false;
}

/* A note begins with the small size of its owner's name. */
static bool note_is_big_endian(struct bytes bytes, size_t note)
{
	return !bytes.data[note];
}

static struct bytes id_of_note(struct bytes bytes, size_t note)
{
	bool big_endian = note_is_big_endian(bytes, note);
	uint64_t size = bytes_uint(bytes, note + ID_SIZE_AT, 4, big_endian);
	struct cursor id = cursor_at(bytes, note + ID_AT, big_endian);

	if (bytes_uint(bytes, note, 4, big_endian) != sizeof(ELF_NOTE_GNU) ||
	    bytes_uint(bytes, note + TYPE_AT, 4, big_endian) != NT_GNU_BUILD_ID ||
	    size < SHORTEST_ID || size > LONGEST_ID)
		return (struct bytes){0};
	return cursor_take(&id, size);
}

size_t find_build_id_note(struct bytes bytes, size_t from)
{
	for (size_t owner = from + OWNER_AT;
	     (owner = bytes_find(bytes, owner, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) != SIZE_MAX;
	     owner++) {
		if (id_of_note(bytes, owner - OWNER_AT).size)
			return owner - OWNER_AT;
	}
	return SIZE_MAX;
}

void take_build_id_note(struct elf_file *file, struct bytes bytes, size_t offset)
{
	if (offset == SIZE_MAX)
		return;
	file->big_endian = note_is_big_endian(bytes, offset);
	file->build_id = id_in_hex(id_of_note(bytes, offset), &file->arena);
}
