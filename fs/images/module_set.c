#include "fs/images/module_set.h"

#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/locate/file_state.h"

enum {
	/* A folder may hold a hundred idle kernels, with thousands of modules each. */
	IDLE_MODULES_A_SECOND = 128
};

/* What changes when a module is added, without a walk over all folders. */
static uint64_t folders_state(const string_vec *folders)
{
	static const char *const names[] = {".", "modules.order", "modules.dep"};
	AUTO_ARENA struct arena arena = {0};
	uint64_t state = 0;

	vec_each(folder, folders) {
		for (size_t i = 0; i < COUNT_OF(names); i++)
			state = hash_number(state, file_state(arena_printf(&arena, "%s/%s", *folder,
									   names[i])));
	}
	return state;
}

static uint64_t list_stamp(const struct module_list *list)
{
	uint64_t stamp = 0;

	vec_each(file, &list->files)
		stamp = hash_number(hash_string(stamp, file->name), file->stamp);
	return stamp;
}

/* Unlike the stamp, it changes when a file gives way to one of the same size and time. */
static uint64_t files_state(const struct module_list *list)
{
	uint64_t state = 0;

	vec_each(file, &list->files) {
		if (!file->is_in_snapshot)
			state = hash_number(hash_string(state, file->name), file->state);
	}
	return state;
}

bool module_set_find(struct module_set *set, const struct image *kernel, const string_vec *folders,
		     size_t most)
{
	uint64_t state = folders_state(folders);
	struct module_list *list = module_list_create(kernel, folders);

	if (job_has_failed()) {
		module_list_destroy(list);
		return false;
	}
	*set = (struct module_set){
		.list = list,
		.stamp = list_stamp(list),
		.folders = folders,
		.files_state = files_state(list),
	};
	if (list->files.count > most) {
		log_line("only the first %zu of %zu modules are shown; choose with -o modules=DIR",
			 most, list->files.count);
		list->files.count = most;
	}
	vec_each(file, &list->files)
		state = hash_number(state, file->state);
	set->judged_state = state;
	return true;
}

void module_set_release(struct module_set *set)
{
	module_list_destroy(set->list);
}

/* A folder that was only touched is no change. */
static void judge(struct module_set *set, uint64_t state)
{
	struct module_list *list = module_list_create(NULL, set->folders);

	if (!job_has_failed()) {
		set->has_changed = files_state(list) != set->files_state;
		set->judged_state = state;
	}
	module_list_destroy(list);
}

bool module_set_has_changed(struct module_set *set, bool is_in_use)
{
	uint64_t state = folders_state(set->folders);
	uint64_t before = set->seen_state;

	if (!is_in_use && state == set->seen_folders_state && set->looks_to_skip) {
		set->looks_to_skip--;
		return set->has_changed;
	}
	set->seen_folders_state = state;
	vec_each(file, &set->list->files)
		state = hash_number(state, module_file_state(file));
	set->seen_state = state;
	set->looks_to_skip = state == before ? set->list->files.count / IDLE_MODULES_A_SECOND : 0;
	if (state != before)
		return false;
	if (state != set->judged_state)
		judge(set, state);
	return set->has_changed;
}
