#include "resolver/browse/selection.h"

#include <fnmatch.h>

#include "resolver/base/job.h"
#include "resolver/base/nearest.h"
#include "resolver/base/path.h"
#include "resolver/base/text.h"
#include "resolver/browse/ifuncs.h"
#include "resolver/browse/namesakes.h"
#include "resolver/browse/qualified_names.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/debuginfo/beginnings.h"
#include "resolver/image/mangling.h"

/* How many of the files that share a suffix an error names. */
enum {
	FILES_TO_NAME = 4
};

const struct source_file *indexed_copy_file(struct resolver *resolver, uint32_t copy_id)
{
	struct debug_ref ref = indexed_copy_ref(&resolver->debug->functions, copy_id);

	if (ref.unit && ref.unit->language == LANGUAGE_GO)
		return indexed_copy_beginning(&resolver->debug->functions, copy_id).file;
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

static void add_copies(struct resolver *resolver, const struct request *request,
		       struct copy_id_list list, u32_vec *copy_ids, struct arena *arena)
{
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

static void add_function(struct resolver *resolver, const struct request *request,
			 uint32_t function, u32_vec *copy_ids, struct arena *arena)
{
	add_copies(resolver, request, function_copy_ids(&resolver->debug->functions, function),
		   copy_ids, arena);
}

/* A routine of that name is a clone or an old version. An inlined copy only calls it. */
static u32_vec copies_of_ifunc(struct resolver *resolver, const struct symbol *ifunc,
			       struct arena *arena)
{
	struct functions *functions = &resolver->debug->functions;
	u32_vec copy_ids = ifunc_implementations(resolver, ifunc, arena).routines;
	uint32_t function = resolver_function_named(resolver, ifunc->name);
	uint32_t chooser = routine_at(functions, ifunc->address);
	bool has_clones = chooser != NO_INDEX &&
			  symbol_has_suffix(routine_symbol(functions, chooser), "resolver");

	if (function == NO_INDEX || (!copy_ids.count && !has_clones))
		return copy_ids;
	struct copy_id_list own = function_copy_ids(functions, function);

	for (size_t i = 0; i < own.count; i++) {
		if (own.items[i] != chooser &&
		    (has_clones || indexed_copy_at(functions, own.items[i])->parent == NO_INDEX))
			vec_push(arena, &copy_ids, own.items[i]);
	}
	vec_sort_unique(&copy_ids, compare_u32);
	return copy_ids;
}

/* What a name selects by the rules that only programs have. */
static u32_vec copies_in_program(struct resolver *resolver, const char *name, bool is_glob,
				 struct arena *arena)
{
	if (resolver->image->kind != IMAGE_PROGRAM)
		return (u32_vec){0};
	if (ifunc_named(resolver, name))
		return copies_of_ifunc(resolver, ifunc_named(resolver, name), arena);
	if (resolver_function_named(resolver, name) != NO_INDEX)
		return (u32_vec){0};
	if (name_is_mangled(name) && !is_glob)
		return copies_of_mangled_name(resolver, name, arena);
	/* Without debug info, a function is listed by its mangled name alone. */
	bool may_be_short = resolver->image->stack_use.has_exceptions && !is_glob &&
			    resolver_function_called(resolver, name) == NO_INDEX;

	if (may_be_short || (is_glob ? strstr(name, "::") != NULL : name_is_qualified(name)))
		return copies_of_qualified_name(resolver, name, is_glob, arena);
	return (u32_vec){0};
}

bool resolver_name_is_unlisted(struct resolver *resolver, const char *name)
{
	AUTO_ARENA struct arena arena = {0};

	if (resolver->image->kind != IMAGE_PROGRAM ||
	    resolver_function_named(resolver, name) != NO_INDEX)
		return false;
	u32_vec copy_ids = copies_in_program(resolver, name, false, &arena);
	uint32_t function = resolver_function_called(resolver, name);

	return ifunc_named(resolver, name) ||
	       (copy_ids.count &&
		(function == NO_INDEX ||
		 copy_ids.count != function_copy_ids(&resolver->debug->functions, function).count));
}

uint32_t resolver_unlisted_function(struct resolver *resolver, const char *name)
{
	return unlisted_number(resolver->unlisted, name, resolver_function_count(resolver),
			       MAX_SUBJECTS);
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

		if (routine != NO_INDEX && strchr(symbol->name, '.') &&
		    !strchr(symbol->name, '@')) {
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

/* The full names of what has the same short one. */
static string_vec namesakes_of(struct resolver *resolver, const char *name, struct arena *arena)
{
	if (resolver->image->kind != IMAGE_PROGRAM || !name_is_qualified(name))
		return (string_vec){0};
	struct qualified_name typed = qualified_name_parse(name, arena);
	u32_vec copy_ids =
		copies_of_qualified_name(resolver, vec_last(&typed.parts)->stem, false, arena);

	return full_names_of_copies(resolver, &copy_ids, arena);
}

static bool no_such_function(struct resolver *resolver, const struct request *request,
			     struct arena *arena, struct error *error)
{
	struct nearest nearest = {.typed = request->function};

	if (request->function_is_glob)
		return error_fail(error, ENOENT, "no function matches '%s'", request->function);
	string_vec namesakes = namesakes_of(resolver, request->function, arena);

	if (namesakes.count)
		return error_fail(error, ENOENT, "no function '%s' in this image, which has %s",
				  request->function, spell_names(&namesakes, arena));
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
	u32_vec special =
		copies_in_program(resolver, request->function, request->function_is_glob, arena);

	if (special.count)
		add_copies(resolver, request, (struct copy_id_list){special.items, special.count},
			   copy_ids, arena);
	else if (resolver->image->kind == IMAGE_PROGRAM && ifunc_named(resolver, request->function))
		return error_fail(error, ENOENT,
				  "%s is an indirect function (ifunc): its symbol is at the code "
				  "that chooses "
				  "an implementation at load time, and %s",
				  request->function,
				  resolver->image->shortfall
					  ? "no symbol names those; install the debug symbols, as "
					    "libc6-dbg has them for libc"
					  : "that code does not show which; probe the "
					    "implementations by their own names");
	else if (function != NO_INDEX)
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
