/* Tells apart the functions that share a name, by the files that define them. */
#include "resolver/base/path.h"
#include "resolver/base/text.h"
#include "resolver/browse/selection.h"

static const char *shortest_suffix(const definition_vec *all, const char *path)
{
	const char *suffix = path + strlen(path);

	for (bool is_shared = true; is_shared && suffix > path;) {
		do
			suffix--;
		while (suffix > path && suffix[-1] != '/');
		is_shared = false;
		vec_each(other, all)
			is_shared |= other->file != path && path_ends_with(other->file, suffix);
	}
	return suffix;
}

definition_vec resolver_definitions(struct resolver *resolver, uint32_t function,
				    struct arena *arena)
{
	if (function >= resolver_function_count(resolver))
		return (definition_vec){0};
	struct copy_id_list list = function_copy_ids(&resolver->debug->functions, function);
	definition_vec whole_paths = {0};
	definition_vec definitions = {0};

	for (size_t i = 0; i < list.count && list.count > 1; i++) {
		const struct source_file *file = indexed_copy_file(resolver, list.items[i]);
		bool is_new = file;

		vec_each(known, &whole_paths)
			is_new = is_new && known->file != file->path &&
				 !str_equal(known->file, file->path);
		/* A definition's number is that of its first copy. */
		if (is_new)
			vec_push(arena, &whole_paths, {list.items[i], file->path, file->path});
	}
	if (whole_paths.count > 1) {
		vec_each(whole, &whole_paths)
			vec_push(arena, &definitions,
				 {whole->number, whole->path,
				  shortest_suffix(&whole_paths, whole->file)});
	}
	return definitions;
}

bool definition_is_in(const struct definition *definition, const char *suffix)
{
	return path_ends_with(definition->path, suffix) && path_ends_with(suffix, definition->file);
}

uint32_t resolver_function_of_definition(const struct resolver *resolver, uint32_t number)
{
	const struct functions *functions = &resolver->debug->functions;

	return number < functions->copies.count ? indexed_copy_at(functions, number)->function
						: NO_INDEX;
}
