/* Which of a folder's kernels a trace is from. */
#pragma once

#include "fs/shelf/shelf.h"

/*
 * Holds the only kernel, or the one whose build id, or else whose release, the files name near
 * their start. "-", or no path at all, is standard input, of which nothing is used up.
 */
struct build *choose_build(struct shelf *shelf, const string_vec *paths, struct error *error);
