#include "fs/mount/interrupts.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "resolver/base/str.h"

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

/* A shell that gets SIGCHLD during `test -f` would take EINTR for an absent file. */
#define ROUTINE_SIGNALS                                                                          \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGPROF) | \
	 SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGSTOP))

/* False if they cannot be read. */
static bool read_pending_signals(pid_t thread, uint64_t *pending)
{
	AUTO_FREE char *path = xprintf("/proc/%d/status", (int)thread);
	FILE *status = fopen(path, "re");
	char line[256];

	*pending = 0;
	if (!status)
		return false;
	while (fgets(line, sizeof(line), status)) {
		if (str_starts_with(line, "SigPnd:") || str_starts_with(line, "ShdPnd:"))
			*pending |= strtoull(line + strlen("SigPnd:"), NULL, 16);
	}
	fclose(status);
	return true;
}

/*
 * While all workers are busy, nobody reads the kernel's notice of an interrupt. But a reader that
 * any signal is about to end has SIGKILL pending.
 */
static bool has_given_up(fuse_req_t request)
{
	uint64_t pending;
	bool is_known = read_pending_signals(fuse_req_ctx(request)->pid, &pending);

	if (fuse_req_interrupted(request))
		return !is_known || (pending & ~ROUTINE_SIGNALS);
	return pending & SIGNAL_BIT(SIGKILL);
}

bool interrupts_answer(struct interrupts *interrupts)
{
	pthread_mutex_lock(&interrupts->lock);
	bool is_busy = !LIST_EMPTY(&interrupts->pending);

	for (struct watched *watched = LIST_FIRST(&interrupts->pending); watched;
	     watched = LIST_NEXT(watched, in_list)) {
		/* Most requests are over long before a second look. */
		if (watched->request && watched->was_seen && has_given_up(watched->request)) {
			fuse_reply_err(watched->request, EINTR);
			watched->request = NULL;
			job_cancel(&watched->job);
		}
		watched->was_seen = true;
	}
	pthread_mutex_unlock(&interrupts->lock);
	return is_busy;
}

void interrupts_watch(struct interrupts *interrupts, struct watched *watched, fuse_req_t request)
{
	*watched = (struct watched){.request = request};
	job_switch(&watched->job);
	pthread_mutex_lock(&interrupts->lock);
	LIST_INSERT_HEAD(&interrupts->pending, watched, in_list);
	pthread_mutex_unlock(&interrupts->lock);
}

bool interrupts_unwatch(struct interrupts *interrupts, struct watched *watched)
{
	pthread_mutex_lock(&interrupts->lock);
	LIST_REMOVE(watched, in_list);
	pthread_mutex_unlock(&interrupts->lock);
	job_switch(NULL);
	return watched->request;
}
