/* The life of a mount: check, load, mount, serve, unmount. */
#pragma once

#include "fs/options.h"

/* Fails if libfuse does not know an option that was left for it. Needs no /dev/fuse. */
bool check_fuse_arguments(const struct options *options, struct error *error);
/* Returns when it has been unmounted. Says on stderr, or in the system log, what went wrong. */
bool mount_and_serve(const struct options *options);
