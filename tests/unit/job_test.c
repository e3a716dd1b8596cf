/* Jobs, and the pool that works for them. */
#include "resolver/base/job.h"

#include "resolver/base/pool.h"
#include "tests/unit/testing.h"

enum {
	SHARES = 200,
	CALLERS = 8,
	SPINS = 20000, /* so that a share lasts long enough for the helpers to join */
};

/* cmocka's assertions are for one thread, so the others only count. */
struct tally {
	struct job job;
	atomic_uint runs[SHARES];
	atomic_bool is_busy[MAX_WORKERS];
	atomic_uint faults;
};

static void count_share(void *context, size_t share, size_t worker)
{
	struct tally *tally = context;

	if (worker >= MAX_WORKERS || job_current() != &tally->job ||
	    atomic_exchange(&tally->is_busy[worker], true)) {
		tally->faults++;
		return;
	}
	for (volatile size_t i = 0; i < SPINS; i++)
		continue;
	tally->runs[share]++;
	tally->is_busy[worker] = false;
}

static void *run_tally(void *context)
{
	struct tally *tally = context;
	struct job *before = job_switch(&tally->job);

	pool_run(SHARES, count_share, tally);
	for (size_t i = 0; i < SHARES; i++)
		tally->faults += tally->runs[i] != 1;
	job_switch(before);
	return NULL;
}

static void each_share_runs_once_in_its_callers_job(void **state)
{
	static struct tally tallies[CALLERS];
	pthread_t threads[CALLERS];

	(void)state;
	for (size_t i = 0; i < CALLERS; i++)
		assert_true(thread_start(&threads[i], run_tally, &tallies[i]));
	for (size_t i = 0; i < CALLERS; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(tallies[i].faults, 0);
	}
}

static void run_nested(void *context, size_t share, size_t worker)
{
	(void)worker;
	run_tally((struct tally *)context + share);
}

static void batches_may_nest(void **state)
{
	static struct tally tallies[CALLERS];

	(void)state;
	pool_run(CALLERS, run_nested, tallies);
	for (size_t i = 0; i < CALLERS; i++) {
		assert_int_equal(tallies[i].runs[SHARES - 1], 1);
		assert_int_equal(tallies[i].faults, 0);
	}
}

static void only_a_passing_shortage_fails_a_job_and_the_first_is_kept(void **state)
{
	struct job job = {0};
	struct error error;

	(void)state;
	assert_null(job_switch(&job));
	job_note_errno(ENOENT);
	assert_true(job_check(&error));
	job_note_errno(EMFILE);
	job_cancel(&job);
	assert_false(job_check(&error));
	assert_int_equal(error.code, EMFILE);
	assert_ptr_equal(job_switch(NULL), &job);
	job_note_errno(EMFILE);
	assert_false(job_has_failed());
}

static void a_cancelled_job_fails_alone(void **state)
{
	struct job cancelled = {0};
	struct job other = {0};
	struct error error;

	(void)state;
	job_switch(&other);
	job_cancel(&cancelled);
	assert_false(job_has_failed());
	job_switch(&cancelled);
	assert_false(job_check(&error));
	assert_int_equal(error.code, EINTR);
	job_switch(NULL);
}

/* It cannot be undone, so this comes last. */
static void stopping_fails_jobs_that_are_still_to_come(void **state)
{
	struct job job = {0};

	(void)state;
	assert_false(jobs_are_stopped());
	jobs_stop();
	job_switch(&job);
	assert_true(job_has_failed());
	job_switch(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_share_runs_once_in_its_callers_job),
		cmocka_unit_test(batches_may_nest),
		cmocka_unit_test(only_a_passing_shortage_fails_a_job_and_the_first_is_kept),
		cmocka_unit_test(a_cancelled_job_fails_alone),
		cmocka_unit_test(stopping_fails_jobs_that_are_still_to_come),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
