#include "resolver/base/job.h"

#include <errno.h>
#include <string.h>

static _Thread_local struct job *current;
static atomic_bool is_stopped;

struct job *job_switch(struct job *job)
{
	struct job *before = current;

	current = job;
	return before;
}

struct job *job_current(void)
{
	return current;
}

static void set_failure(struct job *job, int code)
{
	atomic_compare_exchange_strong(&job->failure, &(int){0}, code);
}

void job_cancel(struct job *job)
{
	set_failure(job, EINTR);
}

void jobs_stop(void)
{
	is_stopped = true;
}

bool jobs_are_stopped(void)
{
	return is_stopped;
}

void job_note_errno(int code)
{
	if (current && (code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN))
		set_failure(current, code);
}

static int failure(void)
{
	if (is_stopped)
		return EINTR;
	return current ? current->failure : 0;
}

bool job_has_failed(void)
{
	return failure();
}

bool job_check(struct error *error)
{
	int code = failure();

	return !code || error_fail(error, code, "%s", strerror(code));
}
