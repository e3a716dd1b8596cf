/* Single lines of source, for positions. A quoter keeps the files that it has read, for a while. */
#pragma once

#include "resolver/resolver.h"

struct quoter;

struct quoter *quoter_create(struct resolver *resolver);
void quoter_destroy(struct quoter *quoter);
/* It lasts until the next call. Fails if the file is absent, or not what the image was built from.
 */
const struct text_line *quoter_line(struct quoter *quoter, const struct position *position,
				    struct error *error);
