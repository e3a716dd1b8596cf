#include "resolver/locate/search.h"

#include <unistd.h>

#include "resolver/base/job.h"
#include "resolver/boot/unwrap.h"
#include "resolver/image/compression.h"
#include "resolver/image/identity.h"
#include "resolver/locate/download.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/links.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	MAX_NOTED_FILES = 2
};

struct search {
	const struct search_request *request;
	const char *release; /* of a kernel, or NULL */
	string_vec names;    /* that the wanted file may have */
	string_vec tried;
	string_vec strangers; /* files of other names, in the folder that is being walked */
	struct elf_file *found;
	struct elf_file *second_best;
	struct text *notes;
	unsigned noted_files;
	struct arena arena;
};

void explain_other_build(const struct elf_file *file, const char *build_id, struct error *error)
{
	if (build_id && file->build_id)
		error_set(error, ENOEXEC, "%s is from another build (build id %s, not %s)",
			  file->mapping->path, file->build_id, build_id);
	else
		error_set(error, ENOEXEC, "%s is from another build", file->mapping->path);
}

static bool is_of_wanted_build(struct search *search, const struct elf_file *file)
{
	const struct search_request *request = search->request;

	if (request->known && request->wanted != WANT_SHARED)
		return is_same_build(request->known, file);
	const char *id = request->wanted == WANT_SHARED ? shared_file_id(file, &search->arena)
							: file->build_id;

	return id && str_equal(id, request->build_id);
}

static bool holds_wanted(const struct search *search, const struct elf_file *file)
{
	if (search->request->wanted == WANT_SHARED)
		return true;
	return search->request->wanted == WANT_CODE ? holds_code(file) : holds_dwarf(file);
}

/* Takes over a file of the wanted build. */
static void keep(struct search *search, struct elf_file *file)
{
	const struct elf_file *best =
		search->second_best ? search->second_best : search->request->known;

	if (holds_wanted(search, file)) {
		search->found = file;
	} else if (search->request->wanted == WANT_DWARF &&
		   (!best || symbol_table_size(file) > symbol_table_size(best))) {
		elf_file_close(search->second_best);
		search->second_best = file;
	} else {
		elf_file_close(file);
	}
}

static bool is_new(struct search *search, const char *path)
{
	vec_each(tried, &search->tried) {
		if (str_equal(*tried, path))
			return false;
	}
	vec_push(&search->arena, &search->tried, path);
	return true;
}

static void try_file(struct search *search, const char *path)
{
	struct error error;

	if (search->found || !path_is_file(path) ||
	    !is_new(search, path_absolute(path, &search->arena)))
		return;
	struct elf_file *file = unwrap_elf(path, &error);

	if (file && is_of_wanted_build(search, file)) {
		keep(search, file);
		return;
	}
	if (file)
		explain_other_build(file, search->request->build_id, &error);
	elf_file_close(file);
	/* Without its cure, which is for a file that the user named. */
	if (search->noted_files++ < MAX_NOTED_FILES)
		text_printf(search->notes, "; %.*s", (int)strcspn(error.text, ";"), error.text);
}

#define try_path(search, ...) try_file(search, arena_printf(&(search)->arena, __VA_ARGS__))

static void try_names(struct search *search, const char *folder)
{
	vec_each(name, &search->names)
		try_path(search, "%s/%s", folder, *name);
}

/* A debug folder mirrors the installed tree, whose root may be any folder above the file. */
static void try_mirror(struct search *search, const char *debug_folder, const char *installed)
{
	for (const char *tail = installed; tail; tail = strchr(tail + 1, '/')) {
		try_names(search, arena_printf(&search->arena, "%s%s", debug_folder, tail));
		/* /lib is /usr/lib, and a package may have used either name. */
		if (str_starts_with(tail, "/lib/"))
			try_names(search,
				  arena_printf(&search->arena, "%s/usr%s", debug_folder, tail));
		if (!*tail)
			break;
	}
}

