#include "fs/shelf/shelf.h"

#include <pthread.h>

#include "resolver/base/clock.h"
#include "resolver/locate/download.h"

enum {
	MIN_ID_DIGITS = 16,
	MAX_ID_DIGITS = 128,
};

struct shelf {
	enum shelf_kind kind;
	const char *path;
	const struct settings *settings;
	uint32_t limit;

	pthread_mutex_t lock; /* for all that follows */
	build_vec builds;
	uint64_t serials;
	uint64_t changed_at;
	struct text passed_over;
	struct numbering numbering;
};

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
		build_destroy(build);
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

void shelf_close_surplus(struct shelf *shelf)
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
		shelf_close_surplus(shelf);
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

		build = build_create(&(struct found_kernel){.build_id = build_id, .path = name},
				     shelf->settings, shelf->limit);
		build->is_fetched = true;
		build->last_use = clock_nanoseconds(CLOCK_MONOTONIC);
		add_build(shelf, build);
		surplus = remove_surplus_fetched(shelf);
	}
	pthread_mutex_unlock(&shelf->lock);
	build_destroy(surplus);
	if (!build)
		error_set(error, ENOENT, "no kernel in %s has that build id; put it there%s",
			  shelf->path, downloads_are_enabled() ? "" : ", or set DEBUGINFOD_URLS");
	return build;
}

void shelf_replace(struct shelf *shelf, struct build *leaving, struct build *coming)
{
	struct build *fetched = NULL;

	pthread_mutex_lock(&shelf->lock);
	if (coming && coming->build_id && !leaving)
		leaving = fetched = hold_with_id(shelf, coming->build_id);
	if (leaving)
		remove_build(shelf, leaving);
	if (coming)
		add_build(shelf, coming);
	if (shelf->kind != SHELF_FIXED)
		note_change(shelf);
	pthread_mutex_unlock(&shelf->lock);
	if (fetched)
		drop_hold(shelf, fetched);
	if (coming)
		drop_hold(shelf, coming);
}

void shelf_note_passed_over(struct shelf *shelf, struct text passed_over)
{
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

struct shelf *shelf_create(enum shelf_kind kind, const char *path, const struct settings *settings,
			   uint32_t limit)
{
	struct shelf *shelf = xcalloc(1, sizeof(*shelf));

	shelf->kind = kind;
	shelf->path = path;
	shelf->settings = settings;
	shelf->limit = limit;
	if (kind == SHELF_FOLDER)
		note_change(shelf);
	return shelf;
}

void shelf_destroy(struct shelf *shelf)
{
	vec_each(build, &shelf->builds) {
		numbering_take_back(&shelf->numbering, &(*build)->numbers);
		build_destroy(*build);
	}
	free(shelf->builds.items);
	text_release(&shelf->passed_over);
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
