/*
 * The index has each function by its short name, which in C++ and Rust many share: `add` is also
 * `Cart::add` and `Shelf::add`. These tell such copies apart, by their mangled names where the
 * image has them, and else by the scopes that the debug info declares them in.
 */
#pragma once

#include "resolver/browse/parts.h"

/* These two give copy ids by function, and none if the name means nothing. */
u32_vec copies_of_qualified_name(struct resolver *resolver, const char *name, bool is_glob,
				 struct arena *arena);
u32_vec copies_of_mangled_name(struct resolver *resolver, const char *name, struct arena *arena);

/* The full names of some copies, in order and once each; none for those of C. */
string_vec full_names_of_copies(struct resolver *resolver, const u32_vec *copy_ids,
				struct arena *arena);
/* "A, B and 3 more" */
const char *spell_names(const string_vec *names, struct arena *arena);
