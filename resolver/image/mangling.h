/* The symbols of C++, and of Rust in both of its schemes. */
#pragma once

#include "resolver/base/memory.h"

/* Of a function or a variable: not of a thunk, a table or a guard that the compiler added. */
bool name_is_mangled(const char *name);
/* The length of any symbol's name without what the compiler added, such as ".isra.0". */
size_t name_length_without_suffix(const char *name);
/* As "shop::Shelf::add(int) const", without the result's type. NULL if it is not mangled. */
const char *name_demangled(const char *name, struct arena *arena);
bool name_is_of_thunk(const char *name);
/* The mangled name of the method that a thunk stands for. NULL if it is no thunk's. */
const char *name_of_thunks_method(const char *name, struct arena *arena);
/*
 * A constructor or a destructor comes in several variants, each of which may call one of a higher
 * rank. 0 for any other name.
 */
unsigned name_variant_rank(const char *name);
