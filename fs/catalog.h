/*
 * The catalog of images, by number: 0 is the one that was mounted, and its modules follow. A module
 * is open only while it is in use, and for a while after.
 */
#pragma once

#include "fs/event/answer.h"
#include "fs/settings.h"
#include "resolver/base/nearest.h"
#include "resolver/locate/modules.h"

struct open_image {
	struct target target; /* without a resolver if it is a module that cannot be used */
	const char *problem;  /* why not */
	uint64_t stamp;	      /* changes with the image, the settings and probefs's version */
	uint64_t opening;     /* differs for each resolver that the catalog has ever had */
};

struct catalog;

/* The settings must outlive it. Numbers stay below `limit`. */
struct catalog *catalog_open(const char *name, const struct settings *settings, uint32_t limit,
			     struct error *error);
void catalog_close(struct catalog *catalog);
const struct settings *catalog_settings(const struct catalog *catalog);

/* The first call searches for them; in a job that fails, there are none. Module N of the list is
 * image N + 1. */
const struct module_list *catalog_modules(struct catalog *catalog);
/* Changes when a module comes, goes or is rebuilt. */
uint64_t catalog_modules_stamp(struct catalog *catalog);
/*
 * The indexes in that list of the modules whose symbols have a function of that name. The first
 * call reads all of them; in a job that fails, there are none.
 */
u32_vec catalog_modules_with_function(struct catalog *catalog, const char *name, bool is_glob,
				      struct arena *arena);
void catalog_suggest_module_function(struct catalog *catalog, struct nearest *nearest);

/* Fails with ESTALE if there is no such image, and with EIO if its files have changed. */
const struct open_image *catalog_hold(struct catalog *catalog, uint32_t number,
				      struct error *error);
/* Fails with EIO if its files changed meanwhile: then nothing that was read can be trusted. */
bool catalog_let_go(struct catalog *catalog, uint32_t number, struct error *error);
void catalog_close_idle(struct catalog *catalog);
