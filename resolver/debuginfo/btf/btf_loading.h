/* Finds an image's BTF, with the kernel's under a module's, and sees that it is of this build. */
#pragma once

#include "resolver/debuginfo/btf/btf_store.h"

/* False if there is none that can be used. If there is some, the store's warning says why. */
bool btf_load(struct btf_store *btf, const struct image *kernel);
