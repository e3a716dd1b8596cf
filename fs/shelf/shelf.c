#include "fs/shelf/shelf.h"

#include <pthread.h>
#include <unistd.h>

#include "fs/mount_options.h"
#include "fs/shelf/survey.h"
#include "resolver/base/clock.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/locate/download.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/folders.h"

enum {
	AWAIT_MILLISECONDS = 200,
	MIN_ID_DIGITS = 16,
	MAX_ID_DIGITS = 128,
};

struct shelf {
	enum shelf_kind kind;
	const char *path;
	const struct settings *settings;
	uint32_t limit;
	struct arena arena;

	/* The watching thread's own. */
	struct survey *survey;
	/* Of the followed file: at the last look, when last opened, and when that last failed. */
	uint64_t seen_state, opened_state, failed_state;

	pthread_mutex_t lock; /* for all that follows */
	build_vec builds;
	uint64_t serials;
	uint64_t changed_at;
	struct text passed_over;
	struct numbering numbering;
};

static void destroy_build(struct build *build)
{
	if (!build)
		return;
	if (build->catalog)
		catalog_close(build->catalog);
	arena_release(&build->arena);
	free(build);
}

/* Its `mount-options` name its own files, in place of the folder or the link that was mounted. */
static struct build *create_build(const struct shelf *shelf, const char *path,
				  const char *debug_path)
{
	struct build *build = xcalloc(1, sizeof(*build));
	struct arena *arena = &build->arena;
	const char *given = strchr(shelf->settings->mount_options ?: "\n", '\n') + 1;
	string_vec added = {0};

	build->path = arena_strdup(arena, path);
	build->debug_path = debug_path ? arena_strdup(arena, debug_path) : NULL;
	build->settings = *shelf->settings;
	build->settings.follow = shelf->kind != SHELF_FIXED;
	if (debug_path && !build->settings.debuginfo) {
		build->settings.debuginfo = build->debug_path;
		vec_push(arena, &added, arena_printf(arena, "debuginfo=%s", debug_path));
	}
	build->settings.mount_options =
		arena_printf(arena, "%s%s", mount_options_spell(path, &added, arena), given);
	return build;
}

/* With the lock. The caller holds it. */
static void add_build(struct shelf *shelf, struct build *build)
{
	build->serial = shelf->serials++;
	build->holders = 1;
	vec_push(NULL, &shelf->builds, build);
}

static void note_change(struct shelf *shelf)
{
	uint64_t now = clock_nanoseconds(CLOCK_REALTIME);

	shelf->changed_at = MAX(now, shelf->changed_at + 1);
}

/* With the lock, for a build that is held. It lives until the last holder lets it go. */
static void remove_build(struct shelf *shelf, struct build *build)
{
	vec_each(known, &shelf->builds) {
		if (*known == build)
			*known = shelf->builds.items[--shelf->builds.count];
	}
	build->has_left = true;
	numbering_take_back(&shelf->numbering, &build->numbers);
}

static void drop_hold(struct shelf *shelf, struct build *build)
{
	pthread_mutex_lock(&shelf->lock);
	bool is_over = !--build->holders && build->has_left;

	pthread_mutex_unlock(&shelf->lock);
	if (is_over)
		destroy_build(build);
}

/* Holds the idle kernel that has been so longest, if that is too long, or there are too many. */
static struct build *hold_surplus_kernel(struct shelf *shelf)
{
	uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
	struct build *oldest = NULL;
	size_t idle = 0;

	pthread_mutex_lock(&shelf->lock);
	vec_each(build, &shelf->builds) {
		if ((*build)->holders || !catalog_is_open((*build)->catalog))
			continue;
		idle++;
		if (!oldest || (*build)->last_use < oldest->last_use)
			oldest = *build;
	}
	if (oldest && idle <= MAX_IDLE_KERNELS &&
	    oldest->last_use + IDLE_KERNEL_SECONDS * NANOSECONDS_PER_SECOND > now)
		oldest = NULL;
	if (oldest)
		oldest->holders++;
	pthread_mutex_unlock(&shelf->lock);
	return oldest;
}

static void close_surplus_kernels(struct shelf *shelf)
{
	bool is_closed = true;

	for (struct build *build; is_closed && (build = hold_surplus_kernel(shelf));) {
		catalog_close_idle(build->catalog, true);
		is_closed = !catalog_is_open(build->catalog);
		drop_hold(shelf, build);
		memory_give_back();
	}
}

