/* From the path of a file in the tree back to what it asks for. */
#pragma once

#include "fs/explain/reading_room.h"

/* Fills a zeroed query. The path may be a point's folder, too. */
bool query_of_path(struct reading_room *room, const char *path, const struct target **target,
		   struct query *query, struct arena *arena, struct error *error);
