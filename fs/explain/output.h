/* Appends to the output, quickly, and so that text from a trace stays text. */
#pragma once

#include "resolver/base/text.h"

/* Appends any bytes as a JSON string, quotes and all. NULL is null. */
void add_json_string(struct text *text, const char *string);
void add_json_bytes(struct text *text, const char *bytes, size_t length);
/* What a terminal would act on, and what is not UTF-8, becomes \xNN. Tabs stay. */
void add_harmless(struct text *text, const char *string);
void add_unsigned(struct text *text, uint64_t number);
void add_signed(struct text *text, int64_t number);
