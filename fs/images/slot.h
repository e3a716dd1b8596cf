/*
 * The place of one image in a catalog. It may be closed and opened again any number of times, but
 * only ever as the build that it first held: ids and cached text would be wrong for any other.
 *
 * The catalog sees to it that nobody uses a slot while it is opened, filled again or emptied.
 */
#pragma once

#include "fs/event/answer.h"
#include "fs/images/staleness.h"
#include "fs/settings.h"
#include "resolver/locate/modules.h"

struct open_image {
	struct target target; /* without a resolver if it is a module that cannot be used */
	const char *problem;  /* why not */
	uint64_t stamp;	      /* changes with the image, the settings and probefs's version */
	uint64_t opening;     /* differs for each resolver that any catalog has ever had */
};

/* What the slots of one build share. */
struct opener {
	const char *name;	   /* of image 0, as it was given */
	const char *absolute_name; /* the same, for a daemon that has left its folder */
	const char *build_id;	   /* that it must have, or NULL */
	const struct settings *settings;
	struct resolver_options options;
	const struct open_image *mounted; /* image 0 */
};

/* Zeroed but for its opener and its file, it has never been open. */
struct slot {
	const struct opener *opener;
	const struct module_file *file; /* NULL for image 0 */
	struct open_image open;
	atomic_bool is_open;
	atomic_bool problem_is_logged;
	struct staleness staleness;
	/* Of its files: when slot_find_same_build() last looked, and when that led to nothing. */
	uint64_t tried_state, refused_state;
	struct pin *pins; /* for a module's file and its debug file, once it has been open */

	/* The catalog's. */
	pthread_mutex_t opening; /* comes before the catalog's lock */
	size_t holders;
};

/* A module that cannot be used gets a `problem` and stays closed, which is no failure. */
bool slot_open(struct slot *slot, struct error *error);
/* The caller destroys the resolver, which takes too long for a lock. NULL if it was closed. */
struct resolver *slot_empty(struct slot *slot);
/* From now on, a closed module can be opened again only if its files keep their names. */
void slot_release_pins(struct slot *slot);
/* For one that is closed. */
void slot_release(struct slot *slot);

/* Fails with EIO if the files of an open image have changed. */
bool slot_is_intact(struct slot *slot, struct error *error);
/*
 * For an image that is not intact: files that were touched, or rewritten with the same build, must
 * be mapped anew, since a truncation has thrown away what was relocated in the old pages. NULL if
 * they hold another build, or are still being written.
 */
struct image *slot_find_same_build(struct slot *slot);
/* Takes over that image. */
void slot_fill_again(struct slot *slot, struct image *image);

/* Only the first of a slot's problems is logged. */
void slot_log(struct slot *slot, const char *problem);
