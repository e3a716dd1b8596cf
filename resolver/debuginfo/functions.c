#include "resolver/debuginfo/functions.h"

#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/image/mangling.h"

enum {
	LEAST_UNITS_PER_ROUND = 64,
	FINDS_AHEAD = 16,
};

/*
 * Units are scanned on all cores, but must be added in their order. So the work goes in rounds, and
 * one share of each adds what the round before has scanned.
 */
struct build {
	struct functions *functions;
	struct side_jobs side_jobs;
	found_vec *finds;      /* for each unit */
	size_t added, scanned; /* units before this round */
	atomic_size_t damaged_units;
};

static const struct debug_unit *unit_of(const struct functions *functions, size_t number)
{
	return functions->store->reader->unit(functions->store, (uint32_t)number);
}

static uint32_t symbol_index(const struct symbols *symbols, const struct symbol *symbol)
{
	return (uint32_t)(symbol - symbols->all.items);
}

/* The length of a symbol's name without what the compiler added, such as ".isra.0". */
static size_t source_name_length(const struct symbol *symbol)
{
	const char *name = symbol->name;

	if (symbol->is_go)
		return strlen(name) - (str_ends_with(name + 1, ".abi0") ? strlen(".abi0") : 0);
	size_t length = name_length_without_suffix(name);

	/* That one chooses among a function's clones, and is none of them. */
	return name[length] && symbol_has_suffix(symbol, "resolver") ? strlen(name) : length;
}

static bool is_symbol_of(const struct symbol *symbol, const char *name)
{
	return str_starts_with(symbol->name, name) && source_name_length(symbol) == strlen(name);
}

/*
 * The symbol of the function that is entered at an address. Code has none if the linker
 * discarded it, or if it is a weak function that was overridden.
 */
static const struct symbol *entry_symbol(const struct symbols *symbols, uint64_t entry,
					 const char *name)
{
	const struct symbol *best = symbol_at(symbols, entry);

	if (!best || !symbol_is_routine(best) ||
	    (best->size && entry - best->address >= best->size))
		return NULL;
	if (is_symbol_of(best, name))
		return best;
	for (size_t i = symbols_code_from(symbols, best->address);
	     i < symbols->code.count && code_symbol(symbols, i)->address == best->address; i++) {
		if (is_symbol_of(code_symbol(symbols, i), name))
			return code_symbol(symbols, i);
	}
	return best;
}

static void bind_routine(const struct symbols *symbols, const struct debug_unit *unit,
			 struct found *found)
{
	const struct symbol *symbol = entry_symbol(symbols, found->entry, found->name);

	/* The ranges of a function that was split may list its cold part first. */
	if (symbol && symbol_has_suffix(symbol, "cold")) {
		AUTO_ARENA struct arena arena = {0};
		range_vec ranges = debug_ranges((struct debug_ref){unit, found->offset, 0}, &arena);

		vec_each(range, &ranges) {
			const struct symbol *hot = entry_symbol(symbols, range->start, found->name);

			if (hot && !symbol_has_suffix(hot, "cold"))
				symbol = hot;
		}
	}
	if (symbol)
		found->symbol = symbol_index(symbols, symbol);
}

static void add_finds(struct functions *functions, uint32_t unit, found_vec *finds)
{
	uint32_t shift = 0; /* from an index among the finds to one among the copies */
	bool is_alive = false;

	for (uint32_t i = 0; i < finds->count; i++) {
		struct found *found = &finds->items[i];
		bool is_routine = found->parent == NO_INDEX;

		if (i + FINDS_AHEAD < finds->count)
			names_expect(&functions->names, found[FINDS_AHEAD].hash);
		if (is_routine) {
			bind_routine(&functions->image->symbols, unit_of(functions, unit), found);
			is_alive = found->symbol != NO_INDEX;
			shift = (uint32_t)functions->copies.count - i;
		}
		if (!is_alive)
			continue;
		uint32_t function = names_add_hashed(&functions->names, found->name, found->hash);

		if (is_routine)
			functions->function_of_symbol[found->symbol] = function;
		vec_push(NULL, &functions->copies,
			 {unit, found->offset, is_routine ? NO_INDEX : found->parent + shift,
			  function, found->symbol});
	}
}

