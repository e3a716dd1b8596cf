#include "fs/catalog.h"

#include "fs/event/slots.h"
#include "fs/event/spelling.h"
#include "fs/staleness.h"
#include "resolver/base/clock.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/log.h"
#include "resolver/image/identity.h"
#include "resolver/image/pins.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/folders.h"
#include "resolver/locate/gather.h"
#include "resolver/locate/module_functions.h"

enum {
	MAX_IDLE_MODULES = 8,
	PINS_PER_MODULE = 2,
	/* How long an image that was touched waits for its readers, to be opened again. */
	DRAIN_MILLISECONDS = 2000,
	DRAIN_STEP_MILLISECONDS = 5,
};

struct slot {
	struct open_image open;
	const struct module_file *file; /* NULL for image 0 */
	pthread_mutex_t opening;	/* comes before the catalog's lock */
	size_t holders;
	atomic_bool is_open;
	atomic_bool problem_is_logged;
	struct staleness staleness;
	uint64_t refused_state; /* of files that were found to hold another build */
	uint64_t listed_state;	/* of a module's files, if the catalog follows them */
	struct pin *pins;	/* for a module's file and its debug file, once it has been open */
};

struct modules {
	struct module_list *list;
	struct slot *slots;
	uint64_t stamp, files_stamp;
	/* Of their files: as the list has them, and at the last look. */
	uint64_t state, seen_state;
	bool have_changed;
};

struct catalog {
	const char *name;
	const char *absolute_name;
	const char *build_id; /* or NULL */
	const struct settings *settings;
	uint32_t limit;
	struct resolver_options options;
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

static atomic_uint_fast64_t openings;

static uint64_t settings_stamp(const struct settings *settings)
{
	const char *const words[] = {PROBEFS_VERSION, settings->source, settings->target_path,
				     settings->group};
	const uint8_t flags[] = {settings->anchor_text, (uint8_t)settings->machine,
				 settings->no_inlines, settings->unchecked};
	uint64_t stamp = hash_bytes(0, flags, sizeof(flags));

	stamp = hash_number(hash_number(stamp, settings->kernel_version), settings->maxactive);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		stamp = hash_string(stamp, words[i]);
	return stamp;
}

/* A build id does not tell whether the file was stripped, which decides what nodes there are. */
static uint64_t image_stamp(const struct image *image, uint64_t seed)
{
	const struct mapping *code = image->code->mapping;
	uint64_t stamp = image->build_id ? hash_string(seed, image->build_id)
					 : hash_bytes(seed, code->data, code->size);

	if (image->given_btf.path)
		stamp = hash_bytes(stamp, image->given_btf.bytes.data, image->given_btf.bytes.size);
	if (image->code->has_listed_symbols)
		stamp = hash_number(stamp, symbol_table_size(image->code));
	return hash_number(hash_number(stamp, code->size), image->debug->mapping->size);
}

static bool check_settings(const struct settings *settings, const struct target *target,
			   struct error *error)
{
	if (settings->kernel_version && target->image->kind == IMAGE_KERNEL)
		return error_fail(
			error, EINVAL,
			"kernel= is for a program or a module alone; %s is a kernel, and shows "
			"what it takes",
			target->image->path);
	if (settings->maxactive && !slots_check(target, error))
		return error_fail(error, EINVAL, "maxactive=%u: %s", settings->maxactive,
				  error->text);
	return true;
}

static bool is_build_id(const char *name)
{
	return str_starts_with(name, "build-id:");
}

struct catalog *catalog_create(const char *name, const char *build_id,
			       const struct settings *settings, uint32_t limit)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->name = arena_strdup(&catalog->arena, name);
	catalog->absolute_name =
		is_build_id(name) ? catalog->name : path_from_root(name, &catalog->arena);
	catalog->build_id = build_id ? arena_strdup(&catalog->arena, build_id) : NULL;
	catalog->settings = settings;
	catalog->limit = limit;
	catalog->options = (struct resolver_options){
		.rules = {settings->anchor_text, settings->machine, settings->target_path,
			  settings->kernel_version},
		.sources = sources_create(settings->source),
		.dialect = &tracefs_dialect,
		.no_inlines = settings->no_inlines,
		.unchecked = settings->unchecked,
	};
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
		for (size_t i = 0; i < modules->list->files.count; i++) {
			free((char *)modules->slots[i].open.problem);
			staleness_release(&modules->slots[i].staleness);
		}
		module_list_destroy(modules->list);
		free(modules->slots);
		free(modules);
	}
	staleness_release(&catalog->mounted.staleness);
	sources_destroy(catalog->options.sources);
	arena_release(&catalog->arena);
	free(catalog);
}

