/* One site as every format sees it: whether it is given out, and how its parts are spelled. */
#pragma once

#include "fs/format/format.h"

bool site_is_given(const struct answer *answer, const struct site *site, bool at_boot);
size_t count_given_sites(const struct answer *answer, bool at_boot);
/* Why no definition has the site, or NULL if one does, if only at boot. */
const char *site_obstacle(const struct site *site);

const char *spell_place(const struct place *place, struct arena *arena);
/* Its place; or its address, if it has none. */
const char *site_label(const struct site *site, struct arena *arena);
/* FETCH:TYPE of a field that has a fetch. */
const char *spell_fetch(const struct field *field, struct arena *arena);