static void try_build_id(struct search *search, const char *folder)
{
	const char *id = search->request->build_id;

	if (!id)
		return;
	if (search->request->wanted != WANT_CODE)
		try_path(search, "%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
	try_path(search, "%s/.build-id/%.2s/%s", folder, id, id + 2);
}

static void try_release(struct search *search, const char *root)
{
	static const char *const folders[][2] = {
		{"lib/modules/", ""},
		{"usr/lib/modules/", ""},
		{"lib/modules/", "/build"},
	};

	if (!search->release)
		return;
	try_names(search, arena_printf(&search->arena, "%s/boot", root));
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		try_names(search, arena_printf(&search->arena, "%s/%s%s%s", root, folders[i][0],
					       search->release, folders[i][1]));
}

static void try_debug_folder(struct search *search, const char *folder)
{
	const struct search_request *request = search->request;

	try_build_id(search, folder);
	try_release(search, folder);
	if (request->known)
		try_mirror(search, folder,
			   path_folder(request->known->mapping->path, &search->arena));
}

/* `root` stands for "/". */
static void try_system(struct search *search, const char *root)
{
	const char *name = search->request->name;

	if (name && *name == '/')
		try_path(search, "%s%s", root, name);
	try_debug_folder(search, arena_printf(&search->arena, "%s" DEBUG_FOLDER, root));
	try_build_id(search, arena_printf(&search->arena, "%s/usr/lib", root));
	try_release(search, root);
}

static void try_beside(struct search *search, const char *path)
{
	const char *name = search->request->name;
	const char *folder = path_folder(path, &search->arena);
	const char *tree = build_tree_of(path, &search->arena);
	const char *root = package_root(path, &search->arena);
	const char *mirrored = strstr(folder, DEBUG_FOLDER "/");

	if (name && *name != '/')
		try_path(search, "%s/%s", folder, name);
	try_names(search, folder);
	try_names(search, arena_printf(&search->arena, "%s/.debug", folder));
	if (tree)
		try_names(search, tree);
	if (search->request->wanted == WANT_CODE && str_ends_with(folder, "/.debug"))
		try_names(search, path_folder(folder, &search->arena));
	if (search->request->wanted == WANT_CODE && root && mirrored)
		try_names(search, arena_printf(&search->arena, "%s%s", root,
					       mirrored + strlen(DEBUG_FOLDER)));
	if (root)
		try_system(search, root);
}

static bool has_known_name(const struct search *search, const char *path)
{
	vec_each(name, &search->names) {
		if (str_equal(*name, path_base(path)))
			return true;
	}
	return false;
}

/* A module's file is not opened for another: there are thousands, and they may be compressed. */
static bool is_other_module(const struct search *search, const char *path)
{
	AUTO_ARENA struct arena arena = {0};
	const struct elf_file *known = search->request->known;
	const char *name = module_name_of_file(path_base(path), &arena);

	return name && known &&
	       !str_equal(name, module_name_of_file(path_base(known->mapping->path), &arena) ?: "");
}

/* Whether that start of a file is ELF's, for the known file's machine, and linked if that is. */
static bool has_fitting_header(const struct search *search, struct bytes start)
{
	const struct elf_file *known = search->request->known;

	if (start.size < sizeof(Elf32_Ehdr) || memcmp(start.data, ELFMAG, SELFMAG) != 0)
		return false;
	if (!known || search->request->wanted == WANT_SHARED)
		return true;
	struct cursor header = cursor_at(start, EI_NIDENT, known->big_endian);
	bool is_linked = cursor_uint(&header, 2) != ET_REL;

	return is_linked == (known->type != ET_REL) && cursor_uint(&header, 2) == known->machine;
}

/* Sizes alone could agree by chance, so a file of any name needs a build id or a checksum. */
static void try_stranger(struct search *search, const char *path)
{
	const struct search_request *request = search->request;
	struct error ignored;
	struct elf_file *file = unwrap_elf(path, &ignored);

	if (file && is_of_wanted_build(search, file) &&
	    (request->wanted == WANT_SHARED || (request->build_id && file->build_id) ||
	     (request->wanted == WANT_DWARF && debug_link_vouches(request->known, file))))
		keep(search, file);
	else
		elf_file_close(file);
}

/* Files of another name wait until those of the right one have been tried. */
static bool sort_walked(void *context, const char *path)
{
	struct search *search = context;

	if (has_known_name(search, path))
		try_file(search, path);
	else if (!is_other_module(search, path))
		vec_push(&search->arena, &search->strangers, arena_strdup(&search->arena, path));
	return !search->found && !job_has_failed();
}

static bool is_worth_opening(const struct search *search, const char *path, bool is_packed)
{
	struct error ignored;
	struct mapping *mapping = path_is_file(path) ? mapping_open(path, &ignored) : NULL;
	uint8_t header[sizeof(Elf32_Ehdr)];

	if (!mapping)
		return false;
	struct bytes bytes = {mapping->data, mapping->size};
	bool is_worth =
		is_packed
			? unpack_start(bytes, header, sizeof(header)) &&
				  has_fitting_header(search, (struct bytes){header, sizeof(header)})
			: has_fitting_header(search, bytes);

	mapping_close(mapping);
	return is_worth;
}

static void try_strangers(struct search *search, bool are_packed)
{
	vec_each(path, &search->strangers) {
		if (!search->found && !job_has_failed() &&
		    is_worth_opening(search, *path, are_packed))
			try_stranger(search, *path);
	}
}

static void try_walk(struct search *search, const char *folder, bool unpacks)
{
	search->strangers.count = 0;
	if (!search->found)
		walk_files(folder, sort_walked, search);
	vec_sort(&search->strangers, compare_strings);
	try_strangers(search, false);
	if (unpacks)
		try_strangers(search, true);
}

static void try_server(struct search *search)
{
	const struct search_request *request = search->request;
	struct error error;

	if (search->found || !request->build_id || !downloads_are_enabled())
		return;
	AUTO_FREE char *path =
		download(request->wanted == WANT_CODE ? DOWNLOAD_EXECUTABLE : DOWNLOAD_DEBUG,
			 request->build_id, NULL, &error);

	search->noted_files = 0;
	if (path)
		try_file(search, path);
	else
		text_printf(search->notes, "; %s", error.text);
}

static void add_name(struct search *search, const char *stem, const char *ending)
{
	vec_push(&search->arena, &search->names,
		 arena_printf(&search->arena, "%s%s", stem, ending));
}

static void add_names(struct search *search, const struct elf_file *known)
{
	static const char *const module_endings[] = {".xz", ".zst", ".gz"};
	const char *stem = path_stem(known->mapping->path, &search->arena);

	if (search->request->name)
		add_name(search, path_base(search->request->name), "");
	if (search->request->wanted == WANT_SHARED)
		return;
	add_name(search, stem, "");
	if (search->request->wanted == WANT_DWARF)
		add_name(search, stem, ".debug");
	for (size_t i = 0; known->type == ET_REL && i < COUNT_OF(module_endings); i++)
		add_name(search, stem, module_endings[i]);
	if (known->type != ET_REL && !elf_section(known, ".interp"))
		search->release = stated_release(known, &search->arena);
	if (!search->release)
		return;
	const char *versioned = arena_printf(&search->arena, "vmlinux-%s", search->release);

	add_name(search, versioned, "");
	add_name(search, versioned, ".debug");
	add_name(search, "vmlinux", "");
	add_name(search, "vmlinux", ".debug");
}

struct elf_file *search_file(const struct search_request *request, struct text *notes)
{
	struct search search = {.request = request, .notes = notes};

	if (request->known) {
		add_names(&search, request->known);
		is_new(&search, request->known->mapping->path);
	}
	if (request->first)
		try_file(&search, request->first);
	if (request->folder) {
		try_names(&search, request->folder);
		try_debug_folder(&search, request->folder);
		try_system(&search, request->folder);
	}
	if (request->known)
		try_beside(&search, request->known->mapping->path);
	try_system(&search, "");
	if (request->folder)
		try_walk(&search, request->folder, true);
	/* Debian's kernel packages have no links by build id. */
	if (!request->known)
		try_walk(&search, DEBUG_FOLDER, false);
	try_server(&search);
	arena_release(&search.arena);
	if (!search.found)
		return search.second_best;
	elf_file_close(search.second_best);
	return search.found;
}
