/* The values of an event or a frame, as text or as JSON. */
#pragma once

#include "fs/explain/reading_room.h"

struct shown_value {
	const char *name;
	const char *printed;
	const struct field *field; /* NULL if it is not known what it means */
};

struct shown_values {
	const struct target *target; /* may be NULL, if no value has a field */
	size_t count;
	struct shown_value items[MAX_ARGUMENTS];
};

/* " NAME=VALUE" for each; or the members "values" and "readable", each after a comma. */
void values_add(struct reading_room *room, const struct shown_values *values);
