#include "resolver/image/image.h"

#include "resolver/base/text.h"

static bool identify(struct image *image, struct error *error)
{
	const struct elf_file *file = image->code;

	image->arch = arch_find(file->machine, file->word_size, file->flags);
	if (!image->arch)
		return fail(error, ENOEXEC,
			    "%s: unknown architecture (%u-bit ELF machine %u); "
			    "probefs --help lists the known ones",
			    file->mapping->path, 8U * file->word_size, file->machine);
	image->path = file->mapping->path;
	image->word_size = file->word_size;
	image->big_endian = file->big_endian;
	image->build_id = file->build_id;
	return true;
}

struct image *image_open(const char *name, const struct image_options *options, struct error *error)
{
	struct image *image = xcalloc(1, sizeof(*image));

	(void)options;
	image->code = image->debug = elf_file_open(name, error);
	if (!image->code || !identify(image, error)) {
		image_close(image);
		return NULL;
	}
	return image;
}

static const char *read_release(struct image *image)
{
	static const char lead[] = "Linux version ";
	const struct symbol *symbol = symbol_named(&image->symbols, "linux_banner");

	if (!symbol)
		return NULL;
	struct cursor cursor = image_cursor(image, symbol->address);
	const char *banner = cursor_string(&cursor);

	if (!banner || !starts_with(banner, lead))
		return NULL;
	banner += strlen(lead);
	char *release = arena_strndup(&image->arena, banner, strcspn(banner, " \n"));

	blot_controls(release);
	return release;
}

void image_load_symbols(struct image *image)
{
	symbols_load(&image->symbols, image->debug, image->code, image->arch);
	image->release = read_release(image);
	image->kind = image->release || symbol_named(&image->symbols, "_stext") ? IMAGE_KERNEL
										: IMAGE_PROGRAM;
}

bool image_check(const struct image *image, struct error *error)
{
	return mapping_check(image->code->mapping, error) &&
	       (image->debug == image->code || mapping_check(image->debug->mapping, error));
}

void image_close(struct image *image)
{
	if (!image)
		return;
	symbols_release(&image->symbols);
	if (image->debug != image->code)
		elf_file_close(image->debug);
	elf_file_close(image->code);
	arena_release(&image->arena);
	free(image);
}

struct cursor image_cursor(const struct image *image, uint64_t address)
{
	return cursor_at(elf_bytes_at(image->code, address), 0, image->big_endian);
}

struct code image_code(const struct image *image, const struct symbol *symbol)
{
	struct bytes bytes = elf_bytes_at(image->code, symbol->address);
	uint64_t extent = symbol_extent_end(&image->symbols, symbol) - symbol->address;

	return (struct code){
		.bytes = bytes.data,
		.size = (size_t)MIN(bytes.size, extent),
		.address = symbol->address,
		.elf_flags = image->code->flags,
		.word_size = image->word_size,
		.big_endian = image->big_endian,
		.is_compact = symbol->is_compact,
	};
}
