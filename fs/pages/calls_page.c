/* `calls`: a row for each line and callee, with tabs between. */
#include "fs/pages/pages.h"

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
