#include "resolver/point/name_notes.h"

#include "resolver/base/text.h"
#include "resolver/browse/ifuncs.h"
#include "resolver/browse/namesakes.h"

/* Identical functions may be folded into one, under whose name the code is then listed. */
static void note_folding(struct building *building)
{
	const struct resolver *resolver = building->resolver;
	const char *name = building->request->function;
	const struct symbol *symbol = symbol_named(&resolver->image->symbols, name);
	uint32_t own = resolver_function_named(resolver, name);
	uint32_t other =
		symbol ? function_of_symbol(&resolver->debug->functions, symbol) : NO_INDEX;

	if (own != NO_INDEX && other != NO_INDEX && other != own)
		building_note(building,
			      "the symbol %s is another name of %s: calls to it are seen there",
			      name, resolver_function_name(resolver, other));
}

static void note_ifunc(struct building *building, const struct symbol *ifunc, struct arena *arena)
{
	const struct functions *functions = &building->resolver->debug->functions;
	struct implementations found = ifunc_implementations(building->resolver, ifunc, arena);
	string_vec others = {0};

	vec_each(routine, &found.routines) {
		if (!str_equal(indexed_copy_name(functions, *routine), ifunc->name))
			vec_push(arena, &others, routine_symbol(functions, *routine)->name);
	}
	vec_sort_unique(&others, compare_strings);
	if (others.count && found.calls_out)
		building_note(building,
			      "the loader may also choose code of another file for %s, such as the "
			      "vDSO, and then no probe fires",
			      ifunc->name);
	if (others.count)
		building_remark(
			building,
			(struct remark){
				REMARK_MAY_MISLEAD,
				arena_printf(
					&building->point->arena,
					"it is an indirect function (ifunc), so the probes are on "
					"the implementations that the loader chooses from, and "
					"fire too when those are called by another name: %s",
					spell_names(&others, arena)),
				arena_strdup(&building->point->arena, ifunc->name)});
}

static void note_namesakes(struct building *building, const u32_vec *copy_ids, struct arena *arena)
{
	string_vec names = full_names_of_copies(building->resolver, copy_ids, arena);

	if (names.count > 1)
		building_note(building,
			      "this is %zu functions, and func/ takes each one's full name too: %s",
			      names.count, spell_names(&names, arena));
}

void note_name(struct building *building, const u32_vec *copy_ids)
{
	const struct request *request = building->request;
	AUTO_ARENA struct arena arena = {0};

	note_folding(building);
	if (request->detail != DETAIL_FULL || request->function_is_glob ||
	    building->resolver->image->kind != IMAGE_PROGRAM)
		return;
	const struct symbol *ifunc = ifunc_named(building->resolver, request->function);

	if (ifunc)
		note_ifunc(building, ifunc, &arena);
	else
		note_namesakes(building, copy_ids, &arena);
}
