#include "fs/mount/mount.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/mount/daemon.h"
#include "fs/mount/operations.h"
#include "resolver/base/clock.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/locate/folders.h"

#define FUSE_DEVICE "/dev/fuse"

struct session {
	struct fuse_session *fuse;
	struct fuse_cmdline_opts flags;
	bool is_shared;
	struct server server;
};

static struct fuse_session *_Atomic running;
/* What libfuse has said while it was being set up, which goes into one line of ours. */
static char complaint[512];

PRINTF(2, 0)
static void keep_complaint(enum fuse_log_level level, const char *format, va_list values)
{
	size_t length = strlen(complaint);

	if (level <= FUSE_LOG_ERR)
		vsnprintf(complaint + length, sizeof(complaint) - length, format, values);
}

PRINTF(2, 0) static void pass_on(enum fuse_log_level level, const char *format, va_list values)
{
	AUTO_ARENA struct arena arena = {0};
	char *message = arena_vprintf(&arena, format, values);

	if (level == FUSE_LOG_DEBUG)
		fputs(message, stderr);
	else
		log_line("%s", strsep(&message, "\n"));
}

static const char *complaint_line(void)
{
	complaint[strcspn(complaint, "\n")] = '\0';
	return complaint + (str_starts_with(complaint, "fuse: ") ? strlen("fuse: ") : 0);
}

static bool lets_others_in(struct fuse_args *arguments)
{
	static const struct fuse_opt templates[] = {{"allow_other", 0, true}, FUSE_OPT_END};
	struct fuse_args copy = FUSE_ARGS_INIT(arguments->argc, arguments->argv);
	int is_given = false;

	fuse_opt_parse(&copy, &is_given, templates, NULL);
	fuse_opt_free_args(&copy);
	return is_given;
}

static bool create_session(const struct options *options, struct session *session,
			   struct error *error)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
	AUTO_FREE char *real_path = realpath(options->image, NULL);
	AUTO_FREE char *source = xprintf("fsname=%s", real_path ? real_path : options->image);
	AUTO_FREE char *defaults = xstrdup("subtype=probefs");

	fuse_set_log_func(keep_complaint);
	fuse_opt_add_opt_escaped(&defaults, source);
	/* Enough threads that readers of slow files leave some for the rest. */
	const char *const before[] = {options->fuse_arguments.items[0], "-omax_threads=64", "-o",
				      defaults};

	for (size_t i = 0; i < COUNT_OF(before); i++)
		fuse_opt_add_arg(&arguments, before[i]);
	for (size_t i = 1; i < options->fuse_arguments.count; i++)
		fuse_opt_add_arg(&arguments, options->fuse_arguments.items[i]);
	fuse_opt_add_arg(&arguments, "-oro");
	session->is_shared = lets_others_in(&arguments);
	if (!fuse_parse_cmdline(&arguments, &session->flags))
		session->fuse = fuse_session_new(&arguments, &operations, sizeof(operations),
						 &session->server);
	fuse_opt_free_args(&arguments);
	return session->fuse ||
	       error_fail(error, EINVAL, "%s; see probefs --help", complaint_line());
}

bool check_fuse_arguments(const struct options *options, struct error *error)
{
	struct session session = {0};

	if (options->action >= ACTION_HELP || options->fuse_arguments.count == 1)
		return true;
	if (!create_session(options, &session, error))
		return false;
	fuse_session_destroy(session.fuse);
	return true;
}

static bool check_mount_point(const char *path, struct error *error)
{
	struct stat status;

	if (stat(path, &status))
		return error_fail(error, errno, "%s: cannot be the mount point: %s; %s", path,
				  strerror(errno),
				  errno == ENOTCONN ? "unmount it with fusermount3 -u"
						    : "give a directory that exists");
	if (!S_ISDIR(status.st_mode))
		return error_fail(error, ENOTDIR, "%s: cannot be the mount point: give a directory",
				  path);
	if (access(FUSE_DEVICE, R_OK | W_OK))
		return error_fail(error, errno,
				  "cannot open " FUSE_DEVICE
				  ": %s; probefs --cat and --ls give the same tree without FUSE",
				  strerror(errno));
	return true;
}

static bool check_apart(const char *image, const char *mount_point, struct error *error)
{
	AUTO_FREE char *one = realpath(image, NULL);
	AUTO_FREE char *other = realpath(mount_point, NULL);

	if (!one || !other || !str_starts_with(one, other) || !strchr("/", one[strlen(other)]) ||
	    !path_is_folder(one))
		return true;
	return error_fail(error, EINVAL,
			  "%s: is a directory that the mount would hide; give another mount point",
			  image);
}

