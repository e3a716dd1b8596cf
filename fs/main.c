#include <stdio.h>

#include "fs/commands.h"
#include "fs/mount/mount.h"
#include "resolver/base/log.h"
#include "resolver/locate/download.h"

enum {
	EXIT_USAGE = 2
};

static bool run(const struct options *options)
{
	switch (options->action) {
	case ACTION_MOUNT:
		return mount_and_serve(options);
	case ACTION_CAT:
	case ACTION_LS:
		return run_command(options);
	case ACTION_EXPLAIN:
		return run_explain(options);
	case ACTION_HELP:
		print_help();
		break;
	case ACTION_VERSION:
		puts("probefs " PROBEFS_VERSION);
		break;
	}
	return true;
}

int main(int count, char **arguments)
{
	struct options options = {0};
	struct error error;
	int status = EXIT_USAGE;

	if (options_parse(count, arguments, &options, &error) &&
	    check_fuse_arguments(&options, &error))
		status = run(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	else
		log_line("%s", error.text);
	downloads_finish();
	if (fflush(stdout) || ferror(stdout)) {
		log_line("cannot write the output: %s", strerror(errno));
		status = EXIT_FAILURE;
	}
	arena_release(&options.arena);
	return status;
}
