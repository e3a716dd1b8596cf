#include "fs/catalog.h"

#include "fs/event/slots.h"
#include "fs/tree/node.h"
#include "resolver/base/hash.h"
#include "resolver/base/log.h"
#include "resolver/base/threads.h"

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

struct images {
	const struct settings *settings;
	struct resolver_options options;
	struct slot mounted;
	string_vec module_folders;
	struct lazy modules;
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

	return hash_number(hash_number(stamp, code->size), image->debug->mapping->size);
}

/* Takes over the image, which is NULL if it could not be opened. */
static bool fill_slot(struct images *images, struct slot *slot, struct image *image,
		      struct error *error)
{
	const struct resolver *kernel = images->mounted.open.target.resolver;
	struct resolver *resolver =
		image ? resolver_create(image, kernel, &images->options, error) : NULL;

	if (!resolver)
		return false;
	uint64_t stamp = image_stamp(image, kernel ? images->mounted.open.stamp
						   : settings_stamp(images->settings));

	if (slot->open.stamp && slot->open.stamp != stamp) {
		error_set(error, EIO, "%s: has changed since it was first opened; mount again",
			  image->path);
		resolver_destroy(resolver);
		return false;
	}
	slot->open.stamp = stamp;
	slot->open.target = (struct target){
		.resolver = resolver,
		.kernel = kernel,
		.image = image,
		.abilities = resolver_abilities(resolver),
		.group = images->settings->group,
		.maxactive = images->settings->maxactive,
		.unchecked = images->settings->unchecked,
	};
	return true;
}

static bool check_settings(const struct settings *settings, const struct target *target,
			   struct error *error)
{
	if (settings->kernel_version && target->image->kind == IMAGE_KERNEL)
		return fail(error, EINVAL,
			    "kernel= is for a program or a module alone; %s is a kernel, and shows "
			    "what it takes",
			    target->image->path);
	if (settings->maxactive && why_no_maxactive(target))
		return fail(error, EINVAL, "maxactive=%u: %s", settings->maxactive,
			    why_no_maxactive(target));
	return true;
}

struct images *images_open(const char *name, const struct settings *settings, struct error *error)
{
	struct images *images = xcalloc(1, sizeof(*images));
	struct image_options image_options = {.debuginfo = settings->debuginfo};

	images->settings = settings;
	images->options = (struct resolver_options){
		.rules = {settings->anchor_text, settings->machine, settings->target_path,
			  settings->kernel_version},
		.sources = sources_create(settings->source),
		.no_inlines = settings->no_inlines,
		.unchecked = settings->unchecked,
	};
	const struct target *target = &images->mounted.open.target;

	if (!fill_slot(images, &images->mounted, image_open(name, &image_options, error), error) ||
	    !check_settings(settings, target, error)) {
		images_close(images);
		return NULL;
	}
	images->module_folders = module_folders(target->image, settings->modules, &images->arena);
	vec_each(warning, resolver_warnings(target->resolver))
		log_line("%s", *warning);
	return images;
}

void images_close(struct images *images)
{
	struct modules *modules = lazy_peek(&images->modules);

	images_close_idle(images);
	if (modules) {
		for (size_t i = 0; i < modules->list->files.count; i++)
			free((char *)modules->slots[i].open.problem);
		module_list_destroy(modules->list);
		free(modules->slots);
		free(modules);
	}
	resolver_destroy(images->mounted.open.target.resolver);
	sources_destroy(images->options.sources);
	arena_release(&images->arena);
	free(images);
}

static void *find_modules(void *context)
{
	struct images *images = context;
	struct modules *modules = xcalloc(1, sizeof(*modules));
	struct module_list *list = modules->list = module_list_create(&images->module_folders);

	if (list->files.count >= MAX_IMAGES) {
		log_line("only the first %d of %zu modules are shown; choose with -o modules=DIR",
			 MAX_IMAGES - 1, list->files.count);
		list->files.count = MAX_IMAGES - 1;
	}
	modules->slots = xcalloc(list->files.count + 1, sizeof(*modules->slots));
	vec_each(file, &list->files)
		modules->stamp = hash_number(hash_string(modules->stamp, file->name), file->stamp);
	return modules;
}

