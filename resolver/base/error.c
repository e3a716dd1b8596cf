#include "resolver/base/error.h"

#include "resolver/base/str.h"

#include <stdio.h>

void error_set(struct error *error, int code, const char *format, ...)
{
	char text[sizeof(error->text)];
	va_list values;

	va_start(values, format);
	vsnprintf(text, sizeof(text), format, values);
	va_end(values);
	str_blot_controls(text);
	error->code = code;
	memcpy(error->text, text, strlen(text) + 1);
}
