/* Bytes from a trace, an image or a source file, written so that they stay text. */
#pragma once

#include "resolver/base/text.h"

/* What a terminal would act on, and what is not UTF-8, becomes \xNN. Tabs stay. */
void add_harmless_bytes(struct text *text, const char *bytes, size_t length);
/* Any bytes as a JSON string, quotes and all. */
void add_json_bytes(struct text *text, const char *bytes, size_t length);
