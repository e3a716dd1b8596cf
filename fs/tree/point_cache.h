/*
 * Resolved points, so that the files of one share the work. A point is resolved for its values when
 * it is first listed or read, and again only if a file needs its full detail, which costs several
 * times as much.
 */
#pragma once

#include "fs/tree/kind.h"

extern const struct cache_type point_cache;

/*
 * The caller lets it go. With `is_listed`, a request that names nothing does not fail: its point
 * has a note and no sites.
 */
const struct point *point_hold(struct visit *visit, const struct request *request, bool is_listed);
