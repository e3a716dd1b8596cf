#include <stdio.h>

#include "fs/commands.h"
#include "fs/mount/mount.h"
#include "resolver/base/log.h"
#include "resolver/locate/download.h"

enum {
	EXIT_USAGE = 2
};

static int status_of(bool went_well)
{
	return went_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct options *options)
{
	switch (options->action) {
	case ACTION_MOUNT:
		return status_of(mount_and_serve(options));
	case ACTION_CAT:
	case ACTION_LS:
		return status_of(run_command(options));
	case ACTION_EXPLAIN:
	case ACTION_WHY:
		return run_reading(options);
	case ACTION_HELP:
		print_help();
		break;
	case ACTION_VERSION:
		puts("probefs " PROBEFS_VERSION);
		break;
	}
	return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
	struct options options = {0};
	struct error error;
	int status = EXIT_USAGE;

	if (options_parse(count, arguments, &options, &error) &&
	    check_fuse_arguments(&options, &error))
		status = run(&options);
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
