#include "resolver/image/markers.h"

#include "resolver/base/text.h"

enum {
	NOTE_STAPSDT = 3,
	NOTE_ALIGNMENT = 4,
};

static struct bytes take_padded(struct cursor *cursor, uint64_t size)
{
	struct bytes bytes = cursor_take(cursor, size);
	uint64_t padding = -size % NOTE_ALIGNMENT;

	if (padding <= cursor_left(cursor))
		cursor_take(cursor, padding);
	return bytes;
}

static bool read_marker(const struct image *image, struct bytes description, struct marker *marker)
{
	const struct section *base = elf_section(image->code, ".stapsdt.base");
	struct cursor cursor = cursor_at(description, 0, image->big_endian);
	uint64_t address = cursor_uint(&cursor, image->word_size);
	uint64_t linked_base = cursor_uint(&cursor, image->word_size);
	uint64_t semaphore = cursor_uint(&cursor, image->word_size);
	/* Prelinking moves the sections, and leaves the notes as they were. */
	uint64_t shift = base && linked_base ? base->address - linked_base : 0;

	marker->address = image_wrap(image, address + shift);
	if (image->arch->has_mode_bit)
		marker->address &= ~UINT64_C(1);
	marker->semaphore = semaphore ? image_wrap(image, semaphore + shift) : 0;
	marker->provider = cursor_string(&cursor);
	marker->name = cursor_string(&cursor);
	marker->arguments = cursor_string(&cursor);
	/* The linker leaves the note of code that it discards, with no address. */
	return !cursor.overrun && address && *marker->provider && *marker->name;
}

marker_vec markers_read(const struct image *image, struct arena *arena)
{
	static const char owner[] = "stapsdt";
	struct cursor notes =
		cursor_at(elf_section_bytes(image->code, ".note.stapsdt"), 0, image->big_endian);
	marker_vec markers = {0};

	while (cursor_left(&notes)) {
		uint64_t name_size = cursor_uint(&notes, 4);
		uint64_t description_size = cursor_uint(&notes, 4);
		uint64_t type = cursor_uint(&notes, 4);
		struct bytes name = take_padded(&notes, name_size);
		struct bytes description = take_padded(&notes, description_size);
		struct marker marker;

		if (type == NOTE_STAPSDT && name.size == sizeof(owner) &&
		    !memcmp(name.data, owner, sizeof(owner)) &&
		    read_marker(image, description, &marker))
			vec_push(arena, &markers, marker);
	}
	return markers;
}
