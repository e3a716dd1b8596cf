#include "resolver/debuginfo/btf/btf_reader.h"

#include "resolver/debuginfo/btf/btf_loading.h"
#include "resolver/debuginfo/btf/btf_types.h"

static struct debug_store *open_store(const struct image *image, const struct image *kernel)
{
	struct btf_store *btf = xcalloc(1, sizeof(*btf));

	btf->store = (struct debug_store){.reader = &btf_reader, .has_only_types = true};
	btf->unit = (struct debug_unit){&btf_reader, image, .language = LANGUAGE_C};
	btf->store.unit_count = btf_load(btf, kernel);
	return &btf->store;
}

static void close_store(struct debug_store *store)
{
	struct btf_store *btf = (struct btf_store *)store;

	btf_table_release(&btf->table);
	btf_table_release(&btf->base);
	free(btf->routines.items);
	free(store->warning);
	free(btf);
}

static const struct debug_unit *get_unit(struct debug_store *store, uint32_t number)
{
	(void)number;
	return &((struct btf_store *)store)->unit;
}

/* Of a routine or a parameter; else NULL. */
static const struct btf_routine *routine_of(struct debug_ref ref)
{
	if (!(ref.offset & ROUTINE_BIT))
		return NULL;
	return &btf_store_of(ref.unit)->routines.items[ref.offset & ~ROUTINE_BIT];
}

/* The record of a routine's function, or else the ref's own. */
static struct btf_record named_record(struct debug_ref ref)
{
	if (routine_of(ref))
		ref.offset = routine_of(ref)->function;
	return btf_record_of(ref);
}

static struct debug_ref get_prototype(struct debug_ref routine)
{
	return btf_type_ref(routine.unit, named_record(routine).target);
}

static struct type_part parameter_of(struct debug_ref parameter)
{
	const struct btf_table *table = &btf_store_of(parameter.unit)->table;
	struct btf_record prototype = btf_record(table, named_record(parameter).target);

	cursor_take(&prototype.rest, 2 * sizeof(uint32_t) * (parameter.part - 1));
	const char *name = btf_string(table, btf_word(&prototype));

	return (struct type_part){name, .type = btf_type_ref(parameter.unit, btf_word(&prototype))};
}

static const char *get_name(struct debug_ref ref)
{
	return ref.part ? parameter_of(ref).name : named_record(ref).name;
}

static bool scan(const struct debug_unit *unit, found_vec *finds)
{
	const struct btf_store *btf = btf_store_of(unit);

	for (uint32_t i = 0; i < btf->routines.count; i++) {
		const char *name = get_name((struct debug_ref){unit, ROUTINE_BIT | i, 0});

		if (name)
			vec_push(NULL, finds,
				 {name, btf->routines.items[i].symbol->address, name_hash(name),
				  ROUTINE_BIT | i, NO_INDEX, NO_INDEX});
	}
	return true;
}

static struct debug_ref get_origin(struct debug_ref ref)
{
	return ref;
}

/* BTF has no address for a variable that could be trusted, so it takes its symbol's. */
static const struct symbol *variable_symbol(struct debug_ref variable)
{
	const char *name = get_name(variable);
	const struct symbol *symbol =
		name ? symbol_named(&variable.unit->image->symbols, name) : NULL;

	return symbol && symbol->is_unique && symbol->type != STT_FUNC ? symbol : NULL;
}

static bool has_trait(struct debug_ref ref, enum trait trait)
{
	const struct btf_routine *routine = routine_of(ref);
	const struct symbol *symbol;

	switch (trait) {
	case TRAIT_HAS_SIGNATURE:
		return routine && !routine->is_other;
	case TRAIT_OWN_CONVENTION:
		return routine && routine->doubt && !routine->is_other;
	case TRAIT_EXTERNAL:
		symbol = routine ? routine->symbol : variable_symbol(ref);
		return !symbol || symbol->binding != STB_LOCAL;
	default:
		return false;
	}
}