void shelf_let_go(struct shelf *shelf, struct build *build)
{
	bool may_add_idle = shelf->kind == SHELF_FOLDER && catalog_is_open(build->catalog);

	drop_hold(shelf, build);
	if (may_add_idle)
		close_surplus_kernels(shelf);
}

struct build *shelf_hold_current(struct shelf *shelf)
{
	pthread_mutex_lock(&shelf->lock);
	struct build *build = shelf->builds.items[0];

	build->holders++;
	pthread_mutex_unlock(&shelf->lock);
	return build;
}

struct build *shelf_hold(struct shelf *shelf, uint32_t number, uint32_t *own, struct error *error)
{
	_Static_assert(offsetof(struct build, numbers) == 0, "a borrower is its build");

	*own = number;
	if (shelf->kind == SHELF_FIXED)
		return shelf_hold_current(shelf);
	pthread_mutex_lock(&shelf->lock);
	struct build *build = (struct build *)numbering_find(&shelf->numbering, number, own);

	if (build) {
		build->holders++;
		build->last_use = clock_nanoseconds(CLOCK_MONOTONIC);
	}
	pthread_mutex_unlock(&shelf->lock);
	if (!build)
		error_set(error, ESTALE, "that build is no longer served");
	return build;
}

bool shelf_number(struct shelf *shelf, struct build *build, uint32_t own, uint32_t *number,
		  struct error *error)
{
	*number = own;
	if (shelf->kind == SHELF_FIXED)
		return true;
	pthread_mutex_lock(&shelf->lock);
	bool has_left = build->has_left;

	if (!has_left)
		*number = numbering_lend(&shelf->numbering, &build->numbers, own);
	pthread_mutex_unlock(&shelf->lock);
	if (has_left)
		return error_fail(error, ESTALE, "that build is no longer served");
	return *number != NO_INDEX ||
	       error_fail(error, EIO, "too many kernels and modules are in use at once");
}

void shelf_count_references(struct shelf *shelf, uint32_t number, int64_t references)
{
	pthread_mutex_lock(&shelf->lock);
	numbering_count(&shelf->numbering, number, references);
	pthread_mutex_unlock(&shelf->lock);
}

static int compare_ids(const void *left, const void *right)
{
	return strcmp((*(struct build *const *)left)->build_id,
		      (*(struct build *const *)right)->build_id);
}

static build_vec hold_builds(struct shelf *shelf, bool has_fetched, struct arena *arena)
{
	build_vec builds = {0};

	pthread_mutex_lock(&shelf->lock);
	vec_each(build, &shelf->builds) {
		if ((*build)->is_fetched && !has_fetched)
			continue;
		(*build)->holders++;
		vec_push(arena, &builds, *build);
	}
	pthread_mutex_unlock(&shelf->lock);
	return builds;
}

build_vec shelf_hold_all(struct shelf *shelf, struct arena *arena)
{
	build_vec builds = hold_builds(shelf, false, arena);

	vec_sort(&builds, compare_ids);
	return builds;
}

/* With the lock. */
static struct build *hold_with_id(struct shelf *shelf, const char *build_id)
{
	vec_each(build, &shelf->builds) {
		if (str_equal((*build)->build_id, build_id)) {
			(*build)->holders++;
			return *build;
		}
	}
	return NULL;
}

static struct build *create_unopened(const struct shelf *shelf, const struct found_kernel *kernel)
{
	struct build *build = create_build(shelf, kernel->path, kernel->debug_path);

	build->build_id = arena_strdup(&build->arena, kernel->build_id);
	build->release = kernel->release ? arena_strdup(&build->arena, kernel->release) : NULL;
	build->numbers.seed = hash_string(0, kernel->build_id);
	build->catalog =
		catalog_create(build->path, build->build_id, &build->settings, shelf->limit);
	return build;
}

/* With the lock. Clients choose these ids, so the one that has lain longest makes room. */
static struct build *remove_surplus_fetched(struct shelf *shelf)
{
	struct build *oldest = NULL;
	size_t count = 0;

	vec_each(build, &shelf->builds) {
		count += (*build)->is_fetched;
		if ((*build)->is_fetched && !(*build)->holders &&
		    (!oldest || (*build)->last_use < oldest->last_use))
			oldest = *build;
	}
	if (count <= MAX_FETCHED_KERNELS || !oldest)
		return NULL;
	remove_build(shelf, oldest);
	return oldest;
}

static bool is_build_id(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return !name[digits] && digits % 2 == 0 && digits >= MIN_ID_DIGITS &&
	       digits <= MAX_ID_DIGITS;
}

struct build *shelf_hold_by_id(struct shelf *shelf, const char *build_id, struct error *error)
{
	struct build *surplus = NULL;

