/* Makes a module read like a linked file. What it imports gets addresses outside its sections. */
#pragma once

#include "resolver/image/image.h"

/* The sections of `code` and `debug` must be unpacked. */
bool relocate_module(struct image *image, struct error *error);