static const char *source_name(struct functions *functions, const struct symbol *symbol)
{
	size_t length = source_name_length(symbol);

	return symbol->name[length] ? arena_strndup(&functions->arena, symbol->name, length)
				    : symbol->name;
}

/* The function that the symbols from `first` to `end` in the code, all at one address, name. */
static uint32_t function_of_aliases(struct functions *functions, size_t first, size_t end)
{
	const struct symbols *symbols = &functions->image->symbols;
	const struct symbol *chosen = code_symbol(symbols, first);

	for (size_t i = first; i < end; i++) {
		if (functions->function_of_symbol[symbols->code.items[i]] != NO_INDEX)
			return functions->function_of_symbol[symbols->code.items[i]];
	}
	if (symbol_has_suffix(chosen, "cold"))
		return NO_INDEX;
	/* A name that is a function already cannot be a link to another. */
	for (size_t i = end; i-- > first;) {
		const struct symbol *alias = code_symbol(symbols, i);

		if (symbol_is_routine(alias) &&
		    names_find(&functions->names, alias->name) != NO_INDEX)
			chosen = alias;
	}
	uint32_t function = names_add(&functions->names, source_name(functions, chosen));

	vec_push(NULL, &functions->copies,
		 {NO_INDEX, 0, NO_INDEX, function, symbol_index(symbols, chosen)});
	return function;
}

/* Adds the routines that have no debug info, and ties aliases and cold parts to their functions. */
static void add_symbols(struct functions *functions)
{
	const struct symbols *symbols = &functions->image->symbols;

	for (size_t first = 0, end = 0; first < symbols->code.count; first = end) {
		const struct symbol *best = code_symbol(symbols, first);

		while (end < symbols->code.count &&
		       code_symbol(symbols, end)->address == best->address)
			end++;
		if (!symbol_is_routine(best))
			continue;
		uint32_t function = function_of_aliases(functions, first, end);

		if (function == NO_INDEX)
			function = names_find(&functions->names, source_name(functions, best));
		for (size_t i = first; i < end; i++) {
			uint32_t *own = &functions->function_of_symbol[symbols->code.items[i]];

			if (*own == NO_INDEX && symbol_is_routine(code_symbol(symbols, i)))
				*own = function;
		}
	}
}

static void group_by_function(struct functions *functions)
{
	size_t count = functions->names.strings.count;
	uint32_t *starts = xcalloc(count + 2, sizeof(*starts));

	/* Counted two ahead, so that filling the groups leaves each start in its place. */
	vec_each(copy, &functions->copies)
		starts[copy->function + 2]++;
	for (size_t i = 2; i < count + 2; i++)
		starts[i] += starts[i - 1];
	functions->by_function = xcalloc(functions->copies.count, sizeof(uint32_t));
	for (uint32_t i = 0; i < functions->copies.count; i++)
		functions->by_function[starts[indexed_copy_at(functions, i)->function + 1]++] = i;
	functions->group_starts = starts;
}

static void prepare_for_adding(struct build *build)
{
	struct functions *functions = build->functions;
	const struct symbols *symbols = &functions->image->symbols;

	build->side_jobs.first(build->side_jobs.context);
	functions->function_of_symbol = xcalloc(symbols->all.count, sizeof(uint32_t));
	memset(functions->function_of_symbol, 0xff, symbols->all.count * sizeof(uint32_t));
	names_reserve(&functions->names, 2 * symbols->code.count);
}

static void add_scanned(struct build *build)
{
	for (; build->added < build->scanned; build->added++) {
		add_finds(build->functions, (uint32_t)build->added, &build->finds[build->added]);
		free(build->finds[build->added].items);
	}
}

