#include "resolver/locate/links.h"

#include "resolver/base/str.h"
#include "resolver/image/identity.h"

#include <zlib.h>

static struct cursor link_cursor(const struct elf_file *file, const char *section)
{
	return cursor_at(elf_section_bytes(file, section), 0, file->big_endian);
}

const char *debug_link_name(const struct elf_file *file)
{
	struct cursor link = link_cursor(file, ".gnu_debuglink");
	const char *name = cursor_string(&link);

	return name && *name ? name : NULL;
}

/* False if `file` has a debug link, and its checksum is not that of `debug`. */
static bool debug_link_allows(const struct elf_file *file, const struct elf_file *debug)
{
	struct cursor link = link_cursor(file, ".gnu_debuglink");
	const char *name = cursor_string(&link);

	if (!name)
		return true;
	cursor_take(&link, -(strlen(name) + 1) % 4);
	return cursor_uint(&link, 4) == crc32_z(0, debug->mapping->data, debug->mapping->size);
}

bool debug_link_vouches(const struct elf_file *file, const struct elf_file *debug)
{
	return debug_link_name(file) && debug_link_allows(file, debug);
}

static struct shared_link read_supplement(const struct elf_file *file, bool *is_supplement,
					  struct arena *arena)
{
	struct cursor link = link_cursor(file, ".debug_sup");

	cursor_uint(&link, 2); /* the version */
	*is_supplement = cursor_u8(&link);
	const char *name = cursor_string(&link);
	struct bytes id = cursor_take(&link, cursor_uleb(&link));

	return id.size ? (struct shared_link){name, id_in_hex(id, arena)} : (struct shared_link){0};
}

struct shared_link shared_link_of(const struct elf_file *file, struct arena *arena)
{
	struct cursor link = link_cursor(file, ".gnu_debugaltlink");
	const char *name = cursor_string(&link);
	bool is_supplement;

	if (name && cursor_left(&link))
		return (struct shared_link){
			name, id_in_hex(cursor_take(&link, cursor_left(&link)), arena)};
	struct shared_link supplement = read_supplement(file, &is_supplement, arena);

	return is_supplement ? (struct shared_link){0} : supplement;
}

const char *shared_file_id(const struct elf_file *file, struct arena *arena)
{
	bool is_supplement;
	struct shared_link supplement = read_supplement(file, &is_supplement, arena);

	return is_supplement ? supplement.id : file->build_id;
}

bool is_same_build(const struct elf_file *one, const struct elf_file *other)
{
	if (one->machine != other->machine || one->word_size != other->word_size ||
	    one->big_endian != other->big_endian ||
	    (one->type == ET_REL) != (other->type == ET_REL))
		return false;
	if (one->build_id && other->build_id)
		return str_equal(one->build_id, other->build_id);
	if (!has_same_code(one, other))
		return false;
	/* A debug file has only the sizes of the code to compare. */
	if (!holds_code(other))
		return debug_link_allows(one, other);
	return holds_code(one) || debug_link_allows(other, one);
}
