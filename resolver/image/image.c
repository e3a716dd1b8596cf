#include "resolver/image/image.h"

#include "resolver/image/identity.h"
#include "resolver/image/relocation.h"
#include "resolver/locate/gather.h"

static bool identify(struct image *image, struct error *error)
{
	const struct elf_file *file = image->code;

	image->arch = arch_find(file->machine, file->word_size, file->flags);
	if (!image->arch)
		return fail(error, ENOEXEC,
			    "%s: unknown architecture (%u-bit ELF machine %u); "
			    "probefs --help lists the known ones",
			    file->mapping->path, 8U * file->word_size, file->machine);
	image->word_size = file->word_size;
	image->big_endian = file->big_endian;
	image->build_id = file->build_id;
	return true;
}

static bool prepare_module(struct image *image, struct error *error)
{
	image->kind = IMAGE_MODULE;
	image->release = stated_release(image->code, &image->arena);
	image->module_name = module_name_stated(image->code, &image->arena);
	if (!image->module_name)
		return fail(
			error, ENOEXEC,
			"%s: states no valid module name; name the file NAME.ko, as it is loaded",
			image->path);
	return relocate_module(image, error);
}

struct image *image_open(const char *name, const struct image_options *options, struct error *error)
{
	struct image *image = xcalloc(1, sizeof(*image));

	if (!gather_files(image, name, options, error) || !identify(image, error) ||
	    (image->code->type == ET_REL && !prepare_module(image, error))) {
		image_close(image);
		return NULL;
	}
	return image;
}

static const char *read_release(struct image *image)
{
	const struct symbol *banner = symbol_named(&image->symbols, "linux_banner");

	return banner ? banner_release(elf_bytes_at(image->code, banner->address), &image->arena)
		      : NULL;
}

/* The kernel knows a module's symbols from the file that it loads, not from the debug file. */
static void mark_stripped(struct image *image)
{
	struct symbols loaded;

	symbols_load(&loaded, image->code, image->code, image->arch);
	vec_each(symbol, &image->symbols.all) {
		const struct symbol *same = symbol_named(&loaded, symbol->name);

		while (same && same->address != symbol->address)
			same = symbol_next_namesake(&loaded, same);
		symbol->is_stripped = !same;
	}
	symbols_release(&loaded);
}

void image_load_symbols(struct image *image)
{
	bool debug_has_more = symbol_table_size(image->debug) > symbol_table_size(image->code);

	symbols_load(&image->symbols, debug_has_more ? image->debug : image->code, image->code,
		     image->arch);
	if (image->kind == IMAGE_MODULE) {
		if (debug_has_more)
			mark_stripped(image);
		return;
	}
	image->release = read_release(image);
	bool is_kernel = image->release || (symbol_named(&image->symbols, "_stext") &&
					    !elf_section(image->code, ".interp"));

	image->kind = is_kernel ? IMAGE_KERNEL : IMAGE_PROGRAM;
}

bool image_check(const struct image *image, struct error *error)
{
	return mapping_check(image->code->mapping, error) &&
	       (image->debug == image->code || mapping_check(image->debug->mapping, error)) &&
	       (!image->shared_debug || mapping_check(image->shared_debug->mapping, error));
}

void image_close(struct image *image)
{
	if (!image)
		return;
	symbols_release(&image->symbols);
	free(image->code_references.items);
	elf_file_close(image->shared_debug);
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
		.is_program = image->kind == IMAGE_PROGRAM,
	};
}
