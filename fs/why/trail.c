#include "fs/why/trail.h"

#include <inttypes.h>

#include "fs/explain/story_output.h"

struct suspect *trail_take(trail *returns, struct suspects *suspects,
			   const struct trace_event *event, uint32_t error)
{
	struct failed_return failed = {0};
	const struct target *target;
	uint64_t number;

	if (!event->is_return || !event->field_count ||
	    !printed_number(event->fields[0].text, &number) || (uint32_t)-number != error)
		return NULL;
	/* The event does not say which module the function is in. */
	vec_each(suspect, &suspects->watched) {
		if (event->at.symbol && str_equal((*suspect)->symbol->name, event->at.symbol))
			failed.function = *suspect;
	}
	if (room_locate(suspects->room, &event->caller, &target, &failed.return_address))
		failed.caller = suspect_at(suspects, target, failed.return_address - 1);
	if (failed.function)
		vec_push(&suspects->arena, returns, failed);
	return failed.function;
}

/* One that was jumped to returns where `outer` does. Functions without a probe may lie between. */
static const struct failed_return *source_of(const trail *returns,
					     const struct failed_return *outer)
{
	for (const struct failed_return *inner = outer; inner-- > returns->items;) {
		if (inner->caller == outer->function || !inner->caller ||
		    !inner->caller->was_watched ||
		    (inner + 1 == outer && inner->return_address == outer->return_address &&
		     inner->function != outer->function))
			return inner;
	}
	return NULL;
}

struct suspect *trail_end(const trail *returns)
{
	const struct failed_return *deepest = vec_last(returns);

	for (const struct failed_return *inner; (inner = source_of(returns, deepest));)
		deepest = inner;
	return deepest->function;
}

static void add_module(struct text *output, const struct suspect *suspect)
{
	if (!suspect->target->image->module_name)
		return;
	text_add(output, " [");
	add_harmless(output, suspect->target->image->module_name);
	text_add(output, "]");
}

void trail_print(struct reading_room *room, const trail *returns, uint32_t error)
{
	const struct suspect *deepest = trail_end(returns);
	struct text *output = &room->output;
	AUTO_ARENA struct arena arena = {0};
	trail chain = {0};

	add_harmless(output, deepest->symbol->name);
	add_module(output, deepest);
	text_add(output, " is the deepest function that was seen to return ");
	add_error(output, deepest->target, error);
	text_add(output, "\n");
	for (const struct failed_return *at = vec_last(returns); at; at = source_of(returns, at))
		vec_push(&arena, &chain, *at);
	/* The outermost returns to the code that enters system calls. */
	for (size_t i = chain.count; i-- > 1;) {
		const struct failed_return *link = &chain.items[i];

		text_add(output, "  returned to ");
		if (!link->caller || link->return_address == link[-1].return_address) {
			add_harmless(output, link[-1].function->symbol->name);
			add_module(output, link[-1].function);
			text_add(output, "\n");
			continue;
		}
		add_harmless(output, link->caller->symbol->name);
		text_printf(output, "+%#" PRIx64,
			    link->return_address - link->caller->symbol->address);
		add_module(output, link->caller);
		text_add(output, "\n");
	}
}