static void add_extent(range_vec *ranges, const struct symbols *symbols,
		       const struct symbol *symbol, struct arena *arena)
{
	vec_push(arena, ranges,
		 {symbol->address, symbol->size ? symbol->address + symbol->size
						: symbol_extent_end(symbols, symbol)});
}

static range_vec get_ranges(struct debug_ref ref, struct arena *arena)
{
	const struct symbols *symbols = &ref.unit->image->symbols;
	const struct btf_routine *routine = routine_of(ref);
	range_vec ranges = {0};

	if (!routine)
		return ranges;
	const struct symbol *cold =
		symbol_named(symbols, arena_printf(arena, "%s.cold", routine->symbol->name));

	add_extent(&ranges, symbols, routine->symbol, arena);
	if (cold && cold->is_code && cold->is_unique && routine->symbol->is_unique)
		add_extent(&ranges, symbols, cold, arena);
	return ranges;
}

static void read_scope(struct scope *scope, struct arena *arena)
{
	type_part_vec parameters = btf_type_parts(get_prototype(scope->ref), arena);

	for (uint32_t i = 0; i < parameters.count; i++) {
		struct debug_ref ref = {scope->ref.unit, scope->ref.offset, i + 1};

		vec_push(arena, &scope->variables,
			 {parameters.items[i].name, ref, ref, .is_parameter = true});
	}
}

static struct location get_location(struct debug_ref variable)
{
	static const uint8_t any_expression;
	const struct btf_routine *routine = routine_of(variable);

	if (routine)
		return (struct location){LOCATION_PASSED, true, variable, .doubt = routine->doubt,
					 .number = variable.part - 1};
	return (struct location){LOCATION_FIXED, false, variable, .bytes = {&any_expression, 1}};
}

static operation_vec get_operations(const struct location *location, const struct stay *stay,
				    struct arena *arena)
{
	const struct symbol *symbol = variable_symbol(location->owner);
	operation_vec operations = {0};

	(void)stay;
	if (symbol)
		vec_push(arena, &operations, {OP_STATIC, .number = symbol->address});
	else
		vec_push(arena, &operations,
			 {OP_LOST, .reason = "BTF gives only its type, and the image has no one "
					     "symbol of that name"});
	return operations;
}

static struct debug_ref get_type(struct debug_ref typed)
{
	if (typed.part)
		return parameter_of(typed).type;
	if (routine_of(typed))
		return debug_type_link(get_prototype(typed)).target;
	return btf_type_ref(typed.unit, btf_record_of(typed).target);
}

/* What follows is all that BTF has nothing to say of. */

static void get_rows(const struct debug_unit *unit, struct range range, row_vec *rows,
		     struct arena *arena)
{
	(void)unit, (void)range, (void)rows, (void)arena;
}

static const struct source_file *get_file(struct debug_ref ref)
{
	(void)ref;
	return NULL;
}

static struct source_position get_position(struct debug_ref ref)
{
	(void)ref;
	return (struct source_position){0};
}

static bool get_entry(struct debug_ref function, struct moment *entry)
{
	(void)function, (void)entry;
	return false;
}

static call_site_vec get_calls(struct debug_ref function, struct arena *arena)
{
	(void)function, (void)arena;
	return (call_site_vec){0};
}

static struct location get_frame_base(struct debug_ref function)
{
	return (struct location){.owner = function};
}

/* The rest is asked only about assembly, source files and lists, of which it has none. */
const struct debug_reader btf_reader = {
	.open = open_store,
	.close = close_store,
	.unit = get_unit,
	.scan = scan,
	.globals = btf_globals,
	.rows = get_rows,
	.name = get_name,
	.origin = get_origin,
	.has_trait = has_trait,
	.declared_in = get_file,
	.declared_at = get_position,
	.called_at = get_position,
	.ranges = get_ranges,
	.entry = get_entry,
	.scope = read_scope,
	.calls = get_calls,
	.location = get_location,
	.frame_base = get_frame_base,
	.operations = get_operations,
	.prototype = get_prototype,
	.type_of = get_type,
	.type_link = btf_type_link,
	.type_parts = btf_type_parts,
	.enumerators = btf_enumerators,
};
