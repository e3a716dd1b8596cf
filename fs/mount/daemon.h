/*
 * Going into the background. The fork comes first, so that the index is not built in one process
 * and copied to another; the command waits until the daemon is ready or has failed.
 */
#pragma once

#include "resolver/base/error.h"

/* Returns in the child alone, with a descriptor for daemon_detach(); or -1. */
int daemon_fork(struct error *error);
/* Lets the command return, with success. Messages go to the system log from here on. */
void daemon_detach(int ready);
