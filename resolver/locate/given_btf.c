#include "resolver/locate/given_btf.h"

#include "resolver/base/text.h"

/* A copy, so that no later change to the file reaches it. */
static bool keep(struct image *image, const struct mapping *mapping, struct bytes bytes,
		 struct error *error)
{
	if (!bytes.size)
		return error_fail(error, ENOEXEC,
				  "%s: holds no BTF; give the target's /sys/kernel/btf/vmlinux",
				  mapping->path);
	image->given_btf.path = arena_strdup(&image->arena, mapping->path);
	image->given_btf.bytes =
		(struct bytes){arena_copy(&image->arena, bytes.data, bytes.size, 1), bytes.size};
	return mapping_check(mapping, error);
}

static bool read_section(struct image *image, const struct elf_file *file, struct error *error)
{
	/* Beside a module, it is the kernel's. */
	bool is_comparable = file->build_id && image->code->build_id &&
			     (file->type == ET_REL) == (image->code->type == ET_REL);

	if (is_comparable && !str_equal(file->build_id, image->code->build_id))
		return error_fail(error, ENOEXEC,
				  "%s: is of another build: its build id is %s, and the image's %s",
				  file->mapping->path, file->build_id, image->code->build_id);
	return keep(image, file->mapping, elf_section_bytes(file, ".BTF"), error);
}

bool given_btf_read(struct image *image, const char *path, struct error *error)
{
	struct mapping *mapping = mapping_open(path, error);
	bool is_read;

	if (!mapping)
		return false;
	if (mapping->size < SELFMAG || memcmp(mapping->data, ELFMAG, SELFMAG) != 0) {
		is_read = keep(image, mapping, (struct bytes){mapping->data, mapping->size}, error);
		mapping_close(mapping);
		return is_read;
	}
	struct elf_file *file = elf_file_adopt(mapping, error);

	is_read = file && read_section(image, file, error);
	elf_file_close(file);
	return is_read;
}
