#include "resolver/locate/gather.h"

#include <ctype.h>

#include "resolver/boot/recovery.h"
#include "resolver/boot/snapshot.h"
#include "resolver/boot/unwrap.h"
#include "resolver/image/identity.h"
#include "resolver/image/packed_sections.h"
#include "resolver/image/relocation.h"
#include "resolver/locate/download.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/given_btf.h"
#include "resolver/locate/links.h"
#include "resolver/locate/search.h"
#include "resolver/locate/split_units.h"

static const char build_id_prefix[] = "build-id:";

enum {
	MIN_ID_DIGITS = 8,
	MAX_ID_DIGITS = 128,
};

static const char *cure(void)
{
	return downloads_are_enabled() ? "give -o debuginfo=PATH"
				       : "give -o debuginfo=PATH or set DEBUGINFOD_URLS";
}

bool names_build_id(const char *name)
{
	return str_starts_with(name, build_id_prefix);
}

static const char *parse_build_id(const char *name, struct arena *arena, struct error *error)
{
	char *id = arena_strdup(arena, name + strlen(build_id_prefix));
	size_t digits = strspn(id, "0123456789abcdefABCDEF");

	if (id[digits] || digits % 2 || digits < MIN_ID_DIGITS || digits > MAX_ID_DIGITS) {
		error_set(error, EINVAL,
			  "%s: is not a build id; give all of its hex digits, as `readelf -n` "
			  "shows them",
			  name);
		return NULL;
	}
	for (size_t i = 0; i < digits; i++)
		id[i] = (char)tolower((unsigned char)id[i]);
	return id;
}

/* A file that the user chose must fit: no other is taken in its place. */
static struct elf_file *open_given(const char *path, const struct elf_file *known,
				   const char *build_id, struct error *error)
{
	struct elf_file *file = unwrap_debug_file(path, build_id, error);

	if (!file)
		return NULL;
	if (known ? is_same_build(known, file)
		  : file->build_id && str_equal(file->build_id, build_id))
		return file;
	explain_other_build(file, build_id, error);
	error_set(error, error->code, "%s; give the debug file that was built with the image",
		  error->text);
	elf_file_close(file);
	return NULL;
}

static struct elf_file *open_by_build_id(struct image *image, const char *name, const char *given,
					 struct error *error)
{
	AUTO_TEXT struct text notes = {0};
	struct search_request request = {
		.wanted = WANT_DWARF,
		.build_id = parse_build_id(name, &image->arena, error),
		.folder = image->debug_folder,
	};

	if (!request.build_id)
		return NULL;
	if (given)
		return open_given(given, NULL, request.build_id, error);
	struct elf_file *file = search_file(&request, &notes);

	if (!file)
		error_set(error, ENOENT, "%s: no file with that build id was found%s; %s", name,
			  text_string(&notes), cure());
	return file;
}

static void find_debug(struct image *image, const char *twin)
{
	AUTO_TEXT struct text notes = {0};
	struct search_request request = {
		.wanted = WANT_DWARF,
		.known = image->code,
		.build_id = image->code->build_id,
		.name = debug_link_name(image->code),
		.first = twin,
		.folder = image->debug_folder,
	};
	struct elf_file *file = search_file(&request, &notes);

	if (file)
		image->debug = file;
	if (!holds_dwarf(image->debug))
		image->shortfall =
			arena_printf(&image->arena, "%s; %s", text_string(&notes), cure());
}

/* Without the code there is no verdict on a site, and no offset in a program's file. */
static bool find_code(struct image *image, struct error *error)
{
	AUTO_TEXT struct text notes = {0};
	struct search_request request = {
		.wanted = WANT_CODE,
		.known = image->code,
		.build_id = image->code->build_id,
		.folder = image->debug_folder,
	};
	struct elf_file *file = search_file(&request, &notes);

	if (!file)
		return error_fail(
			error, ENOEXEC,
			"%s: holds debug info but no code%s; give the file that it was split from, "
			"and this one with -o debuginfo=",
			image->path, text_string(&notes));
	if (image->code != image->debug)
		elf_file_close(image->code);
	image->code = file;
	image->path = arena_strdup(&image->arena, file->mapping->path);
	return true;
}

static void forget_dwarf(struct elf_file *file)
{
	for (size_t i = 0; i < file->section_count; i++) {
		if (str_equal(file->sections[i].name, ".debug_info"))
			file->sections[i].size = 0;
	}
}

static bool find_shared(struct image *image, struct error *error)
{
	AUTO_TEXT struct text notes = {0};
	struct shared_link link = shared_link_of(image->debug, &image->arena);
	struct search_request request = {
		.wanted = WANT_SHARED,
		.known = image->debug,
		.build_id = link.id,
		.name = link.name,
		.folder = image->debug_folder,
	};

	if (!link.name || !holds_dwarf(image->debug))
		return true;
	image->shared_debug = search_file(&request, &notes);
	if (image->shared_debug)
		return unpack_sections(image->shared_debug, error);
	/* What is left has lost names and types at random. */
	forget_dwarf(image->debug);
	image->shortfall = arena_printf(&image->arena,
					"; dwz moved part of it to %s, which was not found%s; %s",
					link.name, text_string(&notes), cure());
	return true;
}

