/* The image that was mounted, and its modules, which are open only while they are in use. */
#pragma once

#include "fs/format/format.h"
#include "fs/settings.h"
#include "resolver/locate/modules.h"

struct open_image {
	struct target target; /* without a resolver if it is a module that cannot be used */
	const char *problem;  /* why not */
	uint64_t stamp;	      /* changes with the image, the settings and probefs's version */
};

struct images;

/* The settings must outlive it. */
struct images *images_open(const char *name, const struct settings *settings, struct error *error);
void images_close(struct images *images);

/* The first call searches for them. Module N of the list is image N + 1. */
const struct module_list *images_modules(struct images *images);
/* Changes when a module comes, goes or is rebuilt. */
uint64_t images_modules_stamp(struct images *images);

/* Fails with ESTALE if there is no such image, and with EIO if its files have changed. */
const struct open_image *images_hold(struct images *images, uint32_t number, struct error *error);
/* Fails with EIO if its files changed meanwhile: then nothing that was read can be trusted. */
bool images_let_go(struct images *images, uint32_t number, struct error *error);
void images_close_idle(struct images *images);
