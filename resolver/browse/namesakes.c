#include "resolver/browse/namesakes.h"

#include <fnmatch.h>

#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/browse/qualified_names.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/image/mangling.h"

enum {
	NAMES_TO_SPELL = 12
};

/* A copy, with what all copies of the same function have in common. */
struct namesake {
	uint32_t copy_id;
	struct debug_ref origin;
	const char *mangled; /* or NULL */
};

typedef VEC(struct namesake) namesake_vec;

static int compare_origins(const void *left, const void *right)
{
	const struct namesake *a = left;
	const struct namesake *b = right;

	return COMPARE(a->origin.unit ? a->origin.unit->number : NO_INDEX,
		       b->origin.unit ? b->origin.unit->number : NO_INDEX)
		       ?: COMPARE(a->origin.offset, b->origin.offset)
			  ?: COMPARE(!a->mangled, !b->mangled) ?: COMPARE(a->copy_id, b->copy_id);
}

static const char *own_mangled_name(const struct functions *functions, uint32_t copy_id,
				    struct arena *arena)
{
	const char *name = debug_linkage_name(indexed_copy_ref(functions, copy_id));

	if (!name && indexed_copy_at(functions, copy_id)->parent == NO_INDEX)
		name = routine_symbol(functions, copy_id)->name;
	if (!name || !name_is_mangled(name))
		return NULL;
	size_t length = name_length_without_suffix(name);

	return name[length] ? arena_strndup(arena, name, length) : name;
}

/* GCC names no symbol for what is static, so an inlined copy goes by that of its routine. */
static namesake_vec namesakes_of(const struct functions *functions, struct copy_id_list copies,
				 struct arena *arena)
{
	namesake_vec all = {0};

	for (size_t i = 0; i < copies.count; i++)
		vec_push(arena, &all,
			 {copies.items[i],
			  debug_origin(indexed_copy_ref(functions, copies.items[i])),
			  own_mangled_name(functions, copies.items[i], arena)});
	vec_sort(&all, compare_origins);
	for (size_t i = 1; i < all.count; i++) {
		struct namesake *copy = &all.items[i];

		if (!copy->mangled && copy->origin.unit &&
		    debug_ref_equal(copy->origin, copy[-1].origin))
			copy->mangled = copy[-1].mangled;
	}
	return all;
}

static bool repeats_previous(const namesake_vec *all, const struct namesake *copy)
{
	return copy > all->items && copy->origin.unit &&
	       debug_ref_equal(copy->origin, copy[-1].origin) && copy->mangled == copy[-1].mangled;
}

static const char *full_name(const struct functions *functions, const struct namesake *copy,
			     struct arena *arena)
{
	const char *name = copy->mangled ? name_demangled(copy->mangled, arena) : NULL;

	return name ?: debug_qualified_name(copy->origin, arena)
		       ?: indexed_copy_name(functions, copy->copy_id);
}

string_vec full_names_of_copies(struct resolver *resolver, const u32_vec *copy_ids,
				struct arena *arena)
{
	const struct functions *functions = &resolver->debug->functions;
	namesake_vec all = namesakes_of(
		functions, (struct copy_id_list){copy_ids->items, copy_ids->count}, arena);
	string_vec names = {0};

	vec_each(copy, &all) {
		if ((copy->mangled ||
		     (copy->origin.unit && copy->origin.unit->language == LANGUAGE_CXX)) &&
		    !repeats_previous(&all, copy) && !job_has_failed())
			vec_push(arena, &names, full_name(functions, copy, arena));
	}
	vec_sort_unique(&names, compare_strings);
	return names;
}

const char *spell_names(const string_vec *names, struct arena *arena)
{
	AUTO_TEXT struct text list = {0};

	for (size_t i = 0; i < MIN(names->count, NAMES_TO_SPELL); i++)
		text_printf(&list, "%s'%s'", i ? ", " : "", names->items[i]);
	if (names->count > NAMES_TO_SPELL)
		text_printf(&list, " and %zu more", names->count - NAMES_TO_SPELL);
	return arena_strdup(arena, text_string(&list));
}

/* What a function's short name must begin with, and its mangled name hold, to have that stem. */
static const char *telling_word(const char *stem, struct arena *arena)
{
	size_t length = *stem == '~';

	if (str_starts_with(stem, "operator"))
		return "";
	while (is_word_char(stem[length]))
		length++;
	return arena_strndup(arena, stem, length);
}

/* The functions whose copies may be called so. Closures have other names in the debug info. */
static u32_vec functions_with_stem(const struct functions *functions, const char *stem,
				   bool is_glob, struct arena *arena)
{
	const char *start = str_starts_with(stem, "operator") ? "operator"
			    : *stem == '{'		      ? "{"
							      : NULL;
	const char *word = start ?: telling_word(stem, arena);
	u32_vec found = {0};

	for (uint32_t i = 0; i < functions->names.strings.count; i++) {
		const char *name = functions->names.strings.items[i];

		if (str_starts_with(name, word) &&
		    (is_glob || !is_word_char(name[strlen(word)]) || start))
			vec_push(arena, &found, i);
	}
	return found;
}

/* The copies that fit best so far. */
struct search {
	const struct functions *functions;
	struct qualified_name typed;
	bool is_glob;
	unsigned best_fit;
	u32_vec copy_ids;
	struct arena *arena;
};

