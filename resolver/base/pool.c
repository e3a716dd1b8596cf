/*
 * The pool has a helper for each core but one. A caller lists its batch for them, and works on it
 * too, so it never waits for a helper to come free, and batches may nest.
 */
#include "resolver/base/pool.h"

#include <sched.h>
#include <signal.h>
#include <sys/queue.h>

#include "resolver/base/job.h"

struct batch {
	void (*work)(void *context, size_t share, size_t worker);
	void *context;
	size_t count;
	struct job *job;
	atomic_size_t next_share;
	/* The rest is under the pool's lock. */
	size_t workers; /* that have ever joined, the caller included */
	size_t helpers; /* that are at it now */
	bool is_listed;
	LIST_ENTRY(batch) in_list;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t has_batch;
	pthread_cond_t helper_left;
	LIST_HEAD(, batch) batches;
	size_t helper_count;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, {0}, 0};

bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
	sigset_t all_but_faults;
	sigset_t before;

	sigfillset(&all_but_faults);
	sigdelset(&all_but_faults, SIGBUS);
	sigdelset(&all_but_faults, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &all_but_faults, &before);
	int failure = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !failure;
}

/* Is called with the lock, and does without it meanwhile. */
static void take_shares(struct batch *batch)
{
	size_t worker = batch->workers++;

	pthread_mutex_unlock(&pool.lock);
	for (size_t share; (share = batch->next_share++) < batch->count;)
		batch->work(batch->context, share, worker);
	pthread_mutex_lock(&pool.lock);
	if (batch->is_listed)
		LIST_REMOVE(batch, in_list);
	batch->is_listed = false;
}

static void *help(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		while (LIST_EMPTY(&pool.batches))
			pthread_cond_wait(&pool.has_batch, &pool.lock);
		struct batch *batch = LIST_FIRST(&pool.batches);

		batch->helpers++;
		job_switch(batch->job);
		take_shares(batch);
		batch->helpers--;
		pthread_cond_broadcast(&pool.helper_left);
	}
	return unused;
}

/* If a thread cannot be had, the others do its part, and the next batch tries again. */
static void start_helpers(void)
{
	cpu_set_t cores;
	size_t core_count =
		sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (size_t)CPU_COUNT(&cores);
	pthread_t thread;

	while (pool.helper_count + 1 < MIN(core_count, MAX_WORKERS) &&
	       thread_start(&thread, help, NULL)) {
		pthread_detach(thread);
		pool.helper_count++;
	}
}

void pool_run(size_t count, void (*work)(void *context, size_t share, size_t worker), void *context)
{
	struct batch batch = {.work = work,
			      .context = context,
			      .count = count,
			      .job = job_current(),
			      .is_listed = count > 1};

	pthread_mutex_lock(&pool.lock);
	if (batch.is_listed) {
		start_helpers();
		LIST_INSERT_HEAD(&pool.batches, &batch, in_list);
		pthread_cond_broadcast(&pool.has_batch);
	}
	take_shares(&batch);
	while (batch.helpers)
		pthread_cond_wait(&pool.helper_left, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
}
