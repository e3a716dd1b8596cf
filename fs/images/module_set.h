/* The modules that a build has, and whether their files have since become another build's. */
#pragma once

#include "resolver/locate/modules.h"

struct module_set {
	struct module_list *list;
	uint64_t stamp; /* changes when a module comes, goes or is rebuilt */

	/* For module_set_has_changed(). */
	const string_vec *folders;
	uint64_t files_state; /* as they were listed */
	/* Of folders and files: when the set was last judged, and at the last look. */
	uint64_t judged_state, seen_state;
	uint64_t seen_folders_state;
	size_t looks_to_skip;
	bool has_changed;
};

/* Of at most `most` modules. `folders` must outlive it. False if the job has failed. */
bool module_set_find(struct module_set *set, const struct image *kernel, const string_vec *folders,
		     size_t most);
void module_set_release(struct module_set *set);
/*
 * For one thread to call each second: a change counts once two calls have seen the same. Of a set
 * that is not in use, a change that shows in none of its folders may be found some calls later.
 */
bool module_set_has_changed(struct module_set *set, bool is_in_use);
