#include "fs/mount/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "resolver/base/log.h"

static int await_daemon(int ready, pid_t child)
{
	char byte;
	int status = 0;

	if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
		return EXIT_SUCCESS;
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status))
		log_line("ended before it had mounted: %s", strsignal(WTERMSIG(status)));
	return EXIT_FAILURE;
}

int daemon_fork(struct error *error)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0) {
		error_set(error, errno, "cannot start the daemon: %s", strerror(errno));
		return -1;
	}
	close(ends[child ? 1 : 0]);
	if (child)
		_exit(await_daemon(ends[0], child));
	/* Whoever ends the command, during a download say, wants no mount later. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	return ends[1];
}

void daemon_detach(int ready)
{
	int nothing = open("/dev/null", O_RDWR);

	prctl(PR_SET_PDEATHSIG, 0);
	setsid();
	log_to_syslog();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && nothing >= 0; fd++)
		dup2(nothing, fd);
	if (nothing > STDERR_FILENO)
		close(nothing);
	if (chdir("/") || write(ready, "", 1) != 1)
		log_line("cannot leave the command behind: %s", strerror(errno));
	close(ready);
}
