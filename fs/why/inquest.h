/* --why: the thinking behind `apply why`. See casebook.h. */
#pragma once

#include "fs/explain/reading_room.h"

/* As exit statuses. */
enum inquest_outcome {
	INQUEST_FOUND = 0,	/* the room's output names the origin */
	INQUEST_INCOMPLETE = 1, /* it says how far we got */
	INQUEST_MISUSED = 2,	/* the error says what is wrong with the question */
	INQUEST_GOES_ON = 3,	/* it is the plan for one more run */
};

enum inquest_outcome inquest_step(struct reading_room *room, const char *casebook_path,
				  struct error *error);
