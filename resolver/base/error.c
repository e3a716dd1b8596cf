#include "resolver/base/error.h"

#include <stdio.h>

#include "resolver/base/text.h"

void error_set(struct error *error, int code, const char *format, ...)
{
	struct error fresh = {.code = code};
	va_list values;

	va_start(values, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, values);
	va_end(values);
	blot_controls(fresh.text);
	*error = fresh;
}
