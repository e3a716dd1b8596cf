#include "resolver/browse/selection.h"

#include <fnmatch.h>

#include "resolver/base/job.h"
#include "resolver/base/nearest.h"
#include "resolver/base/path.h"
#include "resolver/base/text.h"
#include "resolver/debuginfo/addresses.h"

/* How many of the files that share a suffix an error names. */
enum {
	FILES_TO_NAME = 4
};

const struct source_file *indexed_copy_file(struct resolver *resolver, uint32_t copy_id)
{
	struct debug_ref ref = indexed_copy_ref(&resolver->debug->functions, copy_id);

	if (ref.unit)
		return ref.unit->reader->declared_in(ref);
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, copy_id);

	return copy_locate(&body, body_routine(&body))->file;
}

static bool file_matches(const struct source_file *file, const char *suffix)
{
	return file &&
	       (path_ends_with(file->path, suffix) || path_ends_with(file->compiled_path, suffix));
}

static void add_function(struct resolver *resolver, const struct request *request,
			 uint32_t function, u32_vec *copy_ids, struct arena *arena)
{
	struct copy_id_list list = function_copy_ids(&resolver->debug->functions, function);
	size_t first = copy_ids->count;
	bool has_exact = false;

	for (size_t i = 0; i < list.count; i++) {
		const struct source_file *file =
			request->file ? indexed_copy_file(resolver, list.items[i]) : NULL;
		bool is_exact = file && str_equal(file->path, request->file);

		/* A whole path may be a suffix of another, and then it means itself. */
		if (is_exact && !has_exact)
			copy_ids->count = first;
		has_exact |= is_exact;
		if (!request->file || (has_exact ? is_exact : file_matches(file, request->file)))
			vec_push(arena, copy_ids, list.items[i]);
	}
}

/* A clone's symbol selects that clone alone; an alias, the whole function. */
static bool add_symbol(struct resolver *resolver, const struct request *request, u32_vec *copy_ids,
		       struct arena *arena)
{
	const struct symbols *symbols = &resolver->image->symbols;
	bool is_known = false;

	for (const struct symbol *symbol = symbol_named(symbols, request->function); symbol;
	     symbol = symbol_next_namesake(symbols, symbol)) {
		uint32_t function = function_of_symbol(&resolver->debug->functions, symbol);
		uint32_t routine = function == NO_INDEX ? NO_INDEX
							: routine_at(&resolver->debug->functions,
								     symbol->address);

		if (routine != NO_INDEX && strchr(symbol->name, '.')) {
			if (!request->file ||
			    file_matches(indexed_copy_file(resolver, routine), request->file))
				vec_push(arena, copy_ids, routine);
		} else if (function != NO_INDEX) {
			add_function(resolver, request, function, copy_ids, arena);
		}
		is_known |= function != NO_INDEX;
	}
	vec_sort_unique(copy_ids, compare_u32);
	if (is_known)
		return true;
	uint32_t system_call = resolver_function_called(resolver, request->function);

	if (system_call != NO_INDEX)
		add_function(resolver, request, system_call, copy_ids, arena);
	return system_call != NO_INDEX;
}

static bool add_matches(struct resolver *resolver, const struct request *request, u32_vec *copy_ids,
			struct arena *arena)
{
	const struct names *names = &resolver->debug->functions.names;
	string_vec matches = {0};

	vec_each(name, &names->strings) {
		if (!fnmatch(request->function, *name, 0))
			vec_push(arena, &matches, *name);
	}
	vec_sort(&matches, compare_strings);
	vec_each(name, &matches)
		add_function(resolver, request, names_find(names, *name), copy_ids, arena);
	return matches.count;
}

static bool no_such_function(const struct resolver *resolver, const struct request *request,
			     struct arena *arena, struct error *error)
{
	struct nearest nearest = {.typed = request->function};

	if (request->function_is_glob)
		return error_fail(error, ENOENT, "no function matches '%s'", request->function);
	vec_each(name, &resolver->debug->functions.names.strings)
		nearest_consider(&nearest, *name);
	return error_fail(error, ENOENT, "no function '%s' in this image%s", request->function,
			  nearest_question(&nearest, arena));
}