const struct settings *catalog_settings(const struct catalog *catalog)
{
	return catalog->settings;
}

static uint64_t module_state(const struct module_file *file)
{
	return hash_number(file_state(file->path), file_state(file->debug_path));
}

/* What changes when a module is added, without a walk over all folders. */
static uint64_t folders_state(const struct catalog *catalog)
{
	static const char *const names[] = {".", "modules.order", "modules.dep"};
	AUTO_ARENA struct arena arena = {0};
	uint64_t state = 0;

	vec_each(folder, &catalog->module_folders) {
		for (size_t i = 0; i < COUNT_OF(names); i++)
			state = hash_number(state, file_state(arena_printf(&arena, "%s/%s", *folder,
									   names[i])));
	}
	return state;
}

static uint64_t list_stamp(const struct module_list *list, bool has_files_only)
{
	uint64_t stamp = 0;

	vec_each(file, &list->files) {
		if (!file->is_in_snapshot || !has_files_only)
			stamp = hash_number(hash_string(stamp, file->name), file->stamp);
	}
	return stamp;
}

static void *find_modules(void *context)
{
	struct catalog *catalog = context;
	struct module_list *list =
		module_list_create(catalog->mounted.open.target.image, &catalog->module_folders);

	if (job_has_failed()) {
		module_list_destroy(list);
		return NULL;
	}
	struct modules *modules = xcalloc(1, sizeof(*modules));

	modules->list = list;
	modules->stamp = list_stamp(list, false);
	modules->files_stamp = list_stamp(list, true);
	if (list->files.count >= catalog->limit) {
		log_line("only the first %u of %zu modules are shown; choose with -o modules=DIR",
			 catalog->limit - 1, list->files.count);
		list->files.count = catalog->limit - 1;
	}
	modules->slots = xcalloc(list->files.count + 1, sizeof(*modules->slots));
	modules->state = folders_state(catalog);
	for (size_t i = 0; i < list->files.count; i++) {
		struct slot *slot = &modules->slots[i];

		slot->file = &list->files.items[i];
		if (catalog->settings->follow)
			slot->listed_state = module_state(slot->file);
		modules->state = hash_number(modules->state, slot->listed_state);
	}
	return modules;
}

static struct modules *modules_of(struct catalog *catalog)
{
	static struct module_list no_list;
	static struct modules none = {.list = &no_list};

	return lazy_get(&catalog->modules, find_modules, catalog) ?: &none;
}

const struct module_list *catalog_modules(struct catalog *catalog)
{
	return modules_of(catalog)->list;
}

