/* BTF: the types and prototypes that a kernel keeps for itself, without places or lines. */
#pragma once

#include "resolver/debuginfo/reader.h"

extern const struct debug_reader btf_reader;
