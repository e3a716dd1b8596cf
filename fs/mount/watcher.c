#include "fs/mount/watcher.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "resolver/base/text.h"

enum {
	BUSY_MILLISECONDS = 100,
	QUIET_MILLISECONDS = 20000,
	BUSY_ROUNDS_PER_TRIM = 10,
	KEPT_HEAP_TOP = 2 << 20,
};

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

struct watcher {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	LIST_HEAD(, watched) pending;
	bool was_busy; /* since the watcher last looked */
	bool is_asleep;
	bool is_stopping;
	void (*on_quiet)(void *context);
	void *context;
};

/* A shell that gets SIGCHLD during `test -f` would take EINTR for an absent file. */
static bool has_only_routine_signals(pid_t thread)
{
	const uint64_t routine = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |
				 SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) |
				 SIGNAL_BIT(SIGSTOP);
	AUTO_FREE char *path = xprintf("/proc/%d/status", (int)thread);
	FILE *status = fopen(path, "re");
	uint64_t pending = 0;
	char line[256];

	if (!status)
		return false;
	while (fgets(line, sizeof(line), status)) {
		if (starts_with(line, "SigPnd:") || starts_with(line, "ShdPnd:"))
			pending |= strtoull(line + strlen("SigPnd:"), NULL, 16);
	}
	fclose(status);
	return !(pending & ~routine);
}

static void release_interrupted(struct watcher *watcher)
{
	for (struct watched *watched = LIST_FIRST(&watcher->pending); watched;
	     watched = LIST_NEXT(watched, in_list)) {
		if (watched->request && fuse_req_interrupted(watched->request) &&
		    !has_only_routine_signals(fuse_req_ctx(watched->request)->pid)) {
			fuse_reply_err(watched->request, EINTR);
			watched->request = NULL;
		}
	}
}

/* False if it was woken before the time was up. */
static bool doze(struct watcher *watcher, long milliseconds)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += milliseconds % 1000 * 1000000;
	until.tv_sec += milliseconds / 1000 + until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	return pthread_cond_timedwait(&watcher->wake, &watcher->lock, &until) == ETIMEDOUT;
}

/*
 * Each worker thread has a heap, which would stay as large as the largest answer that it ever
 * made. This frees the holes in them, and KEPT_HEAP_TOP bounds their ends.
 */
static void give_back_memory(struct watcher *watcher, bool is_quiet)
{
	pthread_mutex_unlock(&watcher->lock);
	if (is_quiet)
		watcher->on_quiet(watcher->context);
	malloc_trim(0);
	pthread_mutex_lock(&watcher->lock);
}

static void *watch(void *argument)
{
	struct watcher *watcher = argument;
	size_t busy_rounds = 0;

	pthread_mutex_lock(&watcher->lock);
	while (!watcher->is_stopping) {
		watcher->is_asleep = !watcher->was_busy && LIST_EMPTY(&watcher->pending);
		watcher->was_busy = false;
		if (!watcher->is_asleep) {
			doze(watcher, BUSY_MILLISECONDS);
			release_interrupted(watcher);
			if (++busy_rounds % BUSY_ROUNDS_PER_TRIM == 0)
				give_back_memory(watcher, false);
		} else if (doze(watcher, QUIET_MILLISECONDS)) {
			give_back_memory(watcher, true);
		}
	}
	pthread_mutex_unlock(&watcher->lock);
	return NULL;
}

struct watcher *watcher_start(void (*on_quiet)(void *context), void *context)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	sigset_t all_but_faults;
	sigset_t before;

	pthread_mutex_init(&watcher->lock, NULL);
	pthread_cond_init(&watcher->wake, NULL);
	watcher->on_quiet = on_quiet;
	watcher->context = context;
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_TOP);
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_TOP);
	/* libfuse's loop ends only if the main thread takes the signal. */
	sigfillset(&all_but_faults);
	sigdelset(&all_but_faults, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &all_but_faults, &before);
	int failure = pthread_create(&watcher->thread, NULL, watch, watcher);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		return watcher;
	free(watcher);
	return NULL;
}

void watcher_stop(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);
	watcher->is_stopping = true;
	pthread_cond_signal(&watcher->wake);
	pthread_mutex_unlock(&watcher->lock);
	pthread_join(watcher->thread, NULL);
	free(watcher);
}

void watch_begin(struct watcher *watcher, struct watched *watched, fuse_req_t request)
{
	watched->request = request;
	pthread_mutex_lock(&watcher->lock);
	LIST_INSERT_HEAD(&watcher->pending, watched, in_list);
	watcher->was_busy = true;
	if (watcher->is_asleep)
		pthread_cond_signal(&watcher->wake);
	pthread_mutex_unlock(&watcher->lock);
}

bool watch_end(struct watcher *watcher, struct watched *watched)
{
	pthread_mutex_lock(&watcher->lock);
	LIST_REMOVE(watched, in_list);
	pthread_mutex_unlock(&watcher->lock);
	return watched->request;
}
