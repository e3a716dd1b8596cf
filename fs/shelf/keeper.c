#include "fs/shelf/keeper.h"

#include <unistd.h>

#include "resolver/base/clock.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/gather.h"

enum {
	AWAIT_MILLISECONDS = 200
};

struct keeper {
	struct shelf *shelf;
	const char *path;
	const struct settings *settings;
	uint32_t limit;
	struct survey *survey; /* of a folder */
	/* Of the followed file: at the last look, when last opened, and when that last failed. */
	uint64_t seen_state, opened_state, failed_state;
	struct arena arena;
};

static bool still_serves(struct build *build, const struct found_kernel *kernel)
{
	return str_equal(build->path, kernel->path) &&
	       str_equal(build->debug_path ?: "", kernel->debug_path ?: "") &&
	       !(catalog_is_outdated(build->catalog) && !build_is_under_way(build->path));
}

static void take_survey(struct keeper *keeper)
{
	AUTO_ARENA struct arena arena = {0};
	struct text passed_over = {0};
	found_kernel_vec kernels = survey_take(keeper->survey, &passed_over, &arena);
	build_vec builds = shelf_hold_all(keeper->shelf, &arena);

	for (size_t known = 0, found = 0; known < builds.count || found < kernels.count;) {
		int order = known == builds.count    ? 1
			    : found == kernels.count ? -1
						     : strcmp(builds.items[known]->build_id,
							      kernels.items[found].build_id);
		struct build *build = order <= 0 ? builds.items[known++] : NULL;
		const struct found_kernel *kernel = order >= 0 ? &kernels.items[found++] : NULL;

		if (!build || !kernel || !still_serves(build, kernel))
			shelf_replace(keeper->shelf, build,
				      kernel ? build_create(kernel, keeper->settings, keeper->limit)
					     : NULL);
		if (build)
			shelf_let_go(keeper->shelf, build);
	}
	shelf_note_passed_over(keeper->shelf, passed_over);
}

static void open_newer_build(struct keeper *keeper, struct build *current, uint64_t state,
			     bool is_outdated)
{
	struct error error;
	struct build *build = build_open(keeper->path, keeper->settings, keeper->limit, &error);

	if (job_has_failed() || file_state(keeper->path) != state ||
	    build_is_under_way(keeper->path)) {
		build_destroy(build);
		return;
	}
	keeper->opened_state = state;
	if (!build) {
		keeper->failed_state = state;
		log_line("the earlier build stays: %s", error.text);
	} else if (build->numbers.seed == current->numbers.seed && !is_outdated) {
		build_destroy(build);
	} else {
		shelf_replace(keeper->shelf, current, build);
		log_line("%s: now serving its new build", keeper->path);
	}
}

static void follow_image(struct keeper *keeper)
{
	uint64_t state = file_state(keeper->path);
	bool is_steady = state && state == keeper->seen_state && state != keeper->failed_state;
	struct build *current = shelf_hold_current(keeper->shelf);
	bool is_outdated = catalog_is_outdated(current->catalog);

	keeper->seen_state = state;
	if (is_steady && (state != keeper->opened_state || is_outdated) &&
	    !build_is_under_way(keeper->path))
		open_newer_build(keeper, current, state, is_outdated);
	shelf_let_go(keeper->shelf, current);
}

static bool start_folder(struct keeper *keeper, struct error *error)
{
	const struct settings *settings = keeper->settings;

	if (settings->kernel_version || settings->btf || settings->symbols ||
	    (settings->debuginfo && !path_is_folder(settings->debuginfo)))
		return error_fail(
			error, EINVAL,
			"%s: is a directory, and kernel=, symbols=, btf= and debuginfo=FILE "
			"are for one image",
			keeper->path);
	if (access(keeper->path, R_OK | X_OK))
		return error_fail(error, errno, "%s: %s", keeper->path, strerror(errno));
	keeper->survey = survey_create(keeper->path);
	take_survey(keeper);
	return job_check(error);
}

static bool start_following(struct keeper *keeper, const char *name, struct error *error)
{
	if (names_build_id(name))
		return error_fail(error, EINVAL, "follow needs a file; %s never changes", name);
	if (image_is_unfinished(name))
		log_line("%s: waiting until it is finished", name);
	while (image_is_unfinished(name) && !job_has_failed())
		pause_milliseconds(AWAIT_MILLISECONDS);
	keeper->opened_state = file_state(name);
	return true;
}

static bool start_single(struct keeper *keeper, const char *name, struct error *error)
{
	if (keeper->settings->follow && !start_following(keeper, name, error))
		return false;
	struct build *build = build_open(name, keeper->settings, keeper->limit, error);

	if (build)
		shelf_replace(keeper->shelf, NULL, build);
	return build;
}

struct keeper *keeper_start(const char *name, const struct settings *settings, uint32_t limit,
			    struct error *error)
{
	struct keeper *keeper = xcalloc(1, sizeof(*keeper));
	bool is_folder = path_is_folder(name);
	enum shelf_kind kind = is_folder	  ? SHELF_FOLDER
			       : settings->follow ? SHELF_FOLLOWING
						  : SHELF_FIXED;

	keeper->path = (is_folder ? path_absolute : path_from_root)(name, &keeper->arena);
	keeper->settings = settings;
	keeper->limit = limit;
	keeper->shelf = shelf_create(kind, keeper->path, settings, limit);
	if (is_folder ? start_folder(keeper, error) : start_single(keeper, name, error))
		return keeper;
	keeper_stop(keeper);
	return NULL;
}

void keeper_stop(struct keeper *keeper)
{
	shelf_destroy(keeper->shelf);
	survey_destroy(keeper->survey);
	arena_release(&keeper->arena);
	free(keeper);
}

struct shelf *keeper_shelf(const struct keeper *keeper)
{
	return keeper->shelf;
}

void keeper_watch(struct keeper *keeper)
{
	if (shelf_kind(keeper->shelf) == SHELF_FOLLOWING) {
		follow_image(keeper);
	} else if (shelf_kind(keeper->shelf) == SHELF_FOLDER) {
		take_survey(keeper);
		shelf_close_surplus(keeper->shelf);
	}
}