static void offer(struct search *search, uint32_t copy_id, unsigned fit)
{
	if (fit > search->best_fit) {
		search->best_fit = fit;
		search->copy_ids.count = 0;
	}
	if (fit && fit == search->best_fit)
		vec_push(search->arena, &search->copy_ids, copy_id);
}

static unsigned copy_fit(const struct search *search, const struct namesake *copy)
{
	AUTO_ARENA struct arena arena = {0};
	struct qualified_name actual =
		qualified_name_parse(full_name(search->functions, copy, &arena), &arena);
	unsigned fit = qualified_name_fit(&search->typed, &actual, search->is_glob);
	struct qualified_name listed =
		qualified_name_parse(indexed_copy_name(search->functions, copy->copy_id), &arena);

	/* The debug info spells a template's arguments in its own way, and Rust's symbols may not.
	 */
	vec_last(&actual.parts)->arguments = vec_last(&listed.parts)->arguments;
	return MAX(fit, qualified_name_fit(&search->typed, &actual, search->is_glob));
}

static void search_function(struct search *search, uint32_t function)
{
	AUTO_ARENA struct arena arena = {0};
	namesake_vec all = namesakes_of(search->functions,
					function_copy_ids(search->functions, function), &arena);
	unsigned fit = 0;

	vec_each(copy, &all) {
		if (!repeats_previous(&all, copy))
			fit = job_has_failed() ? 0 : copy_fit(search, copy);
		offer(search, copy->copy_id, fit);
	}
}

/* These find what has no debug info, and what was folded into an identical function. */
static void search_symbols(struct search *search, struct functions *functions)
{
	const char *word = telling_word(vec_last(&search->typed.parts)->stem, search->arena);

	vec_each(symbol, &functions->image->symbols.all) {
		if (!symbol_is_routine(symbol) || !name_is_mangled(symbol->name) ||
		    !strstr(symbol->name, word + (*word == '~')) || job_has_failed())
			continue;
		AUTO_ARENA struct arena arena = {0};
		const char *name = name_demangled(symbol->name, &arena);
		struct qualified_name actual = qualified_name_parse(name ?: "", &arena);
		unsigned fit = qualified_name_fit(&search->typed, &actual, search->is_glob);
		uint32_t routine = fit ? routine_at(functions, symbol->address) : NO_INDEX;

		if (name && routine != NO_INDEX)
			offer(search, routine, fit);
	}
}

static void order_by_function(const struct functions *functions, u32_vec *copy_ids,
			      struct arena *arena)
{
	u64_vec keys = {0};

	vec_each(id, copy_ids)
		vec_push(arena, &keys,
			 (uint64_t)indexed_copy_at(functions, *id)->function << 32 | *id);
	vec_sort_unique(&keys, compare_u64);
	copy_ids->count = 0;
	vec_each(key, &keys)
		vec_push(arena, copy_ids, (uint32_t)*key);
}

u32_vec copies_of_qualified_name(struct resolver *resolver, const char *name, bool is_glob,
				 struct arena *arena)
{
	struct functions *functions = &resolver->debug->functions;
	struct search search = {functions, qualified_name_parse(name, arena), is_glob,
				.arena = arena};
	const char *stem = vec_last(&search.typed.parts)->stem;

	if (!*stem)
		return search.copy_ids;
	u32_vec candidates = functions_with_stem(functions, stem, is_glob, arena);

	vec_each(function, &candidates)
		search_function(&search, *function);
	search_symbols(&search, functions);
	order_by_function(functions, &search.copy_ids, arena);
	return search.copy_ids;
}

static bool is_among(const string_vec *names, const char *name)
{
	vec_each(known, names) {
		if (name && str_equal(*known, name))
			return true;
	}
	return false;
}

u32_vec copies_of_mangled_name(struct resolver *resolver, const char *name, struct arena *arena)
{
	struct functions *functions = &resolver->debug->functions;
	const struct symbols *symbols = &resolver->image->symbols;
	const char *plain = name_demangled(name, arena) ?: "";
	struct qualified_name parsed = qualified_name_parse(plain, arena);
	u32_vec candidates = {0};
	u32_vec copy_ids = {0};
	string_vec wanted = {0};

	if (*plain)
		candidates =
			functions_with_stem(functions, vec_last(&parsed.parts)->stem, false, arena);
	vec_push(arena, &wanted, name);
	for (const struct symbol *symbol = symbol_named(symbols, name); symbol;
	     symbol = symbol_next_namesake(symbols, symbol)) {
		uint32_t routine = symbol_is_routine(symbol)
					   ? routine_at(functions, symbol->address)
					   : NO_INDEX;

		if (routine == NO_INDEX)
			continue;
		const char *own = own_mangled_name(functions, routine, arena);

		vec_push(arena, &copy_ids, routine);
		vec_push(arena, &candidates, indexed_copy_at(functions, routine)->function);
		/* Two variants of a constructor are often one routine. */
		if (own && str_equal(name_demangled(own, arena) ?: own, plain))
			vec_push(arena, &wanted, own);
	}
	/* A clone's symbol means that clone alone. */
	for (size_t i = 0; i < candidates.count && !name[name_length_without_suffix(name)]; i++) {
		namesake_vec all = namesakes_of(
			functions, function_copy_ids(functions, candidates.items[i]), arena);

		vec_each(copy, &all) {
			if (is_among(&wanted, copy->mangled))
				vec_push(arena, &copy_ids, copy->copy_id);
		}
	}
	order_by_function(functions, &copy_ids, arena);
	return copy_ids;
}
