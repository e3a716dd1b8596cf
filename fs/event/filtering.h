/* Turns a filter as people write it into one that the kernel takes, for the fields of one probe. */
#pragma once

#include "fs/event/plan.h"

/* A name that took a search of the whole image. */
struct searched_name {
	const char *name;
	struct enumerator enumerator;
	const char *failure; /* or NULL */
};

/* For all probes of one answer. Zeroed but for the filter, it is ready. */
struct filtering {
	const char *filter;
	string_vec warnings; /* they may repeat */
	VEC(struct searched_name) searched;
};

/* What it does not understand it leaves as it is, for the kernel to judge. */
const char *filter_for_probe(struct filtering *filtering, const struct probe *probe);
