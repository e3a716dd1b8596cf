/*
 * Every kernel holds the answer to uname(2) as plain text, and that names its machine. Its build id
 * is in a note, but so are those of the ELF files that it carries, such as the vDSO.
 */
#include "resolver/boot/flat_kernel.h"

#include "resolver/base/range.h"
#include "resolver/base/str.h"
#include "resolver/boot/containers.h"
#include "resolver/boot/machines.h"

enum {
	/* In struct new_utsname. */
	FIELD_SIZE = 65,
	RELEASE_AT = 2 * FIELD_SIZE,
	MACHINE_AT = 4 * FIELD_SIZE,
	MAX_CARRIED_FILES = 256,
};

/* NULL if the bytes hold no such answer. */
static const char *machine_name(struct bytes bytes)
{
	static const char system[FIELD_SIZE] = "Linux";

	/* Behind the name come only zeros, and a search for those is slow in a kernel. */
	for (size_t at = 0; (at = bytes_find(bytes, at, system, strlen(system))) != SIZE_MAX;
	     at++) {
		const char *answer = (const char *)bytes.data + at;

		if (bytes.size - at >= MACHINE_AT + FIELD_SIZE &&
		    !memcmp(answer, system, FIELD_SIZE) && is_digit(answer[RELEASE_AT]) &&
		    answer[MACHINE_AT] && !answer[MACHINE_AT + FIELD_SIZE - 1])
			return answer + MACHINE_AT;
	}
	return NULL;
}

bool is_flat_kernel(struct bytes bytes)
{
	return machine_name(bytes);
}

#define HEADER_FIELD(member)                                                                     \
	bytes_uint(bytes,                                                                        \
		   at + (is_wide ? offsetof(Elf64_Ehdr, member) : offsetof(Elf32_Ehdr, member)), \
		   is_wide ? sizeof(((Elf64_Ehdr *)0)->member)                                   \
			   : sizeof(((Elf32_Ehdr *)0)->member),                                  \
		   big_endian)

/* Where they are. The vDSO was compiled as the kernel was, so its header also gives the flags. */
static range_vec read_carried_files(struct elf_file *file, struct bytes bytes)
{
	range_vec carried = {0};

	for (size_t at = 0; carried.count < MAX_CARRIED_FILES &&
			    (at = bytes_find(bytes, at, ELFMAG, SELFMAG)) != SIZE_MAX;
	     at++) {
		bool is_wide = bytes_uint(bytes, at + EI_CLASS, 1, false) == ELFCLASS64;
		bool big_endian = bytes_uint(bytes, at + EI_DATA, 1, false) == ELFDATA2MSB;
		uint64_t size = HEADER_FIELD(e_shoff); /* the sections' headers come last */

		if (HEADER_FIELD(e_version) != EV_CURRENT || size > bytes.size - at)
			continue;
		vec_push(&file->arena, &carried, {at, at + size});
		if (HEADER_FIELD(e_type) == ET_DYN && HEADER_FIELD(e_machine) == file->machine &&
		    is_wide == (file->word_size == 8)) {
			file->flags = (uint32_t)HEADER_FIELD(e_flags);
			file->big_endian = big_endian;
		}
	}
	return carried;
}

/* SIZE_MAX unless exactly one is left: a wrong id would fetch the debug info of something else. */
static size_t find_own_note(struct bytes bytes, const range_vec *carried)
{
	size_t own = SIZE_MAX;

	for (size_t at = 0; (at = find_build_id_note(bytes, at)) != SIZE_MAX; at++) {
		if (ranges_hold(carried, at))
			continue;
		if (own != SIZE_MAX)
			return SIZE_MAX;
		own = at;
	}
	return own;
}

static bool identify(struct elf_file *file, struct error *error)
{
	struct bytes bytes = {file->mapping->data, file->mapping->size};

	if (is_cut_efi_program(bytes))
		return error_fail(error, ENOEXEC, "%s: is a truncated kernel; copy it again",
				  file->mapping->path);
	if (!take_machine_name(file, machine_name(bytes) ?: "", error))
		return false;
	range_vec carried = read_carried_files(file, bytes);

	take_build_id_note(file, bytes, find_own_note(bytes, &carried));
	elf_name_bytes(file, ".rodata", 0, bytes);
	return true;
}

struct elf_file *flat_kernel_open(struct mapping *mapping, struct error *error)
{
	struct elf_file *file = elf_file_create(mapping, FORM_FLAT);

	if (identify(file, error))
		return file;
	elf_file_close(file);
	return NULL;
}
