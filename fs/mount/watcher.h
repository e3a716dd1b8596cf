/*
 * A thread beside the workers. A reader whose request is being worked on cannot even be killed
 * until it has a reply, so this sends one. It also gives freed memory back to the system, and
 * notices when the mount has gone quiet.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "fs/mount/fuse.h"

/* Lives on the worker's stack. */
struct watched {
	fuse_req_t request; /* NULL once the watcher has replied */
	LIST_ENTRY(watched) in_list;
};

struct watcher;

/* NULL if no thread can be had. */
struct watcher *watcher_start(void (*on_quiet)(void *context), void *context);
void watcher_stop(struct watcher *watcher);

void watch_begin(struct watcher *watcher, struct watched *watched, fuse_req_t request);
/* False if the request has had its reply, and is gone. */
bool watch_end(struct watcher *watcher, struct watched *watched);
