/* What the tools share that show tests the inside of the resolver. */
#pragma once

#include <stdio.h>

#include "fs/event/spelling.h"
#include "resolver/browse/parts.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/locate/gather.h"
#include "resolver/site/body.h"

/* The image is the first argument. */
static inline struct resolver *open_or_exit(bool is_used_right, char **arguments, const char *usage)
{
	struct error error;

	if (!is_used_right) {
		fprintf(stderr, "usage: %s\n", usage);
		exit(2);
	}
	struct image *image = image_open(arguments[1], &(struct image_options){0}, &error);
	struct resolver *resolver =
		image ? resolver_create(image, NULL,
					&(struct resolver_options){.dialect = &tracefs_dialect},
					&error)
		      : NULL;

	if (!resolver) {
		fprintf(stderr, "%s\n", error.text);
		exit(1);
	}
	return resolver;
}

static inline const char *flow_name(enum flow flow)
{
	static const char *const names[] = {
		[FLOW_NEXT] = "next",	  [FLOW_CALL] = "call", [FLOW_JUMP] = "jump",
		[FLOW_RETURN] = "return", [FLOW_TRAP] = "trap",
	};

	return names[flow];
}
