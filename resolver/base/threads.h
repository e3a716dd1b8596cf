/* Work on all cores, and values that are made once, on first use. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
	MAX_WORKERS = 16
};

/*
 * Calls `work` for each job below `job_count`, started in order, and returns when all are done.
 * Calls that run at the same time have different `worker` numbers, below MAX_WORKERS.
 */
void run_parallel(size_t job_count, void (*work)(void *context, size_t job, size_t worker),
		  void *context);

/* Zeroed memory is a valid one: that is PTHREAD_MUTEX_INITIALIZER on Linux. */
struct lazy {
	_Atomic(void *) value;
	pthread_mutex_t lock;
};

/* What `make` gave, which must not be NULL. Other callers wait while it runs. */
void *lazy_get(struct lazy *lazy, void *(*make)(void *context), void *context);
/* The value, or NULL if nobody has asked for it. */
void *lazy_peek(struct lazy *lazy);