static void scan_share(void *context, size_t share, size_t worker)
{
	struct build *build = context;
	size_t unit = build->scanned + share - 1;

	(void)worker;
	if (!share)
		(build->functions->function_of_symbol ? add_scanned : prepare_for_adding)(build);
	else if (!build->functions->store->reader->scan(unit_of(build->functions, unit),
							&build->finds[unit]))
		build->damaged_units++;
}

static void finish_share(void *context, size_t share, size_t worker)
{
	struct build *build = context;

	(void)worker;
	if (share) {
		build->side_jobs.second(build->side_jobs.context);
		return;
	}
	add_scanned(build);
	add_symbols(build->functions);
	group_by_function(build->functions);
}

void functions_build(struct functions *functions, const struct image *image,
		     struct debug_store *store, struct side_jobs side_jobs)
{
	AUTO_FREE found_vec *finds = xcalloc(store->unit_count, sizeof(*finds));
	struct build build = {functions, side_jobs, finds, 0, 0, 0};

	*functions = (struct functions){.image = image, .store = store};
	do {
		size_t left = store->unit_count - build.scanned;
		size_t count = MIN(left, MAX(left / 2, LEAST_UNITS_PER_ROUND));

		pool_run(1 + count, scan_share, &build);
		build.scanned += count;
	} while (build.scanned < store->unit_count);
	pool_run(2, finish_share, &build);
	functions->damaged_units = build.damaged_units;
}

struct copy_id_list function_copy_ids(const struct functions *functions, uint32_t function)
{
	const uint32_t *start = &functions->group_starts[function];

	return (struct copy_id_list){functions->by_function + start[0], start[1] - start[0]};
}

uint32_t indexed_copy_routine(const struct functions *functions, uint32_t copy_id)
{
	while (indexed_copy_at(functions, copy_id)->parent != NO_INDEX)
		copy_id = indexed_copy_at(functions, copy_id)->parent;
	return copy_id;
}

uint32_t routine_end(const struct functions *functions, uint32_t routine)
{
	uint32_t end = routine + 1;

	while (end < functions->copies.count && indexed_copy_at(functions, end)->parent != NO_INDEX)
		end++;
	return end;
}

const struct symbol *routine_symbol(const struct functions *functions, uint32_t routine)
{
	return &functions->image->symbols.all.items[indexed_copy_at(functions, routine)->symbol];
}

struct debug_ref indexed_copy_ref(const struct functions *functions, uint32_t copy_id)
{
	const struct indexed_copy *copy = indexed_copy_at(functions, copy_id);

	if (copy->unit == NO_INDEX)
		return (struct debug_ref){0};
	return (struct debug_ref){unit_of(functions, copy->unit), copy->offset, 0};
}

range_vec indexed_copy_ranges(const struct functions *functions, uint32_t copy_id,
			      struct arena *arena)
{
	if (indexed_copy_at(functions, copy_id)->unit != NO_INDEX)
		return debug_ranges(indexed_copy_ref(functions, copy_id), arena);

	const struct symbol *symbol = routine_symbol(functions, copy_id);
	uint64_t end = symbol->size ? symbol->address + symbol->size
				    : symbol_extent_end(&functions->image->symbols, symbol);
	range_vec ranges = {0};

	vec_push(arena, &ranges, {symbol->address, end});
	/* A program's cold part may catch an exception, and return. */
	const struct symbol *cold =
		functions->image->kind == IMAGE_PROGRAM && symbol->is_unique && !symbol->is_go
			? symbol_named(&functions->image->symbols,
				       arena_printf(arena, "%s.cold", symbol->name))
			: NULL;

	if (cold && symbol_is_routine(cold))
		vec_push(arena, &ranges, {cold->address, cold->address + cold->size});
	return ranges;
}

void functions_release(struct functions *functions)
{
	free(lazy_peek(&functions->routine_ranges));
	free(lazy_peek(&functions->assembly_ranges));
	names_release(&functions->names);
	free(functions->copies.items);
	free(functions->by_function);
	free(functions->group_starts);
	free(functions->function_of_symbol);
	arena_release(&functions->arena);
}
