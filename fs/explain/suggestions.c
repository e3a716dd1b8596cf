#include "fs/explain/suggestions.h"

#include <inttypes.h>

#include "fs/format/format.h"
#include "fs/tree/entry_names.h"
#include "resolver/browse/holder.h"

/* A probe on a helper that is inlined all over the kernel would mostly fire for others. */
enum {
	MAX_COPIES = 8
};

struct suggesting {
	const struct target *target;
	const struct symbol *symbol;
	const char *root; /* of its image in the tree */
	struct arena *arena;
};

static bool gives_probe(const struct suggesting *suggesting, struct request request)
{
	const struct target *target = suggesting->target;
	struct point point = {0};
	struct error error;
	bool is_given = false;
	bool is_entered_elsewhere =
		request.kind == POINT_ENTRY && (symbol_has_suffix(suggesting->symbol, "cold") ||
						symbol_has_suffix(suggesting->symbol, "part"));

	request.has_arguments = true;
	if (resolver_resolve(target->resolver, &request, &point, &error)) {
		vec_each(site, &point.sites)
			is_given |= site_is_given(site) &&
				    (is_entered_elsewhere ||
				     symbol_at(&target->image->symbols, site->address) ==
					     suggesting->symbol);
	}
	arena_release(&point.arena);
	return is_given;
}

/* func/NAME, or func/NAME/@FILE where there are several. It sets the request's names. */
static const char *folder_of(const struct suggesting *suggesting, const struct holder *home,
			     struct request *request)
{
	struct resolver *resolver = suggesting->target->resolver;
	struct arena *arena = suggesting->arena;
	definition_vec definitions = resolver_definitions(resolver, home->function, arena);

	request->function = resolver_function_name(resolver, home->function);
	const char *folder = arena_printf(arena, "%sfunc/%s", suggesting->root,
					  listed_name(request->function, home->function, arena));

	vec_each(definition, &definitions) {
		if (!home->path || !str_equal(definition->path, home->path))
			continue;
		request->file = definition->file;
		return arena_printf(arena, "%s/%s", folder,
				    listed_name(arena_printf(arena, "@%s", definition->file),
						definition->number, arena));
	}
	return folder;
}

static const char *suggest_for(const struct suggesting *suggesting, const struct site *frame)
{
	const struct position *position = frame->positions.items;
	const char *format = tracefs_format(suggesting->target)->name;
	struct holder home = holder_of(suggesting->target->resolver, position);
	struct request request = {.kind = POINT_LINE, .line = position->line - home.first_line};

	if (home.function == NO_INDEX || (frame->is_inlined && home.copy_count > MAX_COPIES))
		return NULL;
	const char *folder = folder_of(suggesting, &home, &request);

	if (home.path && request.line && gives_probe(suggesting, request))
		return arena_printf(suggesting->arena, "%s/line/%" PRIu32 "/%s", folder,
				    request.line, format);
	request.kind = POINT_ENTRY;
	return !frame->is_inlined && gives_probe(suggesting, request)
		       ? arena_printf(suggesting->arena, "%s/%s", folder, format)
		       : NULL;
}

string_vec suggest_probes(const struct target *target, const struct point *frames,
			  bool with_instruction, struct arena *arena)
{
	const char *module = target->kernel ? target->image->module_name : NULL;
	const struct site *innermost = frames->sites.items;
	struct suggesting suggesting = {
		target, symbol_at(&target->image->symbols, innermost->address),
		module ? arena_printf(arena, "module/%s/", module) : "", arena};
	const struct symbol *symbol = suggesting.symbol;
	string_vec paths = {0};

	if (!symbol)
		return paths;
	if (with_instruction && site_is_given(innermost) &&
	    (symbol->is_unique || target->image->kind != IMAGE_MODULE))
		vec_push(arena, &paths,
			 arena_printf(arena, "%squery/%s/%s%s0x%" PRIx64, suggesting.root,
				      tracefs_format(target)->name,
				      symbol->is_unique ? symbol->name : "",
				      symbol->is_unique ? "+" : "",
				      innermost->address -
					      (symbol->is_unique ? symbol->address : 0)));
	vec_each(frame, &frames->sites) {
		const char *path = suggest_for(&suggesting, frame);

		if (path)
			vec_push(arena, &paths, path);
	}
	return paths;
}