	pthread_mutex_lock(&shelf->lock);
	struct build *build = hold_with_id(shelf, build_id);

	if (!build && is_build_id(build_id) && downloads_are_enabled()) {
		AUTO_FREE char *name = xprintf("build-id:%s", build_id);

		build = create_unopened(shelf,
					&(struct found_kernel){.build_id = build_id, .path = name});
		build->is_fetched = true;
		build->last_use = clock_nanoseconds(CLOCK_MONOTONIC);
		add_build(shelf, build);
		surplus = remove_surplus_fetched(shelf);
	}
	pthread_mutex_unlock(&shelf->lock);
	destroy_build(surplus);
	if (!build)
		error_set(error, ENOENT, "no kernel in %s has that build id; put it there%s",
			  shelf->path, downloads_are_enabled() ? "" : ", or set DEBUGINFOD_URLS");
	return build;
}

/* Either may be NULL. `old` is held, and stays so. */
static void replace_build(struct shelf *shelf, struct build *old, struct build *new)
{
	pthread_mutex_lock(&shelf->lock);
	struct build *fetched =
		new &&new->build_id && !old ? hold_with_id(shelf, new->build_id) : NULL;

	if (old || fetched)
		remove_build(shelf, old ?: fetched);
	if (new)
		add_build(shelf, new);
	if (shelf->kind != SHELF_FIXED)
		note_change(shelf);
	pthread_mutex_unlock(&shelf->lock);
	if (fetched)
		drop_hold(shelf, fetched);
	if (new)
		drop_hold(shelf, new);
}

static bool still_serves(struct build *build, const struct found_kernel *kernel)
{
	return str_equal(build->path, kernel->path) &&
	       str_equal(build->debug_path ?: "", kernel->debug_path ?: "") &&
	       !(catalog_is_outdated(build->catalog) && !build_is_under_way(build->path));
}

static void take_survey(struct shelf *shelf)
{
	AUTO_ARENA struct arena arena = {0};
	struct text passed_over = {0};
	found_kernel_vec kernels = survey_take(shelf->survey, &passed_over, &arena);
	build_vec builds = shelf_hold_all(shelf, &arena);

	for (size_t known = 0, found = 0; known < builds.count || found < kernels.count;) {
		int order = known == builds.count    ? 1
			    : found == kernels.count ? -1
						     : strcmp(builds.items[known]->build_id,
							      kernels.items[found].build_id);
		struct build *build = order <= 0 ? builds.items[known++] : NULL;
		const struct found_kernel *kernel = order >= 0 ? &kernels.items[found++] : NULL;

		if (!build || !kernel || !still_serves(build, kernel))
			replace_build(shelf, build, kernel ? create_unopened(shelf, kernel) : NULL);
		if (build)
			drop_hold(shelf, build);
	}
	pthread_mutex_lock(&shelf->lock);
	if (!str_equal(text_string(&passed_over), text_string(&shelf->passed_over)))
		note_change(shelf);
	text_release(&shelf->passed_over);
	shelf->passed_over = passed_over;
	pthread_mutex_unlock(&shelf->lock);
}

void shelf_tell_passed_over(struct shelf *shelf, struct text *text)
{
	pthread_mutex_lock(&shelf->lock);
	text_add(text, text_string(&shelf->passed_over));
	pthread_mutex_unlock(&shelf->lock);
}

/* A build that will give way lists its modules at once, before the next build gets at them. */
static struct build *open_build(const struct shelf *shelf, const char *name, struct error *error)
{
	struct build *build = create_build(shelf, name, NULL);

	build->catalog = catalog_open(name, &build->settings, shelf->limit, error);
	if (build->catalog && shelf->kind == SHELF_FOLLOWING) {
		const struct open_image *image = catalog_hold(build->catalog, 0, error);

		if (image) {
			build->numbers.seed =
				hash_number(image->stamp, catalog_modules_stamp(build->catalog));
			catalog_let_go(build->catalog, 0, error);
		}
	}
	if (build->catalog && job_check(error))
		return build;
	destroy_build(build);
	return NULL;
}

static void open_newer_build(struct shelf *shelf, struct build *current, uint64_t state,
			     bool is_outdated)
{
	struct error error;
	struct build *build = open_build(shelf, shelf->path, &error);

	if (job_has_failed() || file_state(shelf->path) != state ||
	    build_is_under_way(shelf->path)) {
		destroy_build(build);
		return;
	}
	shelf->opened_state = state;
	if (!build) {
		shelf->failed_state = state;
		log_line("the earlier build stays: %s", error.text);
	} else if (build->numbers.seed == current->numbers.seed && !is_outdated) {
		destroy_build(build);
	} else {
		replace_build(shelf, current, build);
		log_line("%s: now serving its new build", shelf->path);
	}
}

