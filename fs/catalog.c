#include "fs/catalog.h"

#include "fs/event/slots.h"
#include "fs/event/spelling.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/log.h"
#include "resolver/locate/gather.h"
#include "resolver/locate/module_functions.h"

enum {
	MAX_IDLE_MODULES = 8
};

struct slot {
	struct open_image open;
	pthread_mutex_t opening;
	size_t holders;
	atomic_bool change_is_logged;
};

struct modules {
	struct module_list *list;
	struct slot *slots;
	uint64_t stamp;
};

struct catalog {
	const struct settings *settings;
	uint32_t limit;
	atomic_uint_fast64_t openings;
	struct resolver_options options;
	struct slot mounted;
	string_vec module_folders;
	struct lazy modules;
	struct lazy module_functions;
	pthread_mutex_t lock;			 /* for `idle`, and each module's holders */
	struct slot *idle[MAX_IDLE_MODULES + 1]; /* oldest first */
	size_t idle_count;
	struct arena arena;
};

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
		stamp = hash_number(stamp, image->symbols.all.count);
	return hash_number(hash_number(stamp, code->size), image->debug->mapping->size);
}

/* Takes over the image, which is NULL if it could not be opened. */
static bool fill_slot(struct catalog *catalog, struct slot *slot, struct image *image,
		      struct error *error)
{
	const struct resolver *kernel = catalog->mounted.open.target.resolver;
	struct resolver *resolver =
		image ? resolver_create(image, kernel, &catalog->options, error) : NULL;

	if (!resolver)
		return false;
	uint64_t stamp = image_stamp(image, kernel ? catalog->mounted.open.stamp
						   : settings_stamp(catalog->settings));

	if (slot->open.stamp && slot->open.stamp != stamp) {
		error_set(error, EIO, "%s: has changed since it was first opened; mount again",
			  image->path);
		resolver_destroy(resolver);
		return false;
	}
	slot->open.stamp = stamp;
	slot->open.opening = ++catalog->openings;
	slot->open.target = (struct target){
		.resolver = resolver,
		.kernel = kernel,
		.image = image,
		.abilities = resolver_abilities(resolver),
		.group = catalog->settings->group,
		.maxactive = catalog->settings->maxactive,
	};
	return true;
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

struct catalog *catalog_open(const char *name, const struct settings *settings, uint32_t limit,
			     struct error *error)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));
	struct image_options image_options = {.debuginfo = settings->debuginfo,
					      .symbols = settings->symbols,
					      .btf = settings->btf};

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
	const struct target *target = &catalog->mounted.open.target;

	if (!fill_slot(catalog, &catalog->mounted, image_open(name, &image_options, error),
		       error) ||
	    !check_settings(settings, target, error)) {
		catalog_close(catalog);
		return NULL;
	}
	catalog->module_folders = module_folders(target->image, settings->modules, &catalog->arena);
	vec_each(warning, resolver_warnings(target->resolver))
		log_line("%s", *warning);
	return catalog;
}

void catalog_close(struct catalog *catalog)
{
	struct modules *modules = lazy_peek(&catalog->modules);

	catalog_close_idle(catalog);
	module_functions_destroy(lazy_peek(&catalog->module_functions));
	if (modules) {
		for (size_t i = 0; i < modules->list->files.count; i++)
			free((char *)modules->slots[i].open.problem);
		module_list_destroy(modules->list);
		free(modules->slots);
		free(modules);
	}
	resolver_destroy(catalog->mounted.open.target.resolver);
	sources_destroy(catalog->options.sources);
	arena_release(&catalog->arena);
	free(catalog);
}

const struct settings *catalog_settings(const struct catalog *catalog)
{
	return catalog->settings;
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
	if (list->files.count >= catalog->limit) {
		log_line("only the first %u of %zu modules are shown; choose with -o modules=DIR",
			 catalog->limit - 1, list->files.count);
		list->files.count = catalog->limit - 1;
	}
	modules->slots = xcalloc(list->files.count + 1, sizeof(*modules->slots));
	vec_each(file, &list->files)
		modules->stamp = hash_number(hash_string(modules->stamp, file->name), file->stamp);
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

static void *read_module_functions(void *catalog)
{
	return module_functions_create(catalog_modules(catalog));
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

static bool report_change(struct slot *slot, struct error *error)
{
	if (!atomic_exchange(&slot->change_is_logged, true))
		log_line("%s", error->text);
	error->code = EIO;
	return false;
}

static bool is_intact(struct slot *slot, struct error *error)
{
	const struct image *image = slot->open.target.image;

	return !image || image_check(image, error) || report_change(slot, error);
}

/* A module that cannot be used stays so, or its directory would change under its readers. */
static bool open_module(struct catalog *catalog, struct slot *slot, const struct module_file *file,
			struct error *error)
{
	const struct image *kernel = catalog->mounted.open.target.image;

	if (slot->open.target.resolver || slot->open.problem ||
	    fill_slot(catalog, slot, module_open(file, kernel, error), error))
		return true;
	if (!job_check(error))
		return false;
	if (slot->open.stamp || error->code == EIO)
		return report_change(slot, error);
	log_line("%s", error->text);
	slot->open.problem = xstrdup(error->text);
	return true;
}

static void remove_idle(struct catalog *catalog, size_t index)
{
	for (catalog->idle_count--; index < catalog->idle_count; index++)
		catalog->idle[index] = catalog->idle[index + 1];
}

/* With the lock. The caller destroys the resolver without it. */
static struct resolver *take_oldest_idle(struct catalog *catalog)
{
	if (!catalog->idle_count)
		return NULL;
	struct resolver *resolver = catalog->idle[0]->open.target.resolver;

	catalog->idle[0]->open.target = (struct target){0};
	remove_idle(catalog, 0);
	return resolver;
}

void catalog_close_idle(struct catalog *catalog)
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
	if (!--slot->holders && slot->open.target.resolver)
		catalog->idle[catalog->idle_count++] = slot;
	if (catalog->idle_count > MAX_IDLE_MODULES)
		oldest = take_oldest_idle(catalog);
	pthread_mutex_unlock(&catalog->lock);
	resolver_destroy(oldest);
}

const struct open_image *catalog_hold(struct catalog *catalog, uint32_t number, struct error *error)
{
	if (!is_intact(&catalog->mounted, error))
		return NULL;
	if (!number)
		return &catalog->mounted.open;
	struct modules *modules = modules_of(catalog);

	if (!job_check(error))
		return NULL;
	if (number > modules->list->files.count) {
		error_set(error, ESTALE, "no such module");
		return NULL;
	}
	struct slot *slot = &modules->slots[number - 1];

	add_holder(catalog, slot);
	pthread_mutex_lock(&slot->opening);
	bool is_open = open_module(catalog, slot, &modules->list->files.items[number - 1], error);

	pthread_mutex_unlock(&slot->opening);
	if (is_open && is_intact(slot, error))
		return &slot->open;
	remove_holder(catalog, slot);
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
	return is_sound;
}
