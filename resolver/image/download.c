#include "resolver/image/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "resolver/base/text.h"
#include "resolver/base/threads.h"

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
	bool is_loaded;
} library;

static atomic_bool is_cancelled;

struct transfer {
	enum download_kind kind;
	int64_t started;
	int64_t drawn; /* when progress was last shown, or 0 */
	bool shows_progress;
	bool timed_out;
};

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

#define LOAD(name) (library.name = (__typeof__(library.name))dlsym(handle, "debuginfod_" #name))
	library.is_loaded = handle && LOAD(begin) && LOAD(end) && LOAD(find_debuginfo) &&
			    LOAD(find_executable) && LOAD(find_source) && LOAD(set_progressfn) &&
			    LOAD(set_user_data) && LOAD(get_user_data);
#undef LOAD
}

bool downloads_are_enabled(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

void downloads_cancel(void)
{
	is_cancelled = true;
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
	if (transfer->kind == DOWNLOAD_SOURCE &&
	    now - transfer->started >= (int64_t)SOURCE_WAIT_SECONDS * 1000)
		transfer->timed_out = true;
	return transfer->timed_out || is_cancelled;
}

/* A descriptor, or a negative errno. */
static int run_transfer(struct transfer *transfer, const char *build_id, const char *source_path,
			char **path)
{
	const unsigned char *hex = (const unsigned char *)build_id;
	debuginfod_client *client = library.begin();
	int result;

	if (!client)
		return -ENOMEM;
	library.set_user_data(client, transfer);
	library.set_progressfn(client, on_progress);
	if (transfer->kind == DOWNLOAD_SOURCE)
		result = library.find_source(client, hex, 0, source_path, path);
	else if (transfer->kind == DOWNLOAD_DEBUG)
		result = library.find_debuginfo(client, hex, 0, path);
	else
		result = library.find_executable(client, hex, 0, path);
	library.end(client);
	if (transfer->drawn)
		fputs("\r\033[K", stderr);
	return result;
}

static void explain(const struct transfer *transfer, int code, struct error *error)
{
	if (transfer->timed_out)
		error_set(error, ETIMEDOUT, "debuginfod did not deliver it within %d seconds",
			  SOURCE_WAIT_SECONDS);
	else if (is_cancelled)
		error_set(error, EINTR, "the download was interrupted");
	else if (code == ENOENT)
		error_set(error, ENOENT, "debuginfod does not have it");
	else
		error_set(error, code, "debuginfod failed: %s", strerror(code));
}

char *download(enum download_kind kind, const char *build_id, const char *source_path,
	       struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *path = NULL;

	pthread_once(&once, load_library);
	if (!library.is_loaded) {
		error_set(error, ENOSYS, "debuginfod cannot be asked without " DEBUGINFOD_SONAME);
		return NULL;
	}
	struct transfer transfer = {
		.kind = kind,
		.started = milliseconds(),
		.shows_progress = kind != DOWNLOAD_SOURCE && isatty(STDERR_FILENO),
	};
	int result = run_transfer(&transfer, build_id, source_path, &path);

	if (result < 0) {
		explain(&transfer, -result, error);
		return NULL;
	}
	close(result);
	return path;
}
