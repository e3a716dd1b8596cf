/* Appends to the output, quickly, and so that text from a trace stays text. */
#pragma once

#include "resolver/base/escaping.h"
#include "resolver/point.h"

/* Appends any bytes as a JSON string, quotes and all. NULL is null. */
void add_json_string(struct text *text, const char *string);
/* ,"NAME":STRING, or nothing if that is NULL. */
void add_json_member(struct text *text, const char *name, const char *string);
/* A pid or a CPU: null if it is negative. */
void add_json_id(struct text *text, int32_t id);
/* The members "function", "file" and "line", with null for what is unknown. It may be NULL. */
void add_json_position(struct text *text, const struct position *position);

/* "fs/open.c:12  do_open" */
void add_position(struct text *text, const struct position *position);
/* As add_harmless_bytes(). */
void add_harmless(struct text *text, const char *string);
void add_unsigned(struct text *text, uint64_t number);
void add_signed(struct text *text, int64_t number);
