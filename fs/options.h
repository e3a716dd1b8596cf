/* The command line. */
#pragma once

#include "fs/settings.h"
#include "resolver/base/error.h"
#include "resolver/base/vec.h"

enum action {
	ACTION_MOUNT,
	ACTION_CAT,
	ACTION_LS,
	ACTION_EXPLAIN,
	ACTION_WHY,
	ACTION_HELP,
	ACTION_VERSION,
};

struct options {
	enum action action;
	struct settings settings;
	bool is_json;
	const char *image;
	const char *tree;	   /* the mounted tree that was given in its place; or NULL */
	string_vec given_settings; /* NAME[=VALUE], with absolute paths */
	string_vec paths;	   /* the mount point, paths in the tree, or traces */
	string_vec fuse_arguments; /* a command line of what is left for libfuse */
	struct arena arena;
};

/* Into zeroed options, whose arena the caller releases in any case. */
bool options_parse(int count, char **arguments, struct options *options, struct error *error);
void print_help(void);
