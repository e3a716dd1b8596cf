/*
 * Readers that give up. One whose request is being worked on cannot even be killed until it has a
 * reply, so it gets one at once, and its job is cancelled.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "fs/mount/fuse.h"
#include "resolver/base/job.h"

/* Lives on the worker's stack. */
struct watched {
	fuse_req_t request; /* NULL once it has had its reply */
	struct job job;
	bool was_seen;
	LIST_ENTRY(watched) in_list;
};

/* Zeroed, it is ready. */
struct interrupts {
	pthread_mutex_t lock;
	LIST_HEAD(, watched) pending;
};

/* Between these two, the thread works within the request's job. */
void interrupts_watch(struct interrupts *interrupts, struct watched *watched, fuse_req_t request);
/* False if the request has had its reply, and is gone. */
bool interrupts_unwatch(struct interrupts *interrupts, struct watched *watched);

/* To be called several times a second while it returns true: some request is in progress. */
bool interrupts_answer(struct interrupts *interrupts);