static void follow_image(struct shelf *shelf)
{
	uint64_t state = file_state(shelf->path);
	bool is_steady = state && state == shelf->seen_state && state != shelf->failed_state;
	struct build *current = shelf_hold_current(shelf);
	bool is_outdated = catalog_is_outdated(current->catalog);

	shelf->seen_state = state;
	if (is_steady && (state != shelf->opened_state || is_outdated) &&
	    !build_is_under_way(shelf->path))
		open_newer_build(shelf, current, state, is_outdated);
	drop_hold(shelf, current);
}

void shelf_watch(struct shelf *shelf)
{
	if (shelf->kind == SHELF_FOLLOWING) {
		follow_image(shelf);
	} else if (shelf->kind == SHELF_FOLDER) {
		take_survey(shelf);
		close_surplus_kernels(shelf);
	}
}

void shelf_rest(struct shelf *shelf)
{
	AUTO_ARENA struct arena arena = {0};
	build_vec builds = hold_builds(shelf, true, &arena);

	vec_each(build, &builds) {
		catalog_close_idle((*build)->catalog, false);
		if (shelf->kind == SHELF_FIXED)
			catalog_log_staleness((*build)->catalog);
		drop_hold(shelf, *build);
	}
}

static bool start_folder(struct shelf *shelf, struct error *error)
{
	const struct settings *settings = shelf->settings;

	if (settings->kernel_version || settings->btf || settings->symbols ||
	    (settings->debuginfo && !path_is_folder(settings->debuginfo)))
		return error_fail(error, EINVAL,
				  "%s: is a folder, and kernel=, symbols=, btf= and debuginfo=FILE "
				  "are for one image",
				  shelf->path);
	if (access(shelf->path, R_OK | X_OK))
		return error_fail(error, errno, "%s: %s", shelf->path, strerror(errno));
	shelf->survey = survey_create(shelf->path);
	note_change(shelf);
	take_survey(shelf);
	return job_check(error);
}

static bool start_following(struct shelf *shelf, const char *name, struct error *error)
{
	if (str_starts_with(name, "build-id:"))
		return error_fail(error, EINVAL, "follow needs a file; %s never changes", name);
	if (image_is_unfinished(name))
		log_line("%s: waiting until it is finished", name);
	while (image_is_unfinished(name) && !job_has_failed())
		pause_milliseconds(AWAIT_MILLISECONDS);
	shelf->opened_state = file_state(name);
	return true;
}

static bool start_single(struct shelf *shelf, const char *name, struct error *error)
{
	if (shelf->kind == SHELF_FOLLOWING && !start_following(shelf, name, error))
		return false;
	struct build *build = open_build(shelf, name, error);

	if (build)
		replace_build(shelf, NULL, build);
	return build;
}

struct shelf *shelf_open(const char *name, const struct settings *settings, uint32_t limit,
			 struct error *error)
{
	struct shelf *shelf = xcalloc(1, sizeof(*shelf));
	bool is_folder = path_is_folder(name);

	shelf->kind = is_folder ? SHELF_FOLDER : settings->follow ? SHELF_FOLLOWING : SHELF_FIXED;
	shelf->path = (is_folder ? path_absolute : path_from_root)(name, &shelf->arena);
	shelf->settings = settings;
	shelf->limit = limit;
	if (is_folder ? start_folder(shelf, error) : start_single(shelf, name, error))
		return shelf;
	shelf_close(shelf);
	return NULL;
}

void shelf_close(struct shelf *shelf)
{
	vec_each(build, &shelf->builds) {
		numbering_take_back(&shelf->numbering, &(*build)->numbers);
		destroy_build(*build);
	}
	free(shelf->builds.items);
	survey_destroy(shelf->survey);
	text_release(&shelf->passed_over);
	arena_release(&shelf->arena);
	free(shelf);
}

enum shelf_kind shelf_kind(const struct shelf *shelf)
{
	return shelf->kind;
}

const struct settings *shelf_settings(const struct shelf *shelf)
{
	return shelf->settings;
}

uint64_t shelf_changed_at(struct shelf *shelf)
{
	pthread_mutex_lock(&shelf->lock);
	uint64_t changed_at = shelf->changed_at;

	pthread_mutex_unlock(&shelf->lock);
	return changed_at;
}
