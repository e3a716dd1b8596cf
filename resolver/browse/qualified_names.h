/*
 * Names of C++ and Rust, as a demangler writes them and as users shorten them. A user may leave out
 * leading scopes, template arguments, parameters and blanks: `Box::get` means
 * `shop::Box<int>::get() const` too.
 */
#pragma once

#include "resolver/base/vec.h"

/* What stands between two "::". No string is NULL, and none has a blank. */
struct name_part {
	const char *stem;
	const char *arguments;	/* "<int>" */
	const char *parameters; /* "(int)" */
	const char *qualifiers; /* "const" */
	const char *trait;	/* of a Rust type, whose implementation of that is meant */
};

struct qualified_name {
	VEC(struct name_part) parts; /* one at least */
	bool is_rooted;		     /* it begins with "::" */
};

/* Whether it says more than a function's short name can. */
bool name_is_qualified(const char *name);
struct qualified_name qualified_name_parse(const char *name, struct arena *arena);
/* 0 if `typed` cannot mean `actual`. Else, the less it leaves out, the more. */
unsigned qualified_name_fit(const struct qualified_name *typed, const struct qualified_name *actual,
			    bool is_glob);
