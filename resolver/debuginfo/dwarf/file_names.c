#include "resolver/debuginfo/dwarf/file_names.h"

#include <stdlib.h>

#include "resolver/base/path.h"
#include "resolver/base/text.h"
#include "resolver/debuginfo/dwarf/references.h"
#include "resolver/debuginfo/dwarf/units.h"

/* Every unit of a kernel or a module includes it, which shows where the kernel's tree is. */
static const char KERNEL_HEADER[] = "include/linux/types.h";

/* How many units are searched for it. */
enum {
	UNITS_TO_SEARCH = 32
};

/* The full path of a file that the unit names and that ends so, on the heap; or NULL. */
static char *unit_find_path(const struct unit *unit, const char *suffix)
{
	const struct line_header *table = line_header_of(unit);

	vec_each(entry, &table->files) {
		char *path = line_header_path(table, entry);

		if (path_ends_with(path, suffix))
			return path;
		free(path);
	}
	return NULL;
}

static bool find_kernel_roots(const struct dwarf *dwarf, struct source_roots *roots)
{
	for (uint32_t i = 0; i < MIN(dwarf->main.units.count, UNITS_TO_SEARCH); i++) {
		const struct unit *unit = unit_numbered(dwarf, i);
		char *header = unit_find_path(unit, KERNEL_HEADER);

		if (header) {
			AUTO_FREE char *build = path_join(&unit->compile_dir, 1);

			header[strlen(header) - strlen(KERNEL_HEADER)] = '\0';
			roots->source = header;
			roots->build = xprintf("%s/", build);
			return true;
		}
	}
	return false;
}

/* GCC's prefix map does not reach the assembler, whose units keep the build folder's full path. */
static char *find_unmapped_prefix(const struct dwarf *dwarf, const char *build_root)
{
	for (uint32_t i = 0; i < MIN(dwarf->main.units.count, UNITS_TO_SEARCH); i++) {
		AUTO_FREE char *folder = path_join(&unit_numbered(dwarf, i)->compile_dir, 1);
		char *path = xprintf("%s/", folder);

		if (*path == '/' && *build_root != '/' && path_ends_with(path, build_root)) {
			path[strlen(path) - strlen(build_root)] = '\0';
			return path;
		}
		free(path);
	}
	return NULL;
}

/* The deepest folder that holds the main file of every unit. */
static char *common_folder(const struct dwarf *dwarf)
{
	char *common = NULL;

	for (uint32_t i = 0; i < dwarf->main.units.count; i++) {
		const struct unit *unit = unit_numbered(dwarf, i);

		if (!unit->name || *unit->name == '<')
			continue;
		AUTO_FREE char *path =
			path_join((const char *[]){unit->compile_dir, unit->name}, 2);
		size_t shared = 0;

		if (!common)
			common = xstrdup(path);
		for (size_t at = 0; common[at] && common[at] == path[at]; at++) {
			if (common[at] == '/')
				shared = at + 1;
		}
		common[shared] = '\0';
	}
	return common ? common : xstrdup("");
}

static void *make_source_files(void *dwarf)
{
	struct source_roots roots = {0};

	if (find_kernel_roots(dwarf, &roots))
		roots.unmapped = find_unmapped_prefix(dwarf, roots.build);
	else
		roots.source = common_folder(dwarf);
	return source_files_create(roots);
}

const struct source_file *file_numbered(const struct line_header *table, uint64_t number)
{
	if (number >= table->files.count || !table->files.items[number].name)
		return NULL;
	struct file_entry *entry = &table->files.items[number];
	const struct source_file *file = entry->file;

	if (!file) {
		AUTO_FREE char *path = line_header_path(table, entry);
		struct dwarf *dwarf = table->unit->dwarf;

		entry->file = file = source_files_intern(
			lazy_get(&dwarf->source_files, make_source_files, dwarf), path);
	}
	return file;
}

const struct source_file *die_file(struct die die, uint16_t name)
{
	struct attribute attribute;

	if (!die_inherited(die, name, &attribute))
		return NULL;
	return file_numbered(line_header_of(attribute.owner.unit), attribute.number);
}

const uint8_t *dwarf_checksum(const struct debug_unit *common, const char *path)
{
	/* What an assembler writes for a file that it was given no checksum of. */
	static const uint8_t none[CHECKSUM_SIZE];
	const struct unit *unit = unit_from(common);
	const struct line_header *table = line_header_of(unit);

	vec_each(entry, &table->files) {
		if (!entry->checksum_at)
			continue;
		const uint8_t *checksum = line_header_start(unit) + entry->checksum_at;
		const struct source_file *file = file_numbered(table, entry - table->files.items);

		if (file && str_equal(file->path, path) &&
		    memcmp(checksum, none, sizeof(none)) != 0)
			return checksum;
	}
	return NULL;
}
