#include "resolver/debuginfo/dwarf/skeletons.h"

#include "resolver/debuginfo/dwarf/abbrev.h"
#include "resolver/debuginfo/dwarf/dwp.h"
#include "resolver/debuginfo/dwarf/unit_headers.h"
#include "resolver/locate/split_units.h"

/* For a unit that is not ready. Before DWARF 5, it is an attribute of the root. */
static uint64_t peek_signature(const struct unit *unit)
{
	if (unit->version >= 5)
		return unit->signature;
	struct unit copy = *unit;

	abbrevs_read(&copy);
	uint64_t signature = die_number(unit_root(&copy), DW_AT_GNU_dwo_id, 0);

	free(copy.abbrevs.items);
	free(copy.common.limit);
	return signature;
}

static bool may_be_skeleton(const struct unit *unit)
{
	return unit->version >= 5 ? unit->kind == DW_UT_skeleton : unit->home->addr.size != 0;
}

static bool take_package(void *context, struct elf_file *elf)
{
	struct dwarf *dwarf = context;
	struct dwp *dwp = dwp_create(elf);

	vec_each(unit, &dwarf->main.units) {
		if (dwp->units.count && may_be_skeleton(unit) &&
		    dwp_unit(dwp, peek_signature(unit))) {
			dwarf->package = dwp;
			return true;
		}
	}
	dwp_destroy(dwp);
	return false;
}

void skeletons_find_package(struct dwarf *dwarf)
{
	vec_each(unit, &dwarf->main.units) {
		if (may_be_skeleton(unit) && !dwarf->split_search)
			dwarf->split_search = split_search_create(dwarf->image);
	}
	if (dwarf->split_search)
		split_search_package(dwarf->split_search, take_package, dwarf);
	if (dwarf->package)
		dwp_add_type_units(dwarf->package, &dwarf->types);
}

void use_split_bases(struct unit *unit)
{
	uint64_t length_size = unit->offset_size == 8 ? 12 : 4;

	unit->str_offsets_base = unit->version >= 5 ? length_size + 4 : 0;
	unit->loclists_base = length_size + 8;
	if (unit->version >= 5)
		unit->ranges_base = length_size + 8;
}

static void stand_for(struct unit *skeleton, const struct unit *split)
{
	skeleton->ranges_base = die_number(unit_root(skeleton), DW_AT_GNU_ranges_base, 0);
	skeleton->file = split->file;
	skeleton->bytes = split->bytes;
	skeleton->root = split->root;
	skeleton->abbrev_offset = split->abbrev_offset;
	skeleton->version = split->version;
	skeleton->address_size = split->address_size;
	skeleton->offset_size = split->offset_size;
	abbrevs_read(skeleton);
	use_split_bases(skeleton);
}

static bool join_in_package(struct unit *skeleton)
{
	const struct dwarf_file *file = dwp_unit(skeleton->dwarf->package, skeleton->signature);
	struct unit split = {0};

	if (!file)
		return false;
	struct cursor cursor = cursor_at(file->info, 0, skeleton->big_endian);
	bool is_there = unit_take(&cursor, false, file, &split) &&
			peek_signature(&split) == skeleton->signature;

	free(split.common.limit);
	if (is_there)
		stand_for(skeleton, &split);
	return is_there;
}

void split_file_close(struct split_file *split)
{
	elf_file_close(split->elf);
	free(split->file.units.items);
	free(split->types.items);
	free(split);
}

static bool join_in_file(void *context, struct elf_file *elf)
{
	struct unit *skeleton = context;
	struct split_file *split = xcalloc(1, sizeof(*split));
	AUTO_FREE char *limit = NULL;

	*split = (struct split_file){.elf = elf, .file = dwarf_file_of(elf, ".dwo")};
	file_list_units(elf, ".dwo", &split->file, &split->types, &limit);
	vec_each(unit, &split->file.units) {
		if (peek_signature(unit) != skeleton->signature)
			continue;
		type_units_sort(&split->types);
		units_adopt(&split->types, skeleton->dwarf);
		vec_each(type, &split->types) {
			type->common.number = skeleton->common.number;
			type->near_types = &split->types;
		}
		skeleton->split = split;
		skeleton->near_types = &split->types;
		stand_for(skeleton, unit);
		return true;
	}
	split_file_close(split);
	return false;
}

void skeleton_join(struct unit *unit)
{
	struct die root = unit_root(unit);
	const char *name = die_string(root, DW_AT_dwo_name) ?: die_string(root, DW_AT_GNU_dwo_name);
	struct error error;

	if (!name || !unit->dwarf->split_search)
		return;
	unit->signature = die_number(root, DW_AT_GNU_dwo_id, unit->signature);
	if (!join_in_package(unit) &&
	    !split_search_unit(unit->dwarf->split_search, unit->compile_dir, name, join_in_file,
			       unit, &error))
		unit->common.problem = xstrdup(error.text);
}
