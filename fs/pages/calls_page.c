/* `calls` and `callers`: a row for each line and function, with tabs between. */
#include "fs/pages/pages.h"
#include "resolver/browse/callers.h"

bool add_calls(const struct target *target, const struct request *request, struct text *text,
	       struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	call_vec calls = {0};

	if (!resolver_calls(target->resolver, request, &calls, &arena, error))
		return false;
	vec_each(call, &calls) {
		text_printf(text, "%u\t", call->relative_line);
		text_add_clean(text, call->callee ? call->callee : "(pointer)");
		text_add(text, call->is_inlined ? "\tinlined\n" : "\tcalled\n");
	}
	return true;
}

bool add_callers(const struct target *target, const struct request *request, struct text *text,
		 struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	caller_vec callers = {0};

	if (!resolver_callers(target->resolver, request, &callers, &arena, error))
		return false;
	vec_each(caller, &callers) {
		if (caller->relative_line == NO_INDEX)
			text_add(text, "-\t");
		else
			text_printf(text, "%u\t", caller->relative_line);
		text_add_clean(text, caller->function);
		text_add(text, caller->is_inlined ? "\tinlined\n" : "\tcalled\n");
	}
	return true;
}
