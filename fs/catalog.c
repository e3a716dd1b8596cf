/*
 * Whoever reads an image holds its slot, and for a module the kernel's too. So a kernel that nobody
 * holds has no module in use, and can be closed with all of them.
 */
#include "fs/catalog.h"

#include "fs/event/spelling.h"
#include "fs/images/module_set.h"
#include "resolver/base/clock.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/log.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/gather.h"
#include "resolver/locate/module_functions.h"

enum {
	MAX_IDLE_MODULES = 8,
	/* How long an image that was touched waits for its readers, to be opened again. */
	DRAIN_MILLISECONDS = 2000,
	DRAIN_STEP_MILLISECONDS = 5,
};

struct modules {
	struct module_set set;
	struct slot *slots; /* one for each in the list */
};

struct catalog {
	struct opener opener;
	uint32_t limit;
	struct slot mounted;
	string_vec module_folders;
	struct lazy modules;
	struct lazy module_functions;
	pthread_mutex_t lock;			 /* for what follows, and each slot's holders */
	struct slot *idle[MAX_IDLE_MODULES + 1]; /* oldest first */
	size_t idle_count;
	uint64_t staleness_hash, stale_since;
	struct arena arena;
};

struct catalog *catalog_create(const char *name, const char *build_id,
			       const struct settings *settings, uint32_t limit)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));
	struct arena *arena = &catalog->arena;
	struct resolver_options options = {
		.rules = {settings->anchor_text, settings->machine, settings->target_path,
			  settings->kernel_version},
		.sources = sources_create(settings->source),
		.dialect = &tracefs_dialect,
		.no_inlines = settings->no_inlines,
		.unchecked = settings->unchecked,
	};

	name = arena_strdup(arena, name);
	catalog->opener = (struct opener){
		.name = name,
		.absolute_name = names_build_id(name) ? name : path_from_root(name, arena),
		.build_id = build_id ? arena_strdup(arena, build_id) : NULL,
		.settings = settings,
		.options = options,
		.mounted = &catalog->mounted.open,
	};
	catalog->limit = limit;
	catalog->mounted.opener = &catalog->opener;
	return catalog;
}

struct catalog *catalog_open(const char *name, const struct settings *settings, uint32_t limit,
			     struct error *error)
{
	struct catalog *catalog = catalog_create(name, NULL, settings, limit);

	if (catalog_hold(catalog, 0, error) && catalog_let_go(catalog, 0, error))
		return catalog;
	catalog_close(catalog);
	return NULL;
}

void catalog_close(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	catalog_close_idle(catalog, true);
	if (modules) {
		for (size_t i = 0; i < modules->set.list->files.count; i++)
			slot_release(&modules->slots[i]);
		module_set_release(&modules->set);
		free(modules->slots);
		free(modules);
	}
	slot_release(&catalog->mounted);
	sources_destroy(catalog->opener.options.sources);
	arena_release(&catalog->arena);
	free(catalog);
}

const struct settings *catalog_settings(const struct catalog *catalog)
{
	return catalog->opener.settings;
}

static void *find_modules(void *context)
{
	struct catalog *catalog = context;
	struct module_set set;

	if (!module_set_find(&set, catalog->mounted.open.target.image, &catalog->module_folders,
			     catalog->limit - 1))
		return NULL;
	struct modules *modules = xcalloc(1, sizeof(*modules));

	modules->set = set;
	modules->slots = xcalloc(set.list->files.count + 1, sizeof(*modules->slots));
	for (size_t i = 0; i < set.list->files.count; i++) {
		modules->slots[i].opener = &catalog->opener;
		modules->slots[i].file = &set.list->files.items[i];
	}
	return modules;
}

static const struct module_set *module_set_of(struct catalog *catalog)
{
	static struct module_list no_list;
	static const struct module_set none = {.list = &no_list};
	const struct modules *modules = lazy_get(&catalog->modules, find_modules, catalog);

	return modules ? &modules->set : &none;
}

const struct module_list *catalog_modules(struct catalog *catalog)
{
	return module_set_of(catalog)->list;
}

uint64_t catalog_modules_stamp(struct catalog *catalog)
{
	return module_set_of(catalog)->stamp;
}

static void *read_module_functions(void *context)
{
	struct catalog *catalog = context;

	return module_functions_create(catalog->mounted.open.target.image,
				       catalog_modules(catalog));
}

