#include "resolver/debuginfo/dwarf/dwarf_reader.h"

#include <stdlib.h>

#include "resolver/debuginfo/dwarf/cfi.h"
#include "resolver/debuginfo/dwarf/file_names.h"
#include "resolver/debuginfo/dwarf/line_table.h"
#include "resolver/debuginfo/dwarf/lists.h"
#include "resolver/debuginfo/dwarf/locations.h"
#include "resolver/debuginfo/dwarf/qualifying.h"
#include "resolver/debuginfo/dwarf/references.h"
#include "resolver/debuginfo/dwarf/scan.h"
#include "resolver/debuginfo/dwarf/scopes.h"
#include "resolver/debuginfo/dwarf/type_links.h"
#include "resolver/debuginfo/dwarf/units.h"

static struct dwarf *dwarf_from(struct debug_store *store)
{
	return (struct dwarf *)store;
}

static struct debug_store *open_store(const struct image *image, const struct image *kernel)
{
	struct dwarf *dwarf = xcalloc(1, sizeof(*dwarf));

	(void)kernel;
	dwarf->store.reader = &dwarf_reader;
	dwarf->image = image;
	dwarf->cfi = cfi_create(image);
	units_list(dwarf);
	return &dwarf->store;
}

static void close_store(struct debug_store *store)
{
	struct dwarf *dwarf = dwarf_from(store);

	units_release(dwarf);
	source_files_destroy(lazy_peek(&dwarf->source_files));
	cfi_destroy(dwarf->cfi);
	free(dwarf);
}

static const struct debug_unit *get_unit(struct debug_store *store, uint32_t number)
{
	return &unit_numbered(dwarf_from(store), number)->common;
}

static bool get_frame(struct debug_store *store, uint64_t address, struct frame *frame)
{
	return cfi_frame_at(dwarf_from(store)->cfi, address, frame);
}

static range_vec get_unit_ranges(const struct debug_unit *unit, struct arena *arena)
{
	return die_ranges(unit_root(unit_from(unit)), arena);
}

static const char *get_name(struct debug_ref ref)
{
	return die_name(die_of(ref));
}

static struct debug_ref get_origin(struct debug_ref ref)
{
	return die_ref(die_origin(die_of(ref)));
}

static bool has_parameters_in_frame(struct die function)
{
	struct attribute location;
	size_t in_frame = 0;

	die_each_child(child, function) {
		if (die_tag(child) != DW_TAG_formal_parameter)
			continue;
		if (!die_attribute(child, DW_AT_location, &location) || !location.block.size)
			return false;
		uint8_t first = location.block.data[0];

		if (first != DW_OP_fbreg && (first < DW_OP_breg0 || first > DW_OP_breg31))
			return false;
		in_frame++;
	}
	return in_frame;
}

static bool has_trait(struct debug_ref ref, enum trait trait)
{
	struct die die = die_of(ref);
	struct attribute attribute;

	switch (trait) {
	case TRAIT_NEVER_RETURNS:
		return die_inherited_number(die, DW_AT_noreturn, false);
	case TRAIT_HAS_SIGNATURE:
		return die.abbrev && (die_origin(die).unit->common.language != LANGUAGE_C ||
				      die_inherited(die, DW_AT_prototyped, &attribute) ||
				      die_inherited(die, DW_AT_type, &attribute));
	case TRAIT_OWN_CONVENTION:
		return die_inherited_number(die, DW_AT_calling_convention, 0) == DW_CC_nocall;
	case TRAIT_PARAMETERS_IN_FRAME:
		/* Those of Go are there from the start. */
		return ref.unit->language != LANGUAGE_GO && has_parameters_in_frame(die);
	case TRAIT_EXTERNAL:
		return die_inherited_number(die, DW_AT_external, false);
	case TRAIT_WRAPPER:
		return die_has(die, DW_AT_trampoline);
	case TRAIT_OTHER_SYMBOL:
		return die_has(die, DW_AT_linkage_name);
	}
	return false;
}

static const struct source_file *get_declared_in(struct debug_ref ref)
{
	return die_file(die_of(ref), DW_AT_decl_file);
}

static struct source_position get_declared_at(struct debug_ref ref)
{
	struct die die = die_of(ref);

	return (struct source_position){die_file(die, DW_AT_decl_file),
					(uint32_t)die_inherited_number(die, DW_AT_decl_line, 0),
					(uint32_t)die_inherited_number(die, DW_AT_decl_column, 0)};
}

static struct source_position get_called_at(struct debug_ref ref)
{
	struct die die = die_of(ref);

	if (die_tag(die) != DW_TAG_inlined_subroutine)
		return (struct source_position){0};
	return (struct source_position){die_file(die, DW_AT_call_file),
					(uint32_t)die_number(die, DW_AT_call_line, 0),
					(uint32_t)die_number(die, DW_AT_call_column, 0)};
}

static range_vec get_ranges(struct debug_ref ref, struct arena *arena)
{
	return die_ranges(die_of(ref), arena);
}

static bool get_entry(struct debug_ref ref, struct moment *entry)
{
	return die_entry(die_of(ref), entry);
}

const struct debug_reader dwarf_reader = {
	.open = open_store,
	.close = close_store,
	.unit = get_unit,
	.frame_at = get_frame,
	.scan = dwarf_scan,
	.globals = dwarf_globals,
	.unit_ranges = get_unit_ranges,
	.rows = dwarf_rows,
	.checksum = dwarf_checksum,
	.name = get_name,
	.linkage_name = dwarf_linkage_name,
	.qualified_name = dwarf_qualified_name,
	.origin = get_origin,
	.has_trait = has_trait,
	.declared_in = get_declared_in,
	.declared_at = get_declared_at,
	.called_at = get_called_at,
	.ranges = get_ranges,
	.entry = get_entry,
	.scope = dwarf_scope,
	.calls = dwarf_calls,
	.location = dwarf_location,
	.frame_base = dwarf_frame_base,
	.stays = dwarf_stays,
	.stay_at = dwarf_stay_at,
	.operations = dwarf_operations,
	.type_of = dwarf_type_of,
	.type_link = dwarf_type_link,
	.type_parts = dwarf_type_parts,
	.enumerators = dwarf_enumerators,
};
