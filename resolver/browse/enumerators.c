/* Finds an enumerator by its name alone: the kernel keeps many, such as TCP_CLOSE, in plain ints.
 */
#include "resolver/base/job.h"
#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/browse/parts.h"
#include "resolver/debuginfo/addresses.h"

struct finding {
	const char *name;
	struct enumerator found; /* without a name until there is one */
	bool is_ambiguous;
};

struct survey {
	struct debug_store *store;
	struct finding partial[MAX_WORKERS];
};

static void add_find(struct finding *finding, struct enumerator enumerator)
{
	if (!enumerator.name || !str_equal(enumerator.name, finding->name))
		return;
	finding->is_ambiguous |= finding->found.name && finding->found.value != enumerator.value;
	finding->found = enumerator;
}

static bool search_enum(void *finding, const struct global *global)
{
	if (global->kind != GLOBAL_ENUM)
		return true;
	AUTO_ARENA struct arena arena = {0};
	enumerator_vec enumerators = global->ref.unit->reader->enumerators(global->ref, &arena);

	vec_each(enumerator, &enumerators)
		add_find(finding, *enumerator);
	return true;
}

static void search_share(void *context, size_t share, size_t worker)
{
	struct survey *survey = context;
	const struct debug_reader *reader = survey->store->reader;

	if (!job_has_failed())
		reader->globals(reader->unit(survey->store, (uint32_t)share), search_enum,
				&survey->partial[worker]);
}

static void search_store(struct debug_store *store, struct finding *finding)
{
	struct survey survey = {.store = store};

	for (size_t worker = 0; worker < MAX_WORKERS; worker++)
		survey.partial[worker].name = finding->name;
	pool_run(store->unit_count, search_share, &survey);
	for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
		add_find(finding, survey.partial[worker].found);
		finding->is_ambiguous |= survey.partial[worker].is_ambiguous;
	}
}

struct enumerator resolver_enumerator_at(struct resolver *resolver, uint64_t address,
					 const char *name)
{
	struct functions *functions = &resolver->debug->functions;
	uint32_t routine = routine_at(functions, address);
	const struct debug_unit *unit =
		routine == NO_INDEX ? NULL : routine_unit(functions, routine);
	struct finding finding = {.name = name};

	if (unit)
		unit->reader->globals(unit, search_enum, &finding);
	return finding.is_ambiguous ? (struct enumerator){0} : finding.found;
}

bool resolver_enumerator(struct resolver *resolver, const char *name, struct enumerator *enumerator,
			 struct error *error)
{
	struct finding finding = {.name = name};

	for (const struct debuginfo *debug = resolver->debug; debug && !finding.found.name;
	     debug = debug->kernel)
		search_store(debug->store, &finding);
	*enumerator = finding.found;
	if (finding.is_ambiguous)
		return error_fail(error, ENOENT,
				  "other files give '%s' different values, and this one has none: "
				  "write the number",
				  name);
	return finding.found.name ||
	       error_fail(error, ENOENT,
			  "'%s' is no enumerator and no errno; if it is a macro, write its number",
			  name);
}
