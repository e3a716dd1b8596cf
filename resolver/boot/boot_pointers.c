#include "resolver/boot/boot_pointers.h"

enum {
	LOWEST_ADDRESS = 4096
};

static uint64_t word_at(const struct elf_file *file, struct bytes bytes, uint64_t offset)
{
	return bytes_uint(bytes, offset, file->word_size, file->big_endian);
}

static uint64_t type_of(const struct bare_kernel *kernel, enum relocation_kind kind)
{
	for (const struct relocation_type *known = kernel->arch->relocations; known && known->bits;
	     known++) {
		if (known->kind == kind && known->bits == 8 * kernel->file->word_size)
			return known->type;
	}
	return UINT64_MAX;
}

/* The longest run of records that begins with a plain pointer's, and whose places are near it. */
static struct bytes search_records(const struct bare_kernel *kernel, struct bytes bytes)
{
	const struct elf_file *file = kernel->file;
	const size_t word = file->word_size, size = 3 * word;
	const uint64_t type = type_of(kernel, RELOCATE_BASE);
	struct bytes best = {0};
	size_t most = 0;

	for (size_t start = 0; start + size <= bytes.size; start += word) {
		uint64_t first = word_at(file, bytes, start);
		size_t end = start, count = 0;

		if (first < LOWEST_ADDRESS || word_at(file, bytes, start + word) != type)
			continue;
		for (; end + size <= bytes.size &&
		       word_at(file, bytes, end) - first + bytes.size < 2 * (uint64_t)bytes.size &&
		       word_at(file, bytes, end) >= LOWEST_ADDRESS;
		     end += size)
			count += word_at(file, bytes, end + word) == type;
		if (count > most) {
			best = (struct bytes){bytes.data + start, end - start};
			most = count;
		}
		start = end - word;
	}
	return best;
}

/* A kernel that keeps .dynsym, as on s390x, has it just before them. Its first entry is empty. */
static struct bytes search_symbols(const struct elf_file *file, struct bytes records)
{
	static const uint8_t empty[sizeof(Elf64_Sym)];
	const size_t size = elf_symbol_size(file);

	for (const uint8_t *at = records.data; at && (size_t)(at - file->mapping->data) >= size;) {
		at -= size;
		if (!memcmp(at, empty, size))
			return (struct bytes){at, (size_t)(records.data - at)};
	}
	return (struct bytes){0};
}

static int compare_places(const void *left, const void *right)
{
	return COMPARE(((const struct boot_pointer *)left)->place,
		       ((const struct boot_pointer *)right)->place);
}

boot_pointer_vec find_boot_pointers(const struct bare_kernel *kernel)
{
	const struct elf_file *file = kernel->file;
	const struct bytes whole = {file->mapping->data, file->mapping->size};
	const bool is_flat = file->form == FORM_FLAT;
	const struct bytes records =
		is_flat ? search_records(kernel, whole) : elf_section_bytes(file, ".rela.dyn");
	const struct bytes symbols =
		is_flat ? search_symbols(file, records) : elf_section_bytes(file, ".dynsym");
	const struct symbol_table table = {.file = file,
					   .entries = symbols.data,
					   .count = symbols.size / elf_symbol_size(file)};
	const uint64_t plain = type_of(kernel, RELOCATE_BASE),
		       named = type_of(kernel, RELOCATE_ABSOLUTE);
	const size_t word = file->word_size, type_bits = word == 8 ? 32 : 8;
	boot_pointer_vec pointers = {0};

	for (size_t at = 0; at + 3 * word <= records.size; at += 3 * word) {
		struct boot_pointer pointer = {word_at(file, records, at),
					       word_at(file, records, at + 2 * word)};
		uint64_t info = word_at(file, records, at + word);

		if (low_bits(info, type_bits) == named && info >> type_bits < table.count)
			pointer.value += elf_symbol(&table, (size_t)(info >> type_bits)).value;
		else if (info != plain)
			continue;
		vec_push(kernel->scratch, &pointers, pointer);
	}
	vec_sort(&pointers, compare_places);
	return pointers;
}

void set_boot_pointers(const struct bare_kernel *kernel, const boot_pointer_vec *pointers)
{
	const struct elf_file *file = kernel->file;

	vec_each(pointer, pointers) {
		struct bytes slot = elf_bytes_at(file, pointer->place);

		if (slot.size >= file->word_size && !word_at(file, slot, 0))
			store_uint((uint8_t *)slot.data, file->word_size, file->big_endian,
				   pointer->value);
	}
}
