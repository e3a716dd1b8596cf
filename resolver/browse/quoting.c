#include "resolver/browse/quoting.h"

#include "resolver/browse/checked_source.h"
#include "resolver/browse/selection.h"
#include "resolver/debuginfo/addresses.h"

enum {
	MAX_KEPT_BYTES = 32 << 20
};

struct quoter {
	struct resolver *resolver;
	VEC(struct checked_source) sources;
	struct arena arena;
};

/* A function that holds a position, as far as that is known. */
struct holder {
	const struct source_file *file;
	uint32_t routine;
	const char *function; /* NULL if it is not declared in that file */
	uint32_t first_line;
};

struct quoter *quoter_create(struct resolver *resolver)
{
	struct quoter *quoter = xcalloc(1, sizeof(*quoter));

	quoter->resolver = resolver;
	return quoter;
}

void quoter_destroy(struct quoter *quoter)
{
	if (quoter)
		arena_release(&quoter->arena);
	free(quoter);
}

static bool find_holder(struct resolver *resolver, const struct position *position,
			struct holder *holder, struct error *error)
{
	const struct functions *functions = &resolver->debug->functions;
	uint32_t function = position->function
				    ? resolver_function_named(resolver, position->function)
				    : NO_INDEX;
	struct copy_id_list copies = {0};
	const struct indexed_file *file;

	if (function != NO_INDEX)
		copies = function_copy_ids(functions, function);
	for (size_t i = 0; i < copies.count; i++) {
		struct debug_ref ref = indexed_copy_ref(functions, copies.items[i]);

		if (!ref.unit)
			continue;
		struct source_position declared = debug_declared_at(ref);

		if (declared.file && declared.line <= position->line &&
		    str_equal(declared.file->path, position->file)) {
			*holder = (struct holder){declared.file,
						  indexed_copy_routine(functions, copies.items[i]),
						  position->function, declared.line};
			return true;
		}
	}
	if (!select_file(resolver, position->file, &file, error))
		return false;
	*holder = (struct holder){file->items->file, file->items->routine, NULL, position->line};
	return true;
}

static struct checked_source *source_of(struct quoter *quoter, const struct source_file *file,
					struct error *error)
{
	struct checked_source source;

	vec_each(known, &quoter->sources) {
		if (str_equal(known->path, file->path))
			return known;
	}
	if (quoter->arena.size > MAX_KEPT_BYTES) {
		arena_release(&quoter->arena);
		*quoter = (struct quoter){.resolver = quoter->resolver};
	}
	if (!source_open(quoter->resolver, file->compiled_path, file->path, &source, &quoter->arena,
			 error))
		return NULL;
	vec_push(&quoter->arena, &quoter->sources, source);
	return vec_last(&quoter->sources);
}

const struct text_line *quoter_line(struct quoter *quoter, const struct position *position,
				    struct error *error)
{
	struct holder holder;

	if (!find_holder(quoter->resolver, position, &holder, error))
		return NULL;
	struct checked_source *source = source_of(quoter, holder.file, error);

	if (!source)
		return NULL;
	source_compare(source, routine_unit(&quoter->resolver->debug->functions, holder.routine));
	struct source_verdict verdict =
		source_verdict(source, holder.function, holder.first_line, position->line);

	if (verdict.fit != SOURCE_FITS)
		error_set(error, ESTALE, "%s", verdict.reason);
	else if (!position->line || position->line > source->lines.count)
		error_set(error, ESTALE, "%s has no line %u", position->file, position->line);
	else
		return &source->lines.items[position->line - 1];
	return NULL;
}
