/* The one pool of threads that all work on several cores goes through. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum {
	MAX_WORKERS = 16
};

/*
 * Calls `work` for each share below `count`, started in order, and returns when all are done. They
 * are part of the caller's job. Calls that run at the same time have different `worker` numbers,
 * below MAX_WORKERS.
 */
void pool_run(size_t count, void (*work)(void *context, size_t share, size_t worker),
	      void *context);

/* Starts a thread that takes no signals: libfuse's loop ends only if the main thread does. */
bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);
