#include "resolver/debuginfo/globals.h"

#include "resolver/base/hash.h"
#include "resolver/base/pool.h"
#include "resolver/base/text.h"

struct definition_entry {
	struct debug_ref ref;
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
	struct debug_store *store;
	struct globals partial[MAX_WORKERS];
};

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
	if (entry.ref.unit->number < held->ref.unit->number)
		*held = entry;
	held->has_rival = has_rival;
}

static bool add_global(void *context, const struct global *global)
{
	struct globals *globals = context;
	struct definition_entry entry = {global->ref, global->shape, global->is_external, false};

	/* Each static variable is its own; the linker has picked one of the external ones. */
	if (global->kind == GLOBAL_VARIABLE && !global->is_external)
		entry.shape = (uint32_t)hash_number(global->ref.offset, global->ref.unit->number);
	if (global->name)
		add_entry(&globals->tables[global->kind], global->name, entry);
	return true;
}

static void index_share(void *context, size_t share, size_t worker)
{
	struct build *build = context;
	const struct debug_reader *reader = build->store->reader;

	reader->globals(reader->unit(build->store, (uint32_t)share), add_global,
			&build->partial[worker]);
}

static void release_tables(struct globals *globals)
{
	for (size_t kind = 0; kind < GLOBAL_KINDS; kind++) {
		names_release(&globals->tables[kind].names);
		free(globals->tables[kind].entries.items);
	}
}

struct globals *globals_build(struct debug_store *store)
{
	struct globals *globals = xcalloc(1, sizeof(*globals));
	struct build build = {.store = store};

	pool_run(store->unit_count, index_share, &build);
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

static bool seek_global(void *context, const struct global *global)
{
	struct global *wanted = context;

	if (global->kind == wanted->kind && str_equal(global->name, wanted->name))
		wanted->ref = global->ref;
	return !wanted->ref.unit;
}

struct debug_ref global_named(const struct globals *globals, enum global_kind kind,
			      const char *name, const struct debug_unit *from, bool *is_ambiguous)
{
	const struct table *table = &globals->tables[kind];
	uint32_t number = names_find(&table->names, name);

	*is_ambiguous = false;
	if (number == NO_INDEX)
		return (struct debug_ref){0};
	const struct definition_entry *entry = &table->entries.items[number];

	if (from && (entry->has_rival || (entry->is_external && entry->ref.unit != from))) {
		struct global own = {.kind = kind, .name = name};

		from->reader->globals(from, seek_global, &own);
		if (own.ref.unit)
			return own.ref;
	}
	*is_ambiguous = entry->has_rival;
	return entry->has_rival ? (struct debug_ref){0} : entry->ref;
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
