/*
 * The words of a definition, as tracefs has them: places, fetches, types and the names of fields.
 * Nothing else knows their syntax or their limits, and nothing parses them again.
 */
#pragma once

#include "resolver/base/text.h"
#include "resolver/point.h"

/* For the resolver. */
extern const struct dialect tracefs_dialect;

void fetch_spell(const struct fetch *fetch, struct text *text);
void cast_spell(struct cast cast, struct text *text);
/* FETCH:TYPE of a field that has a fetch. */
void field_spell(const struct field *field, struct text *text);
/* In an event's record, not counting the text of strings. */
size_t cast_size(struct cast cast, size_t word_size);

const char *place_spelling(const struct place *place, struct arena *arena);
/* Its place; or its address, if it has none. */
const char *site_label(const struct site *site, struct arena *arena);
