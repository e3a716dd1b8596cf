#include "resolver/image/packed_sections.h"

#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/base/vec.h"
#include "resolver/image/compression.h"

static const char old_prefix[] = ".zdebug_";

struct share {
	struct section *section;
	struct bytes stream;
	uint64_t size;
	uint8_t *plain;
};

/* These can be as large as the rest together, and nothing here reads them. */
static bool is_unused(const char *name)
{
	return strstr(name, "debug_mac") || strstr(name, "debug_names") ||
	       strstr(name, "pubnames") || strstr(name, "pubtypes");
}

static struct share read_header(const struct elf_file *file, struct section *section)
{
	bool is_old = !(section->flags & SHF_COMPRESSED);
	struct cursor cursor = cursor_at(section_bytes(section), 0, is_old || file->big_endian);
	struct share share = {.section = section};

	/* First the method, which the stream itself tells too. */
	if (is_old) {
		cursor_take(&cursor, strlen("ZLIB"));
		share.size = cursor_uint(&cursor, 8);
	} else {
		cursor_take(&cursor, file->word_size);
		share.size = cursor_uint(&cursor, file->word_size);
		cursor_take(&cursor, file->word_size); /* the alignment */
	}
	share.stream = cursor_take(&cursor, cursor_left(&cursor));
	return share;
}

static int compare_largest_first(const void *left, const void *right)
{
	return COMPARE(((const struct share *)right)->size, ((const struct share *)left)->size);
}

static void run_share(void *shares, size_t index, size_t worker)
{
	struct share *share = (struct share *)shares + index;

	(void)worker;
	share->plain = unpack_exactly(share->stream, share->size);
}

static void replace_contents(struct elf_file *file, const struct share *share)
{
	struct section *section = share->section;

	section->data = share->plain;
	section->owns_data = true;
	section->size = share->size;
	section->flags &= ~(uint64_t)SHF_COMPRESSED;
	if (str_starts_with(section->name, old_prefix))
		section->name =
			arena_printf(&file->arena, ".debug_%s", section->name + strlen(old_prefix));
}

bool unpack_sections(struct elf_file *file, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	VEC(struct share) shares = {0};
	const struct section *damaged = NULL;

	for (size_t i = 0; i < file->section_count; i++) {
		struct section *section = &file->sections[i];

		if (section->data && !is_unused(section->name) &&
		    ((section->flags & SHF_COMPRESSED) ||
		     str_starts_with(section->name, old_prefix)))
			vec_push(&arena, &shares, read_header(file, section));
	}
	if (!shares.count)
		return true;
	vec_sort(&shares, compare_largest_first);
	if (shares.items->size > MAX_UNPACKED_SIZE)
		return error_fail(
			error, EFBIG,
			"%s: its section %s unpacks to more than %zu MiB, which is the limit",
			file->mapping->path, shares.items->section->name, MAX_UNPACKED_SIZE >> 20);
	pool_run(shares.count, run_share, shares.items);
	vec_each(share, &shares) {
		if (share->plain)
			replace_contents(file, share);
		else
			damaged = share->section;
	}
	return !damaged ||
	       error_fail(error, ENOEXEC,
			  "%s: its compressed section %s is damaged; copy or build it again",
			  file->mapping->path, damaged->name);
}