static void on_signal(int number)
{
	struct fuse_session *session = running;

	(void)number;
	jobs_stop();
	if (session)
		fuse_session_exit(session);
}

static void catch_signals(struct fuse_session *session)
{
	struct sigaction action = {.sa_handler = on_signal};

	running = session;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup it stays ignored. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

static bool on_tick(void *server)
{
	return interrupts_answer(&((struct server *)server)->interrupts);
}

static void on_second(void *server)
{
	(void)server;
	memory_give_back();
}

static void on_quiet(void *server)
{
	tree_rest(((struct server *)server)->tree);
	memory_give_back();
}

static bool goes_on(void *server)
{
	(void)server;
	return true;
}

static void on_watch(void *server)
{
	tree_watch(((struct server *)server)->tree);
}

/* Whichever thread comes first does it. */
static void unmount(void)
{
	struct fuse_session *session = atomic_exchange(&running, NULL);

	if (session)
		fuse_session_unmount(session);
}

static bool serve(struct session *session, struct error *error)
{
	int result;

	fuse_set_log_func(pass_on);
	if (session->flags.singlethread) {
		result = fuse_session_loop(session->fuse);
	} else {
		struct fuse_loop_config *loop = fuse_loop_cfg_create();

		fuse_loop_cfg_set_clone_fd(loop, (unsigned)session->flags.clone_fd);
		fuse_loop_cfg_set_max_threads(loop, session->flags.max_threads);
		result = fuse_session_loop_mt(session->fuse, loop);
		fuse_loop_cfg_destroy(loop);
	}
	return result >= 0 || error_fail(error, -result, "lost the mount: %s", strerror(-result));
}

/* The watcher is a thread of its own, since opening a new build must hold up nobody. */
static bool serve_and_watch(struct session *session, struct error *error)
{
	if (tree_is_fixed(session->server.tree))
		return serve(session, error);
	struct ticker *watcher = ticker_start((struct ticker_calls){
		.on_tick = goes_on, .on_second = on_watch, .context = &session->server});

	if (!watcher)
		return error_fail(error, EAGAIN, "cannot start a thread");
	bool went_well = serve(session, error);

	/* It may be waiting for this very mount, if that lies in its folder. */
	unmount();
	jobs_stop();
	ticker_stop(watcher);
	return went_well;
}

/* `ready` is -1 in the foreground. */
static bool mount_tree(struct session *session, const char *given_path, int ready,
		       struct error *error)
{
	AUTO_FREE char *path = realpath(given_path, NULL);
	struct server *server = &session->server;
	bool went_well = false;

	memory_bound_heaps();
	server->ticker = ticker_start((struct ticker_calls){on_tick, on_second, on_quiet, server});
	if (!server->ticker)
		return error_fail(error, EAGAIN, "cannot start a thread");
	catch_signals(session->fuse);
	if (fuse_session_mount(session->fuse, path ? path : given_path)) {
		/* If libfuse has said nothing, fusermount3 has. */
		error_set(error, EIO, "%s", complaint_line());
	} else {
		memory_on_exhaustion(unmount);
		/* libdw calls exit() when it runs out of memory. */
		(void)atexit(unmount);
		if (ready >= 0)
			daemon_detach(ready);
		went_well = serve_and_watch(session, error);
		unmount();
	}
	running = NULL;
	ticker_stop(server->ticker);
	return went_well;
}

static bool load_and_mount(const struct options *options, struct session *session,
			   struct error *error)
{
	int ready = session->flags.foreground ? -1 : daemon_fork(error);

	if (!session->flags.foreground && ready < 0)
		return false;
	session->server = (struct server){
		.tree = tree_create(options->image, &options->settings, error),
		.owner = getuid(),
		.group = getgid(),
		.started_at = clock_nanoseconds(CLOCK_REALTIME),
		.is_shared = session->is_shared,
	};
	if (!session->server.tree)
		return false;
	bool went_well = mount_tree(session, options->paths.items[0], ready, error);

	tree_destroy(session->server.tree);
	return went_well;
}

bool mount_and_serve(const struct options *options)
{
	struct session session = {0};
	struct error error;
	bool went_well = check_mount_point(options->paths.items[0], &error) &&
			 check_apart(options->image, options->paths.items[0], &error) &&
			 create_session(options, &session, &error) &&
			 load_and_mount(options, &session, &error);

	if (!went_well && *error.text)
		log_line("%s", error.text);
	if (session.fuse)
		fuse_session_destroy(session.fuse);
	return went_well;
}
