#include "resolver/locate/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/pool.h"
#include "resolver/base/text.h"

enum {
	REDRAW_MILLISECONDS = 200
};

/* Loaded on first need: linking to it would load curl and TLS at every start. */
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_find_executable) *find_executable;
	__typeof__(debuginfod_find_source) *find_source;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_set_user_data) *set_user_data;
	__typeof__(debuginfod_get_user_data) *get_user_data;
	struct lazy handle;
} library;

struct transfer {
	enum download_kind kind;
	char *build_id;
	char *source_path;
	int64_t drawn; /* when progress was last shown, or 0 */
	bool shows_progress;

	int result; /* a descriptor, or a negative errno */
	char *path;
	bool is_done;
	bool is_abandoned; /* its own thread then frees it */
};

/*
 * Source comes in a thread that goes on when the lookup has given up. The library would remember
 * a cancelled transfer as a miss, and a slow server's file would never reach the next mount.
 */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t ended;
	size_t count;
} background = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

static void *load_library(void *unused)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

	(void)unused;
	/* dlopen() sets no errno, so an open of our own shows whether descriptors are short. */
	if (!handle && close(open("/", O_PATH | O_CLOEXEC)) && errno == EBADF)
		job_note_errno(EMFILE);

#define LOAD(name) (library.name = (__typeof__(library.name))dlsym(handle, "debuginfod_" #name))
	bool is_loaded = handle && LOAD(begin) && LOAD(end) && LOAD(find_debuginfo) &&
			 LOAD(find_executable) && LOAD(find_source) && LOAD(set_progressfn) &&
			 LOAD(set_user_data) && LOAD(get_user_data);
#undef LOAD
	return is_loaded ? handle : NULL;
}

bool downloads_are_enabled(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static int64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw_progress(const struct transfer *transfer, long done, long total)
{
	fprintf(stderr, "\rprobefs: downloading %s: %ld",
		transfer->kind == DOWNLOAD_DEBUG ? "debug info" : "the executable", done >> 20);
	if (total > 0)
		fprintf(stderr, " of %ld", total >> 20);
	fputs(" MiB\033[K", stderr);
}

/* The library calls it at least once a second, and gives up if it returns 1. */
static int on_progress(debuginfod_client *client, long done, long total)
{
	struct transfer *transfer = library.get_user_data(client);
	int64_t now = milliseconds();

	if (transfer->shows_progress && now - transfer->drawn >= REDRAW_MILLISECONDS) {
		draw_progress(transfer, done, total);
		transfer->drawn = now;
	}
	return jobs_are_stopped() || (transfer->kind != DOWNLOAD_SOURCE && job_has_failed());
}

static void run_transfer(struct transfer *transfer)
{
	const unsigned char *hex = (const unsigned char *)transfer->build_id;
	debuginfod_client *client = library.begin();

	transfer->result = -ENOMEM;
	if (!client)
		return;
	library.set_user_data(client, transfer);
	library.set_progressfn(client, on_progress);
	if (transfer->kind == DOWNLOAD_SOURCE)
		transfer->result =
			library.find_source(client, hex, 0, transfer->source_path, &transfer->path);
	else if (transfer->kind == DOWNLOAD_DEBUG)
		transfer->result = library.find_debuginfo(client, hex, 0, &transfer->path);
	else
		transfer->result = library.find_executable(client, hex, 0, &transfer->path);
	library.end(client);
	if (transfer->result >= 0)
		close(transfer->result);
	if (transfer->drawn)
		fputs("\r\033[K", stderr);
}

static void free_transfer(struct transfer *transfer)
{
	free(transfer->build_id);
	free(transfer->source_path);
	free(transfer->path);
	free(transfer);
}

static void *run_in_background(void *argument)
{
	struct transfer *transfer = argument;

	run_transfer(transfer);
	pthread_mutex_lock(&background.lock);
	transfer->is_done = true;
	if (transfer->is_abandoned)
		free_transfer(transfer);
	background.count--;
	pthread_cond_broadcast(&background.ended);
	pthread_mutex_unlock(&background.lock);
	return NULL;
}

/* False if it takes too long; it then belongs to its thread. */
static bool run_briefly(struct transfer *transfer)
{
	struct timespec deadline;
	pthread_t thread;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += SOURCE_WAIT_SECONDS;
	pthread_mutex_lock(&background.lock);
	if (!thread_start(&thread, run_in_background, transfer)) {
		transfer->result = -EAGAIN;
		transfer->is_done = true;
	} else {
		pthread_detach(thread);
		background.count++;
	}
	while (!transfer->is_done &&
	       !pthread_cond_timedwait(&background.ended, &background.lock, &deadline))
		;
	bool is_done = transfer->is_done;

	transfer->is_abandoned = !is_done;
	pthread_mutex_unlock(&background.lock);
	return is_done;
}

void downloads_finish(void)
{
	jobs_stop();
	pthread_mutex_lock(&background.lock);
	while (background.count)
		pthread_cond_wait(&background.ended, &background.lock);
	pthread_mutex_unlock(&background.lock);
}

static char *take_result(struct transfer *transfer, struct error *error)
{
	int code = -transfer->result;
	char *path = code <= 0 ? xstrdup(transfer->path) : NULL;

	free_transfer(transfer);
	if (path)
		return path;
	job_note_errno(code);
	if (jobs_are_stopped())
		error_set(error, EINTR, "the download was interrupted");
	else if (code == ENOENT)
		error_set(error, ENOENT, "debuginfod does not have it");
	else
		error_set(error, code, "debuginfod failed: %s", strerror(code));
	return NULL;
}

char *download(enum download_kind kind, const char *build_id, const char *source_path,
	       struct error *error)
{
	if (!lazy_get(&library.handle, load_library, NULL)) {
		error_set(error, ENOSYS, "debuginfod cannot be asked without " DEBUGINFOD_SONAME);
		return NULL;
	}
	struct transfer *transfer = xcalloc(1, sizeof(*transfer));

	*transfer = (struct transfer){
		.kind = kind,
		.build_id = xstrdup(build_id),
		.source_path = source_path ? xstrdup(source_path) : NULL,
		.shows_progress = kind != DOWNLOAD_SOURCE && isatty(STDERR_FILENO),
	};
	if (kind != DOWNLOAD_SOURCE) {
		run_transfer(transfer);
	} else if (!run_briefly(transfer)) {
		error_set(error, ETIMEDOUT,
			  "debuginfod did not deliver it within %d seconds, but may have for the "
			  "next mount",
			  SOURCE_WAIT_SECONDS);
		return NULL;
	}
	return take_result(transfer, error);
}
