#include "resolver/debuginfo/dwarf/units.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/dwarf/abbrev.h"
#include "resolver/debuginfo/dwarf/dwp.h"
#include "resolver/debuginfo/dwarf/line_header.h"
#include "resolver/debuginfo/dwarf/skeletons.h"
#include "resolver/debuginfo/dwarf/unit_headers.h"
#include "resolver/locate/split_units.h"

static void list_file(struct dwarf *dwarf, const struct elf_file *elf, struct dwarf_file *file)
{
	*file = dwarf_file_of(elf, "");
	if (!file_list_units(elf, "", file, &dwarf->types, &dwarf->store.limit))
		dwarf->store.is_damaged = true;
}

static void number_units(struct dwarf *dwarf, unit_vec *units)
{
	units_adopt(units, dwarf);
	vec_each(unit, units)
		unit->common.number = dwarf->store.unit_count++;
}

void units_list(struct dwarf *dwarf)
{
	const struct image *image = dwarf->image;

	list_file(dwarf, image->debug, &dwarf->main);
	if (image->shared_debug)
		list_file(dwarf, image->shared_debug, &dwarf->shared);
	skeletons_find_package(dwarf);
	type_units_sort(&dwarf->types);
	number_units(dwarf, &dwarf->main.units);
	number_units(dwarf, &dwarf->shared.units);
	number_units(dwarf, &dwarf->types);
}

static void release_each(unit_vec *units)
{
	vec_each(unit, units) {
		line_header_destroy(lazy_peek(&unit->lines));
		free(unit->abbrevs.items);
		free(unit->common.problem);
		free(unit->common.limit);
		if (unit->split) {
			release_each(&unit->split->types);
			split_file_close(unit->split);
		}
	}
}

void units_release(struct dwarf *dwarf)
{
	unit_vec *all[] = {&dwarf->main.units, &dwarf->shared.units, &dwarf->types};

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		release_each(all[i]);
		free(all[i]->items);
	}
	dwp_destroy(dwarf->package);
	split_search_destroy(dwarf->split_search);
	free(dwarf->store.limit);
}

/* Of several options that begin alike, the last one counts. */
static const char *last_option(const char *producer, const char *beginning)
{
	const char *last = NULL;

	for (const char *at = producer; (at = strstr(at, beginning)); at++)
		last = at;
	return last;
}

static bool is_optimised(const char *producer)
{
	const char *level = last_option(producer, " -O");

	return level && !str_starts_with(level, " -O0");
}

static bool is_untracked(const char *producer)
{
	return is_optimised(producer) && (strstr(producer, " -fno-var-tracking ") ||
					  str_ends_with(producer, " -fno-var-tracking"));
}

static enum language language_of(uint64_t code)
{
	switch (code) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Mips_Assembler:
		return LANGUAGE_ASSEMBLY;
	default:
		return LANGUAGE_OTHER;
	}
}

static void read_description(struct unit *unit, struct die root)
{
	const char *producer = die_string(root, DW_AT_producer);

	unit->name = die_string(root, DW_AT_name);
	unit->common.is_gcc = producer && str_starts_with(producer, "GNU ");
	if (unit->common.is_gcc) {
		/* "GNU C11 12.2.0 OPTION..." */
		const char *version = strchrnul(producer + strlen("GNU "), ' ');

		unit->common.gcc_version = (uint8_t)MIN(strtoul(version, NULL, 10), UINT8_MAX);
		unit->common.tracks_assignments = !strstr(producer, " -fno-var-tracking");
		unit->common.is_untracked = is_untracked(producer);
		unit->common.is_unoptimised = strstr(producer, " -") && !is_optimised(producer);
	}
	unit->common.throws_on_faults = producer && strstr(producer, " -fnon-call-exceptions");
	unit->common.passes_in_registers = producer && strstr(producer, " regabi");
	unit->common.language = language_of(die_number(root, DW_AT_language, 0));
}

static void *make_ready(void *context)
{
	struct unit *unit = context;
	struct attribute attribute;

	abbrevs_read(unit);
	struct die root = unit_root(unit);

	unit->str_offsets_base = die_number(root, DW_AT_str_offsets_base, 0);
	unit->addr_base =
		die_number(root, DW_AT_addr_base, die_number(root, DW_AT_GNU_addr_base, 0));
	unit->ranges_base = die_number(root, DW_AT_rnglists_base, 0);
	unit->loclists_base = die_number(root, DW_AT_loclists_base, 0);
	unit->has_lines = die_attribute(root, DW_AT_stmt_list, &attribute);
	unit->line_offset = unit->has_lines ? attribute.number : 0;
	unit->compile_dir = die_string(root, DW_AT_comp_dir);
	die_address(root, DW_AT_low_pc, &unit->base_address);
	if (unit->file->is_split)
		use_split_bases(unit);
	else if (!unit_is_of_type(unit))
		skeleton_join(unit);
	read_description(unit, unit_root(unit));
	return unit;
}

const struct unit *unit_ready(struct unit *unit)
{
	return lazy_get(&unit->readiness, make_ready, unit);
}

const struct unit *unit_numbered(const struct dwarf *dwarf, uint32_t number)
{
	size_t first_shared = dwarf->main.units.count;
	size_t first_type = first_shared + dwarf->shared.units.count;

	if (number < first_shared)
		return unit_ready(&dwarf->main.units.items[number]);
	if (number < first_type)
		return unit_ready(&dwarf->shared.units.items[number - first_shared]);
	return unit_ready(&dwarf->types.items[number - first_type]);
}

const struct unit *unit_of_type(const struct unit *from, uint64_t signature)
{
	struct unit *unit = from->near_types ? type_unit_signed(from->near_types, signature) : NULL;

	if (!unit)
		unit = type_unit_signed(&from->dwarf->types, signature);
	return unit ? unit_ready(unit) : NULL;
}

const struct unit *unit_holding(const struct dwarf_file *file, uint64_t offset)
{
	if (offset >= file->info.size)
		return NULL;
	const uint8_t *at = file->info.data + offset;
	size_t index = partition_point(file->units.items, file->units.count, unit,
				       unit->extent.data + unit->extent.size <= at);

	return index < file->units.count ? unit_ready(&file->units.items[index]) : NULL;
}
