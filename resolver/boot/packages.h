/* The one file of a .deb, an .rpm or a tar archive that can be mounted, found without unpacking
 * all. */
#pragma once

#include "resolver/base/cursor.h"
#include "resolver/image/mapping.h"

bool is_package(struct bytes file);
/*
 * Its ELF file of that build id, if one is given; else its kernel, or its only ELF file. On failure
 * the error's text follows the package's name.
 */
struct mapping *package_member(const struct mapping *package, const char *build_id,
			       struct error *error);
