#include "fs/images/slot.h"

#include "fs/event/slots.h"
#include "fs/images/stamps.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/image/pins.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/gather.h"

enum {
	PINS_PER_MODULE = 2
};

static atomic_uint_fast64_t openings;

void slot_log(struct slot *slot, const char *problem)
{
	if (!atomic_exchange(&slot->problem_is_logged, true))
		log_line("%.*s", (int)strcspn(problem, "\n"), problem);
}

static bool report_change(struct slot *slot, struct error *error)
{
	slot->staleness.is_rewritten = true;
	slot_log(slot, error->text);
	error->code = EIO;
	return false;
}

bool slot_is_intact(struct slot *slot, struct error *error)
{
	const struct image *image = slot->open.target.image;

	return !image || image_check(image, error) || report_change(slot, error);
}

struct resolver *slot_empty(struct slot *slot)
{
	struct resolver *resolver = slot->open.target.resolver;

	slot->open.target = (struct target){0};
	slot->is_open = false;
	return resolver;
}

void slot_release_pins(struct slot *slot)
{
	for (size_t i = 0; slot->pins && i < PINS_PER_MODULE; i++)
		pin_release(&slot->pins[i]);
	free(slot->pins);
	slot->pins = NULL;
}

void slot_release(struct slot *slot)
{
	slot_release_pins(slot);
	staleness_release(&slot->staleness);
	free((char *)slot->open.problem);
}

static void take_pins(struct slot *slot)
{
	slot->pins = slot->pins ?: xcalloc(PINS_PER_MODULE, sizeof(*slot->pins));
	pin_take(&slot->pins[0], slot->file->path);
	pin_take(&slot->pins[1], slot->file->debug_path);
}

static bool was_ever_open(const struct slot *slot)
{
	return slot->open.stamp;
}

static struct image *open_mounted(const struct slot *slot, struct error *error)
{
	const struct opener *opener = slot->opener;
	const struct settings *settings = opener->settings;
	struct image_options image_options = {.debuginfo = settings->debuginfo,
					      .symbols = settings->symbols,
					      .btf = settings->btf};

	return image_open(was_ever_open(slot) ? opener->absolute_name : opener->name,
			  &image_options, error);
}

static struct image *open_module(const struct slot *slot, struct error *error)
{
	if (slot->opener->settings->follow && !was_ever_open(slot) && !slot->file->is_in_snapshot &&
	    slot->file->state != module_file_state(slot->file)) {
		error_set(error, EIO, "%s: is of a newer build, which is not finished yet",
			  slot->file->path);
		return NULL;
	}
	pins_use(slot->pins, slot->pins ? PINS_PER_MODULE : 0);
	struct image *image = module_open(slot->file, slot->opener->mounted->target.image, error);

	pins_use(NULL, 0);
	return image;
}

/* NULL if it fails, which it does with EIO if the files hold another build than at first. */
static struct image *open_same_build(const struct slot *slot, uint64_t *stamp, struct error *error)
{
	const struct opener *opener = slot->opener;
	struct image *image = slot->file ? open_module(slot, error) : open_mounted(slot, error);

	if (!image)
		return NULL;
	*stamp = image_stamp(image, slot->file ? opener->mounted->stamp
					       : settings_stamp(opener->settings));
	bool is_expected = slot->file || !opener->build_id ||
			   str_equal(opener->build_id, image->build_id ?: "");

	if (is_expected && (!was_ever_open(slot) || slot->open.stamp == *stamp))
		return image;
	error_set(error, EIO, "%s: has changed since it was first opened; mount again",
		  image->path);
	image_close(image);
	return NULL;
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

/* Takes over the image. */
static bool fill(struct slot *slot, struct image *image, struct error *error)
{
	const struct opener *opener = slot->opener;
	const struct resolver *kernel = slot->file ? opener->mounted->target.resolver : NULL;
	struct resolver *resolver = resolver_create(image, kernel, &opener->options, error);

	if (!resolver)
		return false;
	struct target target = {
		.resolver = resolver,
		.kernel = kernel,
		.image = image,
		.abilities = resolver_abilities(resolver),
		.group = opener->settings->group,
		.maxactive = opener->settings->maxactive,
	};

	if (!slot->file && !check_settings(opener->settings, &target, error)) {
		resolver_destroy(resolver);
		return false;
	}
	resolver_destroy(slot_empty(slot));
	slot->open.opening = ++openings;
	slot->open.target = target;
	slot->is_open = true;
	slot->staleness.is_rewritten = false;
	return true;
}

/* Returns whether the slot can be held all the same. */
static bool note_failure(struct slot *slot, struct error *error)
{
	if (job_has_failed())
		return slot->file && job_check(error);
	if (was_ever_open(slot) || (slot->file && error->code == EIO))
		return report_change(slot, error);
	if (!slot->file) {
		/* Nobody else would hear why a kernel of a folder cannot be used. */
		if (slot->opener->build_id && error->code != ENOENT)
			slot_log(slot, error->text);
		return false;
	}
	/* It stays so, or its directory would change under its readers. */
	slot_log(slot, error->text);
	slot->open.problem = xstrdup(error->text);
	return true;
}

bool slot_open(struct slot *slot, struct error *error)
{
	const char *path = slot->file ? slot->file->path : slot->opener->absolute_name;
	bool has_file = slot->file ? !slot->file->is_in_snapshot : !names_build_id(path);
	uint64_t state = file_state(path);
	uint64_t stamp;
	struct image *image = open_same_build(slot, &stamp, error);

	if (!image || !fill(slot, image, error))
		return note_failure(slot, error);
	if (slot->file && has_file)
		take_pins(slot);
	if (has_file)
		staleness_start(&slot->staleness, path, state, image);
	/* Others may be reading the one that it has. */
	if (!was_ever_open(slot))
		slot->open.stamp = stamp;
	return true;
}

struct image *slot_find_same_build(struct slot *slot)
{
	const char *code = slot->open.target.image->code->mapping->path;
	const char *debug = slot->open.target.image->debug->mapping->path;
	uint64_t stamp;
	struct error ignored;

	slot->tried_state = hash_number(file_state(code), file_state(debug));
	if (slot->tried_state == slot->refused_state || file_is_being_written(code) ||
	    file_is_being_written(debug))
		return NULL;
	struct image *image = open_same_build(slot, &stamp, &ignored);

	if (!image && !job_has_failed())
		slot->refused_state = slot->tried_state;
	return image;
}

void slot_fill_again(struct slot *slot, struct image *image)
{
	struct error ignored;

	if (!fill(slot, image, &ignored) && !job_has_failed())
		slot->refused_state = slot->tried_state;
}
