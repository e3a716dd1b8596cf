#include "fs/tree/module_queries.h"

#include <fnmatch.h>

enum {
	MODULES_TO_NAME = 6
};

static bool is_function(const void *visit, const char *name)
{
	struct resolver *resolver = ((const struct visit *)visit)->resolver;

	return resolver_function_called(resolver, name) != NO_INDEX ||
	       resolver_name_is_unlisted(resolver, name);
}

static bool is_module(const void *visit, const char *name)
{
	return module_list_find(catalog_modules(((const struct visit *)visit)->catalog), name) !=
	       NO_INDEX;
}

struct vocabulary vocabulary_of(const struct visit *visit)
{
	const struct image *image = visit->target->image;

	return (struct vocabulary){is_function, visit, image->module_name,
				   image->kind == IMAGE_KERNEL ? is_module : NULL};
}

static const char *module_name(const struct visit *visit, uint32_t index)
{
	return catalog_modules(visit->catalog)->files.items[index].name;
}

static bool has_function(const struct resolver *resolver, const struct request *request)
{
	if (!request->function_is_glob)
		return resolver_function_called(resolver, request->function) != NO_INDEX;
	for (uint32_t i = 0; i < resolver_function_count(resolver); i++) {
		if (!fnmatch(request->function, resolver_function_name(resolver, i), 0))
			return true;
	}
	return false;
}

static bool refuse_several(struct visit *visit, const char *function, const u32_vec *modules)
{
	AUTO_TEXT struct text names = {0};

	for (size_t i = 0; i < MIN(modules->count, MODULES_TO_NAME); i++)
		text_printf(&names, "%s%s", i ? ", " : "", module_name(visit, modules->items[i]));
	return error_fail(visit->error, ENOENT, "'%s' is in %zu modules (%s%s); choose one: %s:%s",
			  function, modules->count, text_string(&names),
			  modules->count > MODULES_TO_NAME ? ", ..." : "",
			  module_name(visit, modules->items[0]), function);
}

bool refuse_unknown_function(struct visit *visit, const char *name)
{
	bool has_modules = visit->target->image->kind == IMAGE_KERNEL &&
			   catalog_modules(visit->catalog)->files.count;
	u32_vec modules = has_modules ? catalog_modules_with_function(visit->catalog, name, false,
								      &visit->arena)
				      : (u32_vec){0};
	struct nearest nearest = {.typed = name};

	if (modules.count > 1)
		return refuse_several(visit, name, &modules);
	if (modules.count)
		return error_fail(visit->error, ENOENT, "'%s' is in a module: see module/%s/func/",
				  name, module_name(visit, modules.items[0]));
	for (uint32_t i = 0; i < resolver_function_count(visit->resolver); i++)
		nearest_consider(&nearest, resolver_function_name(visit->resolver, i));
	if (has_modules)
		catalog_suggest_module_function(visit->catalog, &nearest);
	return error_fail(visit->error, ENOENT, "no function '%s' in this image%s%s", name,
			  has_modules ? ", nor among the symbols of its modules" : "",
			  nearest_question(&nearest, &visit->arena));
}

static bool find_named(struct visit *visit, const char *name, uint32_t *index)
{
	const struct module_list *list = catalog_modules(visit->catalog);
	struct nearest nearest = {.typed = name};

	*index = module_list_find(list, name);
	if (*index != NO_INDEX)
		return true;
	vec_each(file, &list->files)
		nearest_consider(&nearest, file->name);
	return error_fail(visit->error, ENOENT, "the module %s is not at hand%s", name,
			  nearest.count ? nearest_question(&nearest, &visit->arena)
					: "; see -o modules=DIR");
}

bool choose_module(struct visit *visit, const struct query *query, uint32_t *index)
{
	const struct request *request = &query->request;
	const struct image *image = visit->target->image;

	*index = NO_INDEX;
	if (query->module)
		return str_equal(query->module, image->module_name ?: "") ||
		       find_named(visit, query->module, index);
	if (image->kind != IMAGE_KERNEL || !request->function || request->kind == POINT_MARKER ||
	    has_function(visit->resolver, request))
		return true;
	u32_vec modules = catalog_modules_with_function(visit->catalog, request->function,
							request->function_is_glob, &visit->arena);

	if (modules.count > 1)
		return refuse_several(visit, request->function, &modules);
	if (!modules.count)
		return request->function_is_glob ||
		       refuse_unknown_function(visit, request->function);
	*index = modules.items[0];
	return true;
}

bool render_in_its_image(struct visit *visit, const struct query *query, query_renderer *render,
			 void *context)
{
	uint32_t index;

	if (!choose_module(visit, query, &index))
		return false;
	if (index == NO_INDEX)
		return render(visit, context);
	const struct open_image *image = catalog_hold(visit->catalog, index + 1, visit->error);

	if (!image)
		return false;
	struct visit inner = {
		.catalog = visit->catalog,
		.points = visit->points,
		.image = image,
		.target = &image->target,
		.resolver = image->target.resolver,
		.error = visit->error,
	};
	bool is_made = image->problem ? error_fail(visit->error, ENOENT, "%s", image->problem)
				      : render(&inner, context);

	arena_release(&inner.arena);
	return catalog_let_go(visit->catalog, index + 1, visit->error) && is_made;
}
