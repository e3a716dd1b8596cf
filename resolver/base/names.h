/* A set of strings, numbered in the order that they came. It keeps the pointers, not copies. */
#pragma once

#include "resolver/base/vec.h"

/* In place of an index, where there is none. */
#define NO_INDEX UINT32_MAX

struct names {
	string_vec strings;
	struct name_slot *slots;
	size_t slot_count;
};

uint32_t name_hash(const char *name);
/* Avoids growing, for a caller who knows how many will come. */
void names_reserve(struct names *names, size_t count);
/* The name's number: `strings.count - 1` if it is new. */
uint32_t names_add(struct names *names, const char *name);
uint32_t names_add_hashed(struct names *names, const char *name, uint32_t hash);
/* Says that a name will soon be added, so that the wait for memory is over by then. */
void names_expect(const struct names *names, uint32_t hash);
uint32_t names_find(const struct names *names, const char *name);
void names_release(struct names *names);