static bool is_linked_or_module(const struct elf_file *file, struct error *error)
{
	if (file->type == ET_EXEC || file->type == ET_DYN || looks_like_module(file))
		return true;
	return error_fail(error, ENOEXEC, "%s: is %s; give a vmlinux, a module (.ko) or a program",
			  file->mapping->path,
			  file->type == ET_REL	  ? "an object file that has not been linked"
			  : file->type == ET_CORE ? "a core dump"
						  : "an unknown type of ELF file");
}

/* A vmlinux has all that a boot image or a snapshot of the same build has. */
static void prefer_elf(struct image *image)
{
	if (image->code->form == FORM_ELF || image->debug == image->code)
		return;
	if (holds_code(image->debug)) {
		elf_file_close(image->code);
		image->code = image->debug;
	} else if (image->code->form == FORM_SNAPSHOT) {
		image->shortfall = arena_printf(&image->arena,
						"; %s is of no use without the code; mount the "
						"boot image, and give that file with -o debuginfo=",
						image->debug->mapping->path);
		elf_file_close(image->debug);
		image->debug = image->code;
	}
}

static bool gather_files(struct image *image, const char *name, const struct image_options *options,
			 struct error *error)
{
	const char *given = options->debuginfo;
	bool is_build_id = names_build_id(name);

	if (given && path_is_folder(given)) {
		image->debug_folder = path_absolute(given, &image->arena);
		given = NULL;
	} else if (given && names_split_package(given) && path_is_file(given)) {
		image->given_package = path_absolute(given, &image->arena);
		given = NULL;
	}
	image->code = image->debug = is_build_id ? open_by_build_id(image, name, given, error)
						 : unwrap_file(name, error);
	if (!image->code || !is_linked_or_module(image->code, error))
		return false;
	image->path = arena_strdup(&image->arena, image->code->mapping->path);

	if (given && !is_build_id) {
		image->debug = open_given(given, image->code, image->code->build_id, error);
		if (!image->debug)
			return false;
	}
	if (!holds_code(image->code) && !find_code(image, error))
		return false;
	if (!holds_dwarf(image->debug) && image->debug == image->code && !is_build_id)
		find_debug(image, options->twin);
	prefer_elf(image);
	if (!holds_dwarf(image->debug) && !image->shortfall)
		image->shortfall = arena_printf(&image->arena, "; %s", cure());
	return unpack_sections(image->debug, error) && find_shared(image, error);
}

static bool identify(struct image *image, struct error *error)
{
	const struct elf_file *file = image->code;

	image->arch = arch_find(file->machine, file->word_size, file->flags);
	if (!image->arch)
		return error_fail(error, ENOEXEC,
				  "%s: unknown architecture (%u-bit ELF machine %u); "
				  "probefs --help lists the known ones",
				  file->mapping->path, 8U * file->word_size, file->machine);
	image->word_size = file->word_size;
	image->big_endian = file->big_endian;
	image->build_id = file->build_id;
	return true;
}

static bool find_symbols(struct image *image, const char *given, struct error *error)
{
	struct elf_file *file = image->code;
	bool has_table = symbol_table_size(file) || symbol_table_size(image->debug);

	if (file->form != FORM_ELF)
		return recover_kernel(file, given, error);
	if (has_table && !given)
		return true;
	if (file->type != ET_REL && stated_release(file, &image->arena))
		return has_table || recover_kernel(file, given, error);
	return !given ||
	       error_fail(error, EINVAL, "symbols= is for a kernel, and %s is none", image->path);
}

static bool prepare_module(struct image *image, struct error *error)
{
	image->kind = IMAGE_MODULE;
	image->release = stated_release(image->code, &image->arena);
	image->module_name = module_name_stated(image->code, &image->arena);
	if (!image->module_name)
		return error_fail(
			error, ENOEXEC,
			"%s: states no valid module name; name the file NAME.ko, as it is loaded",
			image->path);
	return relocate_module(image, error);
}

struct image *image_open(const char *name, const struct image_options *options, struct error *error)
{
	struct image *image = xcalloc(1, sizeof(*image));

	if (!gather_files(image, name, options, error) || !identify(image, error) ||
	    !find_symbols(image, options->symbols, error) ||
	    (options->btf && !given_btf_read(image, options->btf, error)) ||
	    (image->code->type == ET_REL && !prepare_module(image, error))) {
		image_close(image);
		return NULL;
	}
	return image;
}

struct image *image_of_snapshot_module(const struct image *kernel, const char *name)
{
	struct image *image = xcalloc(1, sizeof(*image));
	struct error never;

	image->kind = IMAGE_MODULE;
	image->code = image->debug = snapshot_open_module(kernel->code, name);
	image->path = arena_strdup(&image->arena, kernel->path);
	image->release = kernel->release;
	image->module_name = arena_strdup(&image->arena, name);
	image->shortfall = "; give the module's own file with -o modules=DIR";
	identify(image, &never);
	return image;
}
