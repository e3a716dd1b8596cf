#include "resolver/browse/quoting.h"

#include "resolver/browse/checked_source.h"
#include "resolver/browse/holder.h"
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

/* Spares the index of all files, where the function's first copy has a row in that one. */
static bool find_included(struct resolver *resolver, const struct position *position,
			  struct holder *holder)
{
	const struct functions *functions = &resolver->debug->functions;

	if (holder->function == NO_INDEX || !holder->copy_count || !position->file)
		return false;
	uint32_t routine = indexed_copy_routine(
		functions, function_copy_ids(functions, holder->function).items[0]);
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);

	vec_each(row, body_rows(&body)) {
		if (row->file && str_equal(row->file->path, position->file)) {
			*holder = (struct holder){NO_INDEX,	   0,
						  row->file->path, row->file->compiled_path,
						  position->line,  routine};
			return true;
		}
	}
	return false;
}

/* Assembly, and code that a function includes, have only their file. */
static bool find_holder(struct resolver *resolver, const struct position *position,
			struct holder *holder, struct error *error)
{
	const struct indexed_file *file;

	*holder = holder_of(resolver, position);
	if (holder->path || find_included(resolver, position, holder))
		return true;
	if (!select_file(resolver, position->file, &file, error))
		return false;
	*holder = (struct holder){NO_INDEX,	  0,
				  file->path,	  file->items->file->compiled_path,
				  position->line, file->items->routine};
	return true;
}

static struct checked_source *source_of(struct quoter *quoter, const struct holder *holder,
					struct error *error)
{
	struct checked_source source;

	vec_each(known, &quoter->sources) {
		if (str_equal(known->path, holder->path))
			return known;
	}
	if (quoter->arena.size > MAX_KEPT_BYTES) {
		arena_release(&quoter->arena);
		*quoter = (struct quoter){.resolver = quoter->resolver};
	}
	if (!source_open(quoter->resolver, holder->compiled_path, holder->path, &source,
			 &quoter->arena, error))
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
	struct checked_source *source = source_of(quoter, &holder, error);

	if (!source)
		return NULL;
	source_compare(source, routine_unit(&quoter->resolver->debug->functions, holder.routine));
	struct source_verdict verdict =
		source_verdict(source, holder.function == NO_INDEX ? NULL : position->function,
			       holder.first_line, position->line);

	if (verdict.fit != SOURCE_FITS)
		error_set(error, ESTALE, "%s", verdict.reason);
	else if (!position->line || position->line > source->lines.count)
		error_set(error, ESTALE, "%s has no line %u", position->file, position->line);
	else
		return &source->lines.items[position->line - 1];
	return NULL;
}