uint64_t catalog_modules_stamp(struct catalog *catalog)
{
	return modules_of(catalog)->stamp;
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

static void log_once(struct slot *slot, const struct error *error)
{
	if (!atomic_exchange(&slot->problem_is_logged, true))
		log_line("%s", error->text);
}

static bool report_change(struct slot *slot, struct error *error)
{
	slot->staleness.is_rewritten = true;
	log_once(slot, error);
	error->code = EIO;
	return false;
}

static bool is_intact(struct slot *slot, struct error *error)
{
	const struct image *image = slot->open.target.image;

	return !image || image_check(image, error) || report_change(slot, error);
}

static void remove_idle(struct catalog *catalog, size_t index)
{
	for (catalog->idle_count--; index < catalog->idle_count; index++)
		catalog->idle[index] = catalog->idle[index + 1];
}

/* The caller destroys the resolver, outside the lock. */
static struct resolver *empty_slot(struct slot *slot)
{
	struct resolver *resolver = slot->open.target.resolver;

	slot->open.target = (struct target){0};
	slot->is_open = false;
	return resolver;
}

/* With the lock. */
static struct resolver *take_oldest_idle(struct catalog *catalog)
{
	if (!catalog->idle_count)
		return NULL;
	struct slot *slot = catalog->idle[0];

	remove_idle(catalog, 0);
	return empty_slot(slot);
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

static void release_pins(struct slot *slot)
{
	for (size_t i = 0; slot->pins && i < PINS_PER_MODULE; i++)
		pin_release(&slot->pins[i]);
	free(slot->pins);
	slot->pins = NULL;
}

static void close_kernel(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	close_idle_modules(catalog);
	for (size_t i = 0; modules && i < modules->list->files.count; i++)
		release_pins(&modules->slots[i]);
	module_functions_destroy(atomic_exchange(&catalog->module_functions.value, NULL));
	resolver_destroy(empty_slot(&catalog->mounted));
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

static struct image *open_mounted(const struct catalog *catalog, struct error *error)
{
	const struct settings *settings = catalog->settings;
	struct image_options image_options = {.debuginfo = settings->debuginfo,
					      .symbols = settings->symbols,
					      .btf = settings->btf};

	return image_open(catalog->mounted.open.stamp ? catalog->absolute_name : catalog->name,
			  &image_options, error);
}

static struct image *open_module(const struct catalog *catalog, struct slot *slot,
				 struct error *error)
{
	if (slot->listed_state && !slot->open.stamp &&
	    slot->listed_state != module_state(slot->file)) {
		error_set(error, EIO, "%s: is of a newer build, which is not finished yet",
			  slot->file->path);
		return NULL;
	}
	pins_use(slot->pins, slot->pins ? PINS_PER_MODULE : 0);
	struct image *image = module_open(slot->file, catalog->mounted.open.target.image, error);

	pins_use(NULL, 0);
	return image;
}

/* NULL if it fails, which it does with EIO if the files hold another build than at first. */
static struct image *open_same_build(const struct catalog *catalog, struct slot *slot,
				     uint64_t *stamp, struct error *error)
{
	struct image *image =
		slot->file ? open_module(catalog, slot, error) : open_mounted(catalog, error);

	if (!image)
		return NULL;
	*stamp = image_stamp(image, slot->file ? catalog->mounted.open.stamp
					       : settings_stamp(catalog->settings));
	bool is_expected = slot->file || !catalog->build_id ||
			   str_equal(catalog->build_id, image->build_id ?: "");

	if (is_expected && (!slot->open.stamp || slot->open.stamp == *stamp))
		return image;
	error_set(error, EIO, "%s: has changed since it was first opened; mount again",
		  image->path);
	image_close(image);
	return NULL;
}

/* Takes over the image. Nobody else may hold the slot. */
static bool fill_slot(struct catalog *catalog, struct slot *slot, struct image *image,
		      struct error *error)
{
	const struct resolver *kernel = slot->file ? catalog->mounted.open.target.resolver : NULL;
	struct resolver *resolver = resolver_create(image, kernel, &catalog->options, error);

	if (!resolver)
		return false;
	struct target target = {
		.resolver = resolver,
		.kernel = kernel,
		.image = image,
		.abilities = resolver_abilities(resolver),
		.group = catalog->settings->group,
		.maxactive = catalog->settings->maxactive,
	};

	if (!slot->file && !check_settings(catalog->settings, &target, error)) {
		resolver_destroy(resolver);
		return false;
	}
	if (!slot->file)
		close_idle_modules(catalog);
	resolver_destroy(empty_slot(slot));
	slot->open.opening = ++openings;
	slot->open.target = target;
	slot->is_open = true;
	slot->staleness.is_rewritten = false;
	return true;
}

static void note_first_opening(struct catalog *catalog, struct slot *slot, uint64_t state)
{
	const struct target *target = &slot->open.target;
	const char *path = slot->file ? slot->file->path : catalog->absolute_name;

	if (!is_build_id(path) && !(slot->file && slot->file->is_in_snapshot))
		staleness_start(&slot->staleness, path, state, target->image);
	if (slot->file)
		return;
	catalog->module_folders =
		module_folders(target->image, catalog->settings->modules, &catalog->arena);
	vec_each(warning, resolver_warnings(target->resolver))
		log_line("%s", *warning);
}

static bool open_slot(struct catalog *catalog, struct slot *slot, struct error *error)
{
	uint64_t state = file_state(slot->file ? slot->file->path : catalog->absolute_name);
	uint64_t stamp;
	struct image *image = open_same_build(catalog, slot, &stamp, error);

	if (image && fill_slot(catalog, slot, image, error)) {
		if (slot->file) {
			slot->pins = slot->pins ?: xcalloc(PINS_PER_MODULE, sizeof(*slot->pins));
			pin_take(&slot->pins[0], slot->file->path);
			pin_take(&slot->pins[1], slot->file->debug_path);
		}
		if (!slot->open.stamp) {
			slot->open.stamp = stamp;
			note_first_opening(catalog, slot, state);
		}
		return true;
	}
	if (job_has_failed())
		return slot->file && job_check(error);
	if (slot->open.stamp || (slot->file && error->code == EIO))
		return report_change(slot, error);
	if (!slot->file) {
		/* Nobody else would hear why a kernel of a folder cannot be used. */
		if (catalog->build_id && error->code != ENOENT)
			log_once(slot, error);
		return false;
	}
	/* A module that cannot be used stays so, or its directory would change under its readers.
	 */
	log_once(slot, error);
	slot->open.problem = xstrdup(error->text);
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

/*
 * Files that were touched, or rewritten with the same build, are mapped anew: a truncation has
 * thrown away what was relocated in the old pages.
 */
static void reopen_if_same(struct catalog *catalog, struct slot *slot)
{
	const char *code = slot->open.target.image->code->mapping->path;
	const char *debug = slot->open.target.image->debug->mapping->path;
	uint64_t state = hash_number(file_state(code), file_state(debug));
	uint64_t stamp;
	struct error ignored;

	if (state == slot->refused_state || file_is_being_written(code) ||
	    file_is_being_written(debug))
		return;
	struct image *image = open_same_build(catalog, slot, &stamp, &ignored);

	if (image && !await_sole_holder(catalog, slot))
		image_close(image);
	else if (!(image && fill_slot(catalog, slot, image, &ignored)) && !job_has_failed())
		slot->refused_state = state;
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
		is_usable = is_intact(slot, error) || !must_be_intact;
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
	struct modules *modules = modules_of(catalog);

	if (!job_check(error))
		return NULL;
	if (number <= modules->list->files.count)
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
	bool is_sound = is_intact(&catalog->mounted, error);

	if (number) {
		struct slot *slot = &modules_of(catalog)->slots[number - 1];

		is_sound = is_sound && is_intact(slot, error);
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

	if (!modules || number > modules->list->files.count ||
	    (number && !is_worth_checking(&modules->slots[number - 1])))
		number = 0;
	return !is_worth_checking(&catalog->mounted) ||
	       (catalog_hold(catalog, number, error) && catalog_let_go(catalog, number, error));
}

uint64_t catalog_tell_staleness(struct catalog *catalog, struct text *text)
{
	const char *cure = catalog->settings->follow ? "the new build is served once it is finished"
						     : "mount it again, or with -o follow";
	struct modules *modules = lazy_peek(&catalog->modules);
	size_t start = text->length;

	staleness_tell(&catalog->mounted.staleness, cure, text);
	for (size_t i = 0; modules && i < modules->list->files.count; i++)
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
	if (text.length && !atomic_exchange(&catalog->mounted.problem_is_logged, true))
		log_line("%.*s", (int)strcspn(text.bytes, "\n"), text.bytes);
}

static bool modules_have_changed(const struct catalog *catalog, struct modules *modules)
{
	uint64_t state = folders_state(catalog);
	uint64_t before = modules->seen_state;

	vec_each(file, &modules->list->files)
		state = hash_number(state, module_state(file));
	modules->seen_state = state;
	if (state != before)
		return false;
	if (state != modules->state) {
		struct module_list *list = module_list_create(NULL, &catalog->module_folders);

		if (!job_has_failed()) {
			modules->have_changed = list_stamp(list, true) != modules->files_stamp;
			modules->state = state;
		}
		module_list_destroy(list);
	}
	return modules->have_changed;
}

bool catalog_is_outdated(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	return catalog->mounted.staleness.is_rewritten ||
	       (modules && modules_have_changed(catalog, modules));
}
