/* Hashes of all that decides what a tree holds. Node ids, times and NFS handles are made of them.
 */
#pragma once

#include "fs/settings.h"
#include "resolver/image/image.h"

uint64_t settings_stamp(const struct settings *settings);
uint64_t image_stamp(const struct image *image, uint64_t seed);
