/*
 * A job is all the work that is done for one reader, on whichever threads. It fails as a whole when
 * that reader has gone, when probefs is told to stop, or when the system is short of something
 * that it may have again soon. From then on loops may end early and files may seem absent, so
 * whatever the job has made must be thrown away: never given out, and never remembered.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "resolver/base/error.h"

/* Zeroed, it is ready. */
struct job {
	atomic_int failure;	       /* the first errno, or 0 */
	struct provenance *provenance; /* of what it makes; NULL if nobody will ask */
};

/* Makes it this thread's job, and returns the one before. Either may be NULL. */
struct job *job_switch(struct job *job);
struct job *job_current(void);

/* From any thread. */
void job_cancel(struct job *job);
/* Fails every job, running or to come. Safe in a signal handler. */
void jobs_stop(void);
bool jobs_are_stopped(void);

/* For the errno of whatever opens or starts something: fails this thread's job if that may pass. */
void job_note_errno(int code);
bool job_has_failed(void);
/* The same, with the error. */
bool job_check(struct error *error);
