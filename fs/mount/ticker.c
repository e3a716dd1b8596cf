#include "fs/mount/ticker.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "resolver/base/memory.h"
#include "resolver/base/pool.h"

enum {
	TICK_MILLISECONDS = 100,
	QUIET_MILLISECONDS = 20000,
	TICKS_PER_SECOND = 1000 / TICK_MILLISECONDS,
};

struct ticker {
	pthread_t thread;
	struct ticker_calls calls;
	atomic_bool was_touched; /* since the last tick */
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool is_stopping;
};

/* False if it was woken before the time was up. */
static bool doze(struct ticker *ticker, long milliseconds, bool wakes_on_touch)
{
	struct timespec until;
	bool is_over = false;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += milliseconds % 1000 * 1000000;
	until.tv_sec += milliseconds / 1000 + until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	pthread_mutex_lock(&ticker->lock);
	while (!is_over && !ticker->is_stopping && !(wakes_on_touch && ticker->was_touched))
		is_over = pthread_cond_clockwait(&ticker->wake, &ticker->lock, CLOCK_MONOTONIC,
						 &until) == ETIMEDOUT;
	pthread_mutex_unlock(&ticker->lock);
	return is_over;
}

static void *tick(void *argument)
{
	struct ticker *ticker = argument;
	const struct ticker_calls *calls = &ticker->calls;

	for (size_t ticks = 1; doze(ticker, TICK_MILLISECONDS, false); ticks++) {
		bool is_busy = atomic_exchange(&ticker->was_touched, false);

		is_busy |= calls->on_tick(calls->context);
		if (ticks % TICKS_PER_SECOND == 0)
			calls->on_second(calls->context);
		while (!is_busy && doze(ticker, QUIET_MILLISECONDS, true))
			calls->on_quiet(calls->context);
	}
	return NULL;
}

struct ticker *ticker_start(struct ticker_calls calls)
{
	struct ticker *ticker = xcalloc(1, sizeof(*ticker));

	pthread_mutex_init(&ticker->lock, NULL);
	pthread_cond_init(&ticker->wake, NULL);
	ticker->calls = calls;
	if (thread_start(&ticker->thread, tick, ticker))
		return ticker;
	free(ticker);
	return NULL;
}

static void wake(struct ticker *ticker, bool is_stopping)
{
	pthread_mutex_lock(&ticker->lock);
	ticker->is_stopping |= is_stopping;
	pthread_cond_signal(&ticker->wake);
	pthread_mutex_unlock(&ticker->lock);
}

void ticker_stop(struct ticker *ticker)
{
	wake(ticker, true);
	pthread_join(ticker->thread, NULL);
	free(ticker);
}

void ticker_touch(struct ticker *ticker)
{
	if (!atomic_exchange(&ticker->was_touched, true))
		wake(ticker, false);
}
