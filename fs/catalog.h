/*
 * The images of one build, by number: 0 is the one that was mounted, and its modules follow. Each
 * is opened when it is needed, and may be closed and opened again, but only ever as the same build.
 */
#pragma once

#include "fs/images/slot.h"
#include "resolver/base/nearest.h"

struct catalog;

/* The settings must outlive it. Numbers stay below `limit`. */
struct catalog *catalog_open(const char *name, const struct settings *settings, uint32_t limit,
			     struct error *error);
/* The same, but nothing is opened before the first hold. It must have `build_id`, if given. */
struct catalog *catalog_create(const char *name, const char *build_id,
			       const struct settings *settings, uint32_t limit);
void catalog_close(struct catalog *catalog);
const struct settings *catalog_settings(const struct catalog *catalog);

/*
 * These are for a catalog whose image 0 has been held. The first call searches for the modules; in
 * a job that fails, there are none. Module N of the list is image N + 1.
 */
const struct module_list *catalog_modules(struct catalog *catalog);
/* Changes when a module comes, goes or is rebuilt. */
uint64_t catalog_modules_stamp(struct catalog *catalog);
/*
 * The indexes in that list of the modules whose symbols have a function of that name. The first
 * call reads all of them; in a job that fails, there are none. Image 0 must be held meanwhile.
 */
u32_vec catalog_modules_with_function(struct catalog *catalog, const char *name, bool is_glob,
				      struct arena *arena);
void catalog_suggest_module_function(struct catalog *catalog, struct nearest *nearest);

/* Fails with ESTALE if there is no such image, and with EIO if its files have changed. */
const struct open_image *catalog_hold(struct catalog *catalog, uint32_t number,
				      struct error *error);
/* Fails with EIO if its files changed meanwhile: then nothing that was read can be trusted. */
bool catalog_let_go(struct catalog *catalog, uint32_t number, struct error *error);
/* Holds image 0 even if its files have changed, for what was read when it was opened. */
const struct open_image *catalog_hold_as_it_was(struct catalog *catalog, struct error *error);
/* Fails as catalog_hold() does, but opens no image that is closed. */
bool catalog_check(struct catalog *catalog, uint32_t number, struct error *error);

bool catalog_is_open(const struct catalog *catalog);
/* Closes the modules that nobody holds, and with `has_kernel` image 0 too. */
void catalog_close_idle(struct catalog *catalog, bool has_kernel);

/*
 * Adds a line for each image whose file now holds another build. Returns when that text last
 * changed, in nanoseconds since 1970, or 0.
 */
uint64_t catalog_tell_staleness(struct catalog *catalog, struct text *text);
/* The first of those lines, once. */
void catalog_log_staleness(struct catalog *catalog);
/*
 * Whether only a new catalog can serve the files as they are now. For one thread to call every so
 * often: a change of the modules counts once two calls have seen the same.
 */
bool catalog_is_outdated(struct catalog *catalog);
