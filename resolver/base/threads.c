#include "resolver/base/threads.h"

#include <sched.h>

#include "resolver/base/memory.h"

struct jobs {
	void (*work)(void *context, size_t job, size_t worker);
	void *context;
	size_t count;
	atomic_size_t next_job;
	atomic_size_t next_worker;
};

static void *take_jobs(void *argument)
{
	struct jobs *jobs = argument;
	size_t worker = jobs->next_worker++;

	for (size_t job; (job = jobs->next_job++) < jobs->count;)
		jobs->work(jobs->context, job, worker);
	return NULL;
}

static size_t core_count(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (size_t)CPU_COUNT(&cores);
}

void run_parallel(size_t job_count, void (*work)(void *context, size_t job, size_t worker),
		  void *context)
{
	struct jobs jobs = {.work = work, .context = context, .count = job_count};
	size_t wanted = job_count > 1 ? core_count() : 1;
	pthread_t helpers[MAX_WORKERS];
	size_t started = 0;

	wanted = MIN(wanted, MIN(job_count, MAX_WORKERS));
	/* If a thread cannot be had, the others do its share. */
	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, take_jobs, &jobs))
		started++;
	take_jobs(&jobs);
	while (started)
		pthread_join(helpers[--started], NULL);
}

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
