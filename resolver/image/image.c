#include "resolver/image/image.h"

#include "resolver/image/identity.h"

static const char *read_release(struct image *image)
{
	const struct symbol *banner = symbol_named(&image->symbols, "linux_banner");

	if (image->code->has_listed_symbols)
		return stated_release(image->code, &image->arena);
	return banner ? banner_release(elf_bytes_at(image->code, banner->address), &image->arena)
		      : NULL;
}

/* The kernel knows a module's symbols from the file that it loads, not from the debug file. */
static void mark_stripped(struct image *image)
{
	struct symbols loaded;

	symbols_load(&loaded, image->code, NULL, image->code, image->arch);
	vec_each(symbol, &image->symbols.all) {
		const struct symbol *same = symbol_named(&loaded, symbol->name);

		while (same && same->address != symbol->address)
			same = symbol_next_namesake(&loaded, same);
		symbol->is_stripped = !same;
	}
	symbols_release(&loaded);
}

static void open_mini_debug_info(struct image *image)
{
	bool is_damaged;

	image->mini_debug_info = mini_debug_info_open(image->code, &is_damaged);
	if (is_damaged && image->shortfall)
		image->shortfall = arena_printf(&image->arena,
						"; its MiniDebugInfo (.gnu_debugdata) is damaged%s",
						image->shortfall);
}

void image_load_symbols(struct image *image)
{
	bool debug_has_more = symbol_table_size(image->debug) > symbol_table_size(image->code);

	if (!debug_has_more && !symbol_table_size(image->code))
		open_mini_debug_info(image);
	symbols_load(&image->symbols, debug_has_more ? image->debug : image->code,
		     image->mini_debug_info, image->code, image->arch);
	if (image->kind == IMAGE_MODULE) {
		if (debug_has_more)
			mark_stripped(image);
		return;
	}
	image->release = read_release(image);
	bool is_kernel =
		image->release || image->code->has_listed_symbols ||
		(symbol_named(&image->symbols, "_stext") && !elf_section(image->code, ".interp"));

	image->kind = is_kernel ? IMAGE_KERNEL : IMAGE_PROGRAM;
	if (is_kernel)
		return;
	symbols_mark_go(&image->symbols);
	image->stack_use = stack_use_of(image->code, &image->symbols);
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
	elf_file_close(image->mini_debug_info);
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
