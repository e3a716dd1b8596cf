#include "resolver/debuginfo/globals.h"

#include "resolver/base/hash.h"
#include "resolver/base/text.h"

struct definition_entry {
	const struct unit *unit;
	uint32_t offset;
	uint32_t shape; /* equal for definitions that agree */
	bool is_external;
	bool has_rival;
};

/* Only the best definition of each name is kept: a header's are repeated in every unit. */
struct table {
	struct names names;
	VEC(struct definition_entry) entries;
};

struct globals {
	struct table tables[GLOBAL_KINDS];
};

struct build {
	const struct dwarf *dwarf;
	struct globals partial[MAX_WORKERS];
};

/* Where a linker drops a function's code, it leaves 0 or -1 for the address. */
static bool is_codeless(struct die function)
{
	uint64_t address = 0;

	if (die_has(function, DW_AT_declaration) || die_has(function, DW_AT_inline) ||
	    die_has(function, DW_AT_ranges))
		return false;
	die_address(function, DW_AT_low_pc, &address);
	return !address || !low_bits(~address, 8 * (uint64_t)function.unit->address_size);
}

static bool is_global(struct die die, enum global_kind *kind)
{
	switch (die_tag(die)) {
	case DW_TAG_variable:
		*kind = die_has(die, DW_AT_declaration) ? GLOBAL_EXTERN : GLOBAL_VARIABLE;
		return true;
	case DW_TAG_subprogram:
		*kind = GLOBAL_CODELESS;
		return is_codeless(die);
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		*kind = GLOBAL_RECORD;
		break;
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		*kind = GLOBAL_TYPEDEF;
		break;
	default:
		return false;
	}
	return !die_has(die, DW_AT_declaration);
}

static void add_entry(struct table *table, const char *name, struct definition_entry entry)
{
	uint32_t number = names_add(&table->names, name);

	if (number == table->entries.count) {
		vec_push(NULL, &table->entries, entry);
		return;
	}
	struct definition_entry *held = &table->entries.items[number];

	if (held->is_external != entry.is_external) {
		if (entry.is_external)
			*held = entry;
		return;
	}
	bool has_rival = held->has_rival || entry.has_rival || held->shape != entry.shape;

	/* The first unit's, whichever thread met it. */
	if (entry.unit->extent.data < held->unit->extent.data)
		*held = entry;
	held->has_rival = has_rival;
}

static uint32_t shape_of(struct die die, enum global_kind kind, bool is_external)
{
	/* Each static variable is its own; the linker has picked one of the external ones. */
	if (kind == GLOBAL_VARIABLE || kind == GLOBAL_EXTERN)
		return is_external ? 0 : (uint32_t)hash_number(die.offset, (uintptr_t)die.unit);
	return (uint32_t)(die_number(die, DW_AT_byte_size, 0) << 16 ^
			  die_number(die, DW_AT_decl_line, 0));
}

static void index_job(void *context, size_t job, size_t worker)
{
	struct build *build = context;
	const struct dwarf *dwarf = build->dwarf;
	size_t own = dwarf->main.units.count;
	const struct unit *unit = unit_ready(job < own ? &dwarf->main.units.items[job]
						       : &dwarf->shared.units.items[job - own]);
	enum global_kind kind;

	die_each_child(die, unit_root(unit)) {
		const char *name = is_global(die, &kind) ? die_name(die) : NULL;

		if (!name)
			continue;
		bool is_external =
			kind == GLOBAL_EXTERN ||
			(kind == GLOBAL_VARIABLE && die_inherited_number(die, DW_AT_external, 0));

		add_entry(&build->partial[worker].tables[kind], name,
			  (struct definition_entry){unit, die.offset,
						    shape_of(die, kind, is_external), is_external,
						    false});
	}
}

static void release_tables(struct globals *globals)
{
	for (size_t kind = 0; kind < GLOBAL_KINDS; kind++) {
		names_release(&globals->tables[kind].names);
		free(globals->tables[kind].entries.items);
	}
}

struct globals *globals_build(const struct dwarf *dwarf)
{
	struct globals *globals = xcalloc(1, sizeof(*globals));
	struct build build = {.dwarf = dwarf};

	run_parallel(dwarf->main.units.count + dwarf->shared.units.count, index_job, &build);
	for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
		for (size_t kind = 0; kind < GLOBAL_KINDS; kind++) {
			const struct table *part = &build.partial[worker].tables[kind];

			for (size_t i = 0; i < part->entries.count; i++)
				add_entry(&globals->tables[kind], part->names.strings.items[i],
					  part->entries.items[i]);
		}
		release_tables(&build.partial[worker]);
	}
	return globals;
}

void globals_destroy(struct globals *globals)
{
	if (globals)
		release_tables(globals);
	free(globals);
}

static struct die own_definition(const struct unit *unit, enum global_kind wanted, const char *name)
{
	enum global_kind kind;

	die_each_child(die, unit_root(unit)) {
		const char *own = is_global(die, &kind) && kind == wanted ? die_name(die) : NULL;

		if (own && equal(own, name))
			return die;
	}
	return (struct die){0};
}

struct die global_named(const struct globals *globals, enum global_kind kind, const char *name,
			const struct unit *from, bool *is_ambiguous)
{
	const struct table *table = &globals->tables[kind];
	uint32_t number = names_find(&table->names, name);

	*is_ambiguous = false;
	if (number == NO_INDEX)
		return (struct die){0};
	const struct definition_entry *entry = &table->entries.items[number];

	if (from && (entry->has_rival || (entry->is_external && entry->unit != from))) {
		struct die own = own_definition(from, kind, name);

		if (own.abbrev)
			return own;
	}
	*is_ambiguous = entry->has_rival;
	return entry->has_rival ? (struct die){0} : die_at(entry->unit, entry->offset);
}

void globals_suggest(const struct globals *globals, enum global_kind kind, struct nearest *nearest)
{
	const struct table *table = &globals->tables[kind];
	size_t count = table->names.strings.count;
	AUTO_FREE const char **sorted = xcalloc(count, sizeof(*sorted));

	/* The table's order depends on the threads, and the answer must not. */
	if (count)
		memcpy(sorted, table->names.strings.items, count * sizeof(*sorted));
	sort_items(sorted, count, sizeof(*sorted), compare_strings);
	for (size_t i = 0; i < count; i++)
		nearest_consider(nearest, sorted[i]);
}
