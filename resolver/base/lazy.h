/* A value that is made once, on first use. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

/* Zeroed memory is a valid one: that is PTHREAD_MUTEX_INITIALIZER on Linux. */
struct lazy {
	_Atomic(void *) value;
	pthread_mutex_t lock;
};

/* What `make` gave. Other callers wait while it runs. After NULL, the next caller tries again. */
void *lazy_get(struct lazy *lazy, void *(*make)(void *context), void *context);
/* The value, or NULL if it has not been made. */
void *lazy_peek(struct lazy *lazy);