u32_vec catalog_modules_with_function(struct catalog *catalog, const char *name, bool is_glob,
				      struct arena *arena)
{
	const struct module_functions *functions =
		lazy_get(&catalog->module_functions, read_module_functions, catalog);

	return functions ? module_functions_find(functions, name, is_glob, arena) : (u32_vec){0};
}

void catalog_suggest_module_function(struct catalog *catalog, struct nearest *nearest)
{
	const struct module_functions *functions =
		lazy_get(&catalog->module_functions, read_module_functions, catalog);

	if (functions)
		module_functions_suggest(functions, nearest);
}

static void remove_idle(struct catalog *catalog, size_t index)
{
	for (catalog->idle_count--; index < catalog->idle_count; index++)
		catalog->idle[index] = catalog->idle[index + 1];
}

/* With the lock. */
static struct resolver *take_oldest_idle(struct catalog *catalog)
{
	if (!catalog->idle_count)
		return NULL;
	struct slot *slot = catalog->idle[0];

	remove_idle(catalog, 0);
	return slot_empty(slot);
}

static void close_idle_modules(struct catalog *catalog)
{
	for (;;) {
		pthread_mutex_lock(&catalog->lock);
		struct resolver *oldest = take_oldest_idle(catalog);

		pthread_mutex_unlock(&catalog->lock);
		if (!oldest)
			return;
		resolver_destroy(oldest);
	}
}

static size_t count_holders(struct catalog *catalog, const struct slot *slot)
{
	pthread_mutex_lock(&catalog->lock);
	size_t holders = slot->holders;

	pthread_mutex_unlock(&catalog->lock);
	return holders;
}

static void close_kernel(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	close_idle_modules(catalog);
	for (size_t i = 0; modules && i < modules->set.list->files.count; i++)
		slot_release_pins(&modules->slots[i]);
	module_functions_destroy(atomic_exchange(&catalog->module_functions.value, NULL));
	resolver_destroy(slot_empty(&catalog->mounted));
}

void catalog_close_idle(struct catalog *catalog, bool has_kernel)
{
	/* Whoever has that lock is using the catalog, perhaps for a long download. */
	if (pthread_mutex_trylock(&catalog->mounted.opening))
		return;
	if (has_kernel && !count_holders(catalog, &catalog->mounted))
		close_kernel(catalog);
	else
		close_idle_modules(catalog);
	pthread_mutex_unlock(&catalog->mounted.opening);
}

bool catalog_is_open(const struct catalog *catalog)
{
	return catalog->mounted.is_open;
}

static bool open_slot(struct catalog *catalog, struct slot *slot, struct error *error)
{
	const struct target *target = &slot->open.target;
	bool is_first_of_all = !catalog->mounted.open.stamp;

	if (!slot_open(slot, error))
		return false;
	if (is_first_of_all) {
		catalog->module_folders = module_folders(
			target->image, catalog->opener.settings->modules, &catalog->arena);
		vec_each(warning, resolver_warnings(target->resolver)) {
			if (!catalog->opener.settings->is_quiet)
				log_line("%s", *warning);
		}
	}
	return true;
}

static bool await_sole_holder(struct catalog *catalog, const struct slot *slot)
{
	for (long waited = 0; count_holders(catalog, slot) > 1; waited += DRAIN_STEP_MILLISECONDS) {
		if (waited >= DRAIN_MILLISECONDS || job_has_failed())
			return false;
		pause_milliseconds(DRAIN_STEP_MILLISECONDS);
	}
	return true;
}

static void reopen_if_same(struct catalog *catalog, struct slot *slot)
{
	struct image *image = slot_find_same_build(slot);

	if (!image)
		return;
	if (!await_sole_holder(catalog, slot)) {
		image_close(image);
		return;
	}
	/* They refer to the kernel's resolver. */
	if (!slot->file)
		close_idle_modules(catalog);
	slot_fill_again(slot, image);
}

static void add_holder(struct catalog *catalog, struct slot *slot)
{
	pthread_mutex_lock(&catalog->lock);
	slot->holders++;
	for (size_t i = 0; i < catalog->idle_count; i++) {
		if (catalog->idle[i] == slot)
			remove_idle(catalog, i);
	}
	pthread_mutex_unlock(&catalog->lock);
}

static void remove_holder(struct catalog *catalog, struct slot *slot)
{
	struct resolver *oldest = NULL;

	pthread_mutex_lock(&catalog->lock);
	if (!--slot->holders && slot->file && slot->is_open)
		catalog->idle[catalog->idle_count++] = slot;
	if (catalog->idle_count > MAX_IDLE_MODULES)
		oldest = take_oldest_idle(catalog);
	pthread_mutex_unlock(&catalog->lock);
	resolver_destroy(oldest);
}

