/* Puts builds on a shelf and takes them off, as their files come, change and go. */
#pragma once

#include "fs/shelf/shelf.h"

struct keeper;

/* Of an image or a folder. The settings must outlive it. Images' numbers stay below `limit`. */
struct keeper *keeper_start(const char *name, const struct settings *settings, uint32_t limit,
			    struct error *error);
/* Its shelf goes with it. */
void keeper_stop(struct keeper *keeper);
struct shelf *keeper_shelf(const struct keeper *keeper);
/* Looks for new builds, and closes idle kernels. For one thread to call each second. */
void keeper_watch(struct keeper *keeper);