static bool not_in_file(struct resolver *resolver, const struct request *request, uint32_t function,
			struct arena *arena, struct error *error)
{
	const char *typed = request->file ?: "";
	struct nearest nearest = {.typed = path_base(typed)};
	struct copy_id_list list = {0};

	if (function != NO_INDEX)
		list = function_copy_ids(&resolver->debug->functions, function);
	for (size_t i = 0; i < list.count; i++) {
		const struct source_file *file = indexed_copy_file(resolver, list.items[i]);

		if (file)
			nearest_consider_as(&nearest, path_base(file->path),
					    str_equal(nearest.typed, typed) ? path_base(file->path)
									    : file->path);
	}
	return error_fail(error, ENOENT, "no function '%s' in a file named '%s'%s",
			  request->function, typed, nearest_question(&nearest, arena));
}

bool select_copies(struct resolver *resolver, const struct request *request, u32_vec *copy_ids,
		   struct arena *arena, struct error *error)
{
	uint32_t function = resolver_function_named(resolver, request->function);

	if (function != NO_INDEX)
		add_function(resolver, request, function, copy_ids, arena);
	else if (!(request->function_is_glob ? add_matches : add_symbol)(resolver, request,
									 copy_ids, arena))
		return no_such_function(resolver, request, arena, error);
	return copy_ids->count || not_in_file(resolver, request, function, arena, error);
}

bool select_file(struct resolver *resolver, const char *suffix, const struct indexed_file **file,
		 struct error *error)
{
	const struct files *files = debuginfo_files(resolver->debug);
	size_t exact = partition_point(files->all.items, files->all.count, item,
				       strcmp(item->path, suffix) < 0);
	struct nearest nearest = {.typed = path_base(suffix)};
	AUTO_ARENA struct arena arena = {0};
	AUTO_TEXT struct text named = {0};
	size_t count = 0;

	if (exact < files->all.count && str_equal(files->all.items[exact].path, suffix)) {
		*file = &files->all.items[exact];
		return true;
	}
	vec_each(item, &files->all) {
		nearest_consider(&nearest, path_base(item->path));
		if (!file_matches(item->items->file, suffix))
			continue;
		*file = item;
		if (count++ < FILES_TO_NAME)
			text_printf(&named, "%s%s", count > 1 ? ", " : "", item->path);
	}
	if (count > 1)
		return error_fail(
			error, ENOENT,
			"%zu files are named '%s' (%s%s); give more of the path, with %s for '/'",
			count, suffix, text_string(&named), count > FILES_TO_NAME ? ", ..." : "",
			resolver->options.dialect->slash);
	return count || error_fail(error, ENOENT, "no source file '%s' has code in this image%s",
				   suffix, nearest_question(&nearest, &arena));
}

void visit_copies(struct resolver *resolver, const u32_vec *copy_ids, copy_visitor *visit,
		  void *context)
{
	for (size_t i = 0; i < copy_ids->count && !job_has_failed();) {
		AUTO_BODY struct body body = body_open(
			resolver->debug, resolver->rules,
			indexed_copy_routine(&resolver->debug->functions, copy_ids->items[i]));

		for (; i < copy_ids->count && copy_ids->items[i] - body.routine < body.copy_count;
		     i++)
			visit(context, &body, body_copy(&body, copy_ids->items[i]));
	}
}

void visit_file(struct resolver *resolver, const struct indexed_file *file, uint32_t first_line,
		uint32_t last_line, copy_visitor *visit, void *context)
{
	vec_each(use, file) {
		if (use->last_line < first_line || use->first_line > last_line || job_has_failed())
			continue;
		AUTO_BODY struct body body =
			body_open(resolver->debug, resolver->rules, use->routine);

		for (uint32_t i = 0; i < body.copy_count; i++) {
			struct copy *copy = body_located_copy(&body, i);

			if (copy->file == use->file && copy->line <= last_line)
				visit(context, &body, copy);
		}
	}
}