static bool hold_slot(struct catalog *catalog, struct slot *slot, bool must_be_intact,
		      struct error *error)
{
	bool is_usable = true;

	pthread_mutex_lock(&slot->opening);
	add_holder(catalog, slot);
	if (!slot->is_open) {
		is_usable = slot->open.problem || open_slot(catalog, slot, error);
	} else if (!image_check(slot->open.target.image, error)) {
		reopen_if_same(catalog, slot);
		is_usable = slot_is_intact(slot, error) || !must_be_intact;
	}
	if (!is_usable)
		remove_holder(catalog, slot);
	pthread_mutex_unlock(&slot->opening);
	return is_usable;
}

const struct open_image *catalog_hold_as_it_was(struct catalog *catalog, struct error *error)
{
	return hold_slot(catalog, &catalog->mounted, false, error) ? &catalog->mounted.open : NULL;
}

static struct slot *module_slot(struct catalog *catalog, uint32_t number, struct error *error)
{
	struct modules *modules = lazy_get(&catalog->modules, find_modules, catalog);

	if (!job_check(error))
		return NULL;
	if (modules && number <= modules->set.list->files.count)
		return &modules->slots[number - 1];
	error_set(error, ESTALE, "no such module");
	return NULL;
}

const struct open_image *catalog_hold(struct catalog *catalog, uint32_t number, struct error *error)
{
	if (!hold_slot(catalog, &catalog->mounted, true, error))
		return NULL;
	if (!number)
		return &catalog->mounted.open;
	struct slot *slot = module_slot(catalog, number, error);

	if (slot && hold_slot(catalog, slot, true, error))
		return &slot->open;
	remove_holder(catalog, &catalog->mounted);
	return NULL;
}

bool catalog_let_go(struct catalog *catalog, uint32_t number, struct error *error)
{
	bool is_sound = slot_is_intact(&catalog->mounted, error);

	if (number) {
		struct modules *modules = lazy_peek(&catalog->modules);
		struct slot *slot = &modules->slots[number - 1];

		is_sound = is_sound && slot_is_intact(slot, error);
		remove_holder(catalog, slot);
	}
	remove_holder(catalog, &catalog->mounted);
	return is_sound;
}

/* Whether holding it would open nothing, or must be tried to see if it can be read again. */
static bool is_worth_checking(const struct slot *slot)
{
	return slot->is_open || slot->staleness.is_rewritten;
}

bool catalog_check(struct catalog *catalog, uint32_t number, struct error *error)
{
	const struct modules *modules = lazy_peek(&catalog->modules);

	if (!modules || number > modules->set.list->files.count ||
	    (number && !is_worth_checking(&modules->slots[number - 1])))
		number = 0;
	return !is_worth_checking(&catalog->mounted) ||
	       (catalog_hold(catalog, number, error) && catalog_let_go(catalog, number, error));
}

uint64_t catalog_tell_staleness(struct catalog *catalog, struct text *text)
{
	const char *cure = catalog->opener.settings->follow
				   ? "the new build is served once it is finished"
				   : "mount it again, or with -o follow";
	struct modules *modules = lazy_peek(&catalog->modules);
	size_t start = text->length;

	staleness_tell(&catalog->mounted.staleness, cure, text);
	for (size_t i = 0; modules && i < modules->set.list->files.count; i++)
		staleness_tell(&modules->slots[i].staleness, cure, text);
	const char *lines = text_string(text) + start;
	uint64_t hash = *lines ? hash_string(0, lines) : 0;

	pthread_mutex_lock(&catalog->lock);
	if (hash != catalog->staleness_hash)
		catalog->stale_since = clock_nanoseconds(CLOCK_REALTIME);
	catalog->staleness_hash = hash;
	uint64_t since = catalog->stale_since;

	pthread_mutex_unlock(&catalog->lock);
	return since;
}

void catalog_log_staleness(struct catalog *catalog)
{
	AUTO_TEXT struct text text = {0};

	catalog_tell_staleness(catalog, &text);
	if (text.length)
		slot_log(&catalog->mounted, text_string(&text));
}

bool catalog_is_outdated(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	return catalog->mounted.staleness.is_rewritten ||
	       (modules && module_set_has_changed(&modules->set, catalog_is_open(catalog)));
}
