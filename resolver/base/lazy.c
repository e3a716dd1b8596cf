#include "resolver/base/lazy.h"

void *lazy_peek(struct lazy *lazy)
{
	return atomic_load_explicit(&lazy->value, memory_order_acquire);
}

void *lazy_get(struct lazy *lazy, void *(*make)(void *context), void *context)
{
	void *value = lazy_peek(lazy);

	if (value)
		return value;
	pthread_mutex_lock(&lazy->lock);
	value = lazy_peek(lazy);
	if (!value) {
		value = make(context);
		atomic_store_explicit(&lazy->value, value, memory_order_release);
	}
	pthread_mutex_unlock(&lazy->lock);
	return value;
}
