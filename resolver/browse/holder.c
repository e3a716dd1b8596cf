#include "resolver/browse/holder.h"

#include "resolver/base/str.h"
#include "resolver/browse/parts.h"
#include "resolver/debuginfo/beginnings.h"

struct holder holder_of(struct resolver *resolver, const struct position *position)
{
	const struct functions *functions = &resolver->debug->functions;
	struct holder holder = {.function = NO_INDEX};

	if (position->function)
		holder.function = resolver_function_named(resolver, position->function);
	if (holder.function == NO_INDEX)
		return holder;
	struct copy_id_list copies = function_copy_ids(functions, holder.function);

	holder.copy_count = copies.count;
	for (size_t i = 0; position->file && !holder.path && i < copies.count; i++) {
		struct source_position declared =
			indexed_copy_beginning(functions, copies.items[i]);

		if (!declared.file || declared.line > position->line ||
		    !str_equal(declared.file->path, position->file))
			continue;
		holder.path = declared.file->path;
		holder.compiled_path = declared.file->compiled_path;
		holder.first_line = declared.line;
		holder.routine = indexed_copy_routine(functions, copies.items[i]);
	}
	return holder;
}
