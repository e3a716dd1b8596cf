/* How words from an image are spelled in a directory, where not all text can be a name. */
#pragma once

#include "resolver/base/names.h"

/*
 * The words, with %2F for '/'. If that is too long, or would not read back the same, it is a
 * clean beginning of them and "~NUMBER", where the number tells it from its neighbours.
 */
const char *listed_name(const char *words, uint32_t number, struct arena *arena);
/* With '/' for %2F. */
const char *decoded_name(const char *name, struct arena *arena);
/* The number at the end of such a shortened name, or NO_INDEX. */
uint32_t number_in_name(const char *name);
/* Plain decimal digits with no leading zero, so that a directory has one name; else NO_INDEX. */
uint32_t parse_index(const char *digits);
/* Takes "FILTER," off the front of a name, or all of it. In FILTER, any "%XX" is a character. */
const char *take_filter(const char **name, struct arena *arena);