static struct modules *modules_of(struct images *images)
{
	return lazy_get(&images->modules, find_modules, images);
}

const struct module_list *images_modules(struct images *images)
{
	return modules_of(images)->list;
}

uint64_t images_modules_stamp(struct images *images)
{
	return modules_of(images)->stamp;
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

static bool may_pass(int code)
{
	return code == EIO || code == EMFILE || code == ENFILE || code == ENOMEM || code == EINTR;
}

/* A module that cannot be used stays so, or its directory would change under its readers. */
static bool open_module(struct images *images, struct slot *slot, const struct module_file *file,
			struct error *error)
{
	const struct image *kernel = images->mounted.open.target.image;

	if (slot->open.target.resolver || slot->open.problem ||
	    fill_slot(images, slot, module_open(file, kernel, error), error))
		return true;
	if (slot->open.stamp || may_pass(error->code))
		return report_change(slot, error);
	log_line("%s", error->text);
	slot->open.problem = xstrdup(error->text);
	return true;
}

static void remove_idle(struct images *images, size_t index)
{
	for (images->idle_count--; index < images->idle_count; index++)
		images->idle[index] = images->idle[index + 1];
}

/* With the lock. The caller destroys the resolver without it. */
static struct resolver *take_oldest_idle(struct images *images)
{
	if (!images->idle_count)
		return NULL;
	struct resolver *resolver = images->idle[0]->open.target.resolver;

	images->idle[0]->open.target = (struct target){0};
	remove_idle(images, 0);
	return resolver;
}

void images_close_idle(struct images *images)
{
	for (;;) {
		pthread_mutex_lock(&images->lock);
		struct resolver *oldest = take_oldest_idle(images);

		pthread_mutex_unlock(&images->lock);
		if (!oldest)
			return;
		resolver_destroy(oldest);
	}
}

static void add_holder(struct images *images, struct slot *slot)
{
	pthread_mutex_lock(&images->lock);
	slot->holders++;
	for (size_t i = 0; i < images->idle_count; i++) {
		if (images->idle[i] == slot)
			remove_idle(images, i);
	}
	pthread_mutex_unlock(&images->lock);
}

static void remove_holder(struct images *images, struct slot *slot)
{
	struct resolver *oldest = NULL;

	pthread_mutex_lock(&images->lock);
	if (!--slot->holders && slot->open.target.resolver)
		images->idle[images->idle_count++] = slot;
	if (images->idle_count > MAX_IDLE_MODULES)
		oldest = take_oldest_idle(images);
	pthread_mutex_unlock(&images->lock);
	resolver_destroy(oldest);
}

const struct open_image *images_hold(struct images *images, uint32_t number, struct error *error)
{
	if (!is_intact(&images->mounted, error))
		return NULL;
	if (!number)
		return &images->mounted.open;
	struct modules *modules = modules_of(images);

	if (number > modules->list->files.count) {
		error_set(error, ESTALE, "no such module");
		return NULL;
	}
	struct slot *slot = &modules->slots[number - 1];

	add_holder(images, slot);
	pthread_mutex_lock(&slot->opening);
	bool is_open = open_module(images, slot, &modules->list->files.items[number - 1], error);

	pthread_mutex_unlock(&slot->opening);
	if (is_open && is_intact(slot, error))
		return &slot->open;
	remove_holder(images, slot);
	return NULL;
}

bool images_let_go(struct images *images, uint32_t number, struct error *error)
{
	bool is_sound = is_intact(&images->mounted, error);

	if (number) {
		struct slot *slot = &modules_of(images)->slots[number - 1];

		is_sound = is_sound && is_intact(slot, error);
		remove_holder(images, slot);
	}
	return is_sound;
}
