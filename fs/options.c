#include "fs/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "fs/mount/fuse.h"
#include "fs/mount_options.h"
#include "fs/parse/query.h"
#include "resolver/base/text.h"

#define SEE_HELP "; see probefs --help"

static const char help[] =
	"usage: probefs [-f] [-s] [-d] [-o OPTION,...] IMAGE MOUNTPOINT\n"
	"       probefs [-o OPTION,...] --cat IMAGE PATH...\n"
	"       probefs [-o OPTION,...] --ls IMAGE [PATH]\n"
	"       probefs [-o OPTION,...] --explain [--json] IMAGE [FILE...]\n"
	"       probefs --help | --version\n"
	"\n"
	"Mounts a kernel, a module or a program as a tree of kprobe or uprobe definitions.\n"
	"IMAGE is an ELF file, a boot image, a file from `apply snapshot`, a .deb or .rpm\n"
	"package, a pipe, build-id:HEX, or a directory of kernels. The tree has a README.\n"
	"Unmount with fusermount3 -u MOUNTPOINT.\n"
	"\n"
	"  -f                   stay in the foreground\n"
	"  -s                   answer one request at a time\n"
	"  -d                   as -f, and print each FUSE request\n"
	"  --cat, --ls          read files or list a directory of the tree, without FUSE\n"
	"  --explain            annotate a trace, an oops or a stack with source lines; reads\n"
	"                       standard input by default, and IMAGE may be a mounted tree\n"
	"  --json               with --explain: print one JSON object per line\n"
	"  -o follow            switch to each new build of IMAGE once it is finished\n"
	"  -o source=DIR        the source tree, if it is not where the DWARF says\n"
	"  -o modules=DIR       the modules and their debug files (default: beside IMAGE)\n"
	"  -o debuginfo=PATH    a debug file, or a package or directory to search for it\n"
	"  -o symbols=FILE      a System.map or a saved /proc/kallsyms, for a boot image\n"
	"  -o btf=FILE          the kernel's BTF, for parameters where there is no DWARF\n"
	"  -o group=NAME        the event group (default: probe)\n"
	"  -o anchor=text       write every address relative to _stext\n"
	"  -o machine=KIND      real or emulated; on s390x, some probes crash a QEMU guest\n"
	"  -o kernel=VERSION    the Linux version that a program runs on (default: 5.10)\n"
	"  -o maxactive=N       how many calls a return probe can track at once, up to 4096\n"
	"  -o no_inlines        probe only the out-of-line copies of functions\n"
	"  -o unchecked         include probes that the kernel may refuse or not survive\n"
	"  -o target_path=PATH  a user program's path on the target\n"
	"  -o allow_other       let other users and NFS servers read it; see mount.fuse3(8)\n"
	"\n"
	"Architectures:";

void print_help(void)
{
	fputs(help, stdout);
	for (size_t i = 0; arch_at(i); i++) {
		if (!i || !str_equal(arch_at(i)->name, arch_at(i - 1)->name))
			printf(" %s", arch_at(i)->name);
	}
	putchar('\n');
}

static bool check_folder(const char *option, const char *path, struct error *error)
{
	struct stat status;

	if (stat(path, &status))
		return error_fail(error, EINVAL, "%s=%s: %s", option, path, strerror(errno));
	return S_ISDIR(status.st_mode) ||
	       error_fail(error, EINVAL, "%s=%s: is not a directory", option, path);
}

static bool check_settings(const struct settings *settings, struct error *error)
{
	if (!group_name_check(settings->group, error))
		return error_fail(error, EINVAL, "group=%s: %s", settings->group, error->text);
	if (settings->target_path && *settings->target_path != '/')
		return error_fail(error, EINVAL, "target_path=%s: give a path that starts with /",
				  settings->target_path);
	return (!settings->source || check_folder("source", settings->source, error)) &&
	       (!settings->modules || check_folder("modules", settings->modules, error));
}

static bool take_machine(struct settings *settings, const char *kind, struct error *error)
{
	settings->machine = str_equal(kind, "real") ? MACHINE_REAL : MACHINE_EMULATED;
	return str_equal(kind, "real") || str_equal(kind, "emulated") ||
	       error_fail(error, EINVAL, "machine=%s: give 'real' or 'emulated'", kind);
}

static bool take_anchor(struct settings *settings, const char *anchor, struct error *error)
{
	settings->anchor_text = true;
	return str_equal(anchor, "text") ||
	       error_fail(error, EINVAL, "anchor=%s: the only anchor is 'text'", anchor);
}

static bool take_kernel(struct settings *settings, const char *release, struct error *error)
{
	settings->kernel_version = release_version(release, 0);
	if (!settings->kernel_version)
		return error_fail(error, EINVAL,
				  "kernel=%s: give a version such as 6.1, or what uname -r prints",
				  release);
	return settings->kernel_version >= KERNEL_VERSION(4, 4) ||
	       error_fail(error, EINVAL, "kernel=%s: the oldest that probefs knows is 4.4",
			  release);
}

static bool take_maxactive(struct settings *settings, const char *number, struct error *error)
{
	char *end;
	unsigned long count = strtoul(number, &end, 10);

	if (!is_digit(*number) || *end || !count || count > MAX_RETURN_SLOTS)
		return error_fail(error, EINVAL, "maxactive=%s: give a number from 1 to %d", number,
				  MAX_RETURN_SLOTS);
	settings->maxactive = (uint32_t)count;
	return true;
}

/* An option is a flag or a text at an offset in the settings, or has a function to take it. */
static const struct setting {
	const char *name;
	size_t offset;
	bool is_flag;
	bool is_path; /* on this machine */
	bool (*take)(struct settings *settings, const char *value, struct error *error);
} known[] = {
	{"source", .offset = offsetof(struct settings, source), .is_path = true},
	{"modules", .offset = offsetof(struct settings, modules), .is_path = true},
	{"debuginfo", .offset = offsetof(struct settings, debuginfo), .is_path = true},
	{"symbols", .offset = offsetof(struct settings, symbols), .is_path = true},
	{"btf", .offset = offsetof(struct settings, btf), .is_path = true},
	{"group", .offset = offsetof(struct settings, group)},
	{"target_path", .offset = offsetof(struct settings, target_path)},
	{"anchor", .take = take_anchor},
	{"machine", .take = take_machine},
	{"kernel", .take = take_kernel},
	{"maxactive", .take = take_maxactive},
	{"no_inlines", offsetof(struct settings, no_inlines), .is_flag = true},
	{"unchecked", offsetof(struct settings, unchecked), .is_flag = true},
	{"follow", offsetof(struct settings, follow), .is_flag = true},
};

static bool take_setting(struct options *options, const struct setting *setting, const char *option,
			 struct error *error)
{
	const char *sign = strchr(option, '=');
	void *member = (char *)&options->settings + setting->offset;

	if (setting->is_flag ? sign != NULL : !sign || !sign[1])
		return error_fail(error, EINVAL, "option %s %s value" SEE_HELP, setting->name,
				  setting->is_flag ? "takes no" : "needs a");
	vec_push(&options->arena, &options->given_settings,
		 setting->is_path ? arena_printf(&options->arena, "%s=%s", setting->name,
						 absolute_name(sign + 1, &options->arena))
				  : arena_strdup(&options->arena, option));
	if (setting->take)
		return setting->take(&options->settings, sign + 1, error);
	if (setting->is_flag)
		*(bool *)member = true;
	else if (setting->is_path) /* images are also opened later, from another folder */
		*(const char **)member =
			absolute_name(arena_strdup(&options->arena, sign + 1), &options->arena);
	else
		*(const char **)member = arena_strdup(&options->arena, sign + 1);
	return true;
}

struct parsing {
	struct options *options;
	struct error *error;
};

/* For libfuse: 0 takes the option, 1 leaves it for the mount, and -1 fails. */
static int on_option(void *context, const char *option, int key, struct fuse_args *rest)
{
	const struct parsing *parsing = context;

	(void)rest;
	if (key < 0)
		return *option != '\0';
	return take_setting(parsing->options, &known[key], option, parsing->error) ? 0 : -1;
}

static bool take_options(struct options *options, char *list, struct error *error)
{
	struct fuse_opt templates[2 * COUNT_OF(known) + 1] = {FUSE_OPT_END};
	char name[] = "probefs";
	char flag[] = "-o";
	char *words[] = {name, flag, list, NULL};
	struct fuse_args arguments = FUSE_ARGS_INIT(3, words);

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		/* As FUSE_OPT_KEY(), whose -1U clang warns of. */
		templates[2 * i] = (struct fuse_opt){known[i].name, UINT_MAX, (int)i};
		templates[2 * i + 1] = templates[2 * i];
		templates[2 * i + 1].templ = arena_printf(&options->arena, "%s=", known[i].name);
	}
	if (fuse_opt_parse(&arguments, &(struct parsing){options, error}, templates, on_option))
		return false;
	for (int i = 1; i < arguments.argc; i++)
		vec_push(&options->arena, &options->fuse_arguments,
			 arena_strdup(&options->arena, arguments.argv[i]));
	fuse_opt_free_args(&arguments);
	return true;
}

static bool take_action(struct options *options, enum action action, struct error *error)
{
	bool is_question = action >= ACTION_HELP || options->action >= ACTION_HELP;

	if (options->action != ACTION_MOUNT && options->action != action && !is_question)
		return error_fail(error, EINVAL, "give %s, not both",
				  MAX(options->action, action) == ACTION_LS ? "--cat or --ls"
				  : MIN(options->action, action) == ACTION_LS
					  ? "--ls or --explain"
					  : "--cat or --explain");
	options->action = MAX(options->action, action);
	return true;
}

static bool take_flag(struct options *options, int flag, const char *word, struct error *error)
{
	switch (flag) {
	case 'o':
		return take_options(options, optarg, error);
	case 'd':
	case 'f':
	case 's':
		vec_push(&options->arena, &options->fuse_arguments,
			 arena_printf(&options->arena, "-%c", flag));
		return true;
	case 'C':
		return take_action(options, ACTION_CAT, error);
	case 'L':
		return take_action(options, ACTION_LS, error);
	case 'E':
		return take_action(options, ACTION_EXPLAIN, error);
	case 'W':
		options->settings.is_quiet = true;
		return take_action(options, ACTION_WHY, error);
	case 'J':
		options->is_json = true;
		return true;
	case 'h':
		return take_action(options, ACTION_HELP, error);
	case 'V':
		return take_action(options, ACTION_VERSION, error);
	case ':':
		return error_fail(error, EINVAL, "-o needs an option" SEE_HELP);
	default:
		if (optopt && !str_starts_with(word, "--"))
			return error_fail(error, EINVAL, "unknown option -%c" SEE_HELP, optopt);
		return error_fail(error, EINVAL, "unknown option %s" SEE_HELP, word);
	}
}

static bool check_paths(const struct options *options, struct error *error)
{
	size_t count = options->paths.count;

	if (!options->image)
		return error_fail(error, EINVAL, "no IMAGE given" SEE_HELP);
	if (options->action == ACTION_EXPLAIN)
		return true;
	if (options->is_json)
		return error_fail(error, EINVAL, "--json goes with --explain" SEE_HELP);
	if (!count && options->action != ACTION_LS)
		return error_fail(error, EINVAL, "no %s given" SEE_HELP,
				  options->action == ACTION_CAT ? "PATH" : "MOUNTPOINT");
	if (count > 1 && options->action != ACTION_CAT)
		return error_fail(error, EINVAL, "one argument too many: %s" SEE_HELP,
				  options->paths.items[1]);
	return true;
}

static bool take_named_setting(struct options *options, const char *option, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (str_starts_with(option, known[i].name) &&
		    strcspn(option, "=") == strlen(known[i].name))
			return take_setting(options, &known[i], option, error);
	}
	return error_fail(error, EINVAL,
			  "%s: was mounted with the option %s, which is unknown here",
			  options->tree, option);
}

/* If IMAGE is a mounted tree: its image, and its settings with the command line's on top. */
static bool take_tree(struct options *options, struct error *error)
{
	string_vec lines = {0};

	if (!mount_options_read(options->image, &lines, &options->arena, error))
		return false;
	if (!lines.count)
		return true;
	options->tree = options->image;
	options->image = lines.items[0];
	vec_each(own, &options->given_settings)
		vec_push(&options->arena, &lines, *own);
	for (size_t i = 1; i < lines.count; i++) {
		if (!take_named_setting(options, lines.items[i], error))
			return false;
	}
	return true;
}

bool options_parse(int count, char **arguments, struct options *options, struct error *error)
{
	static const struct option long_options[] = {
		{"cat", no_argument, NULL, 'C'},     {"ls", no_argument, NULL, 'L'},
		{"explain", no_argument, NULL, 'E'}, {"why", no_argument, NULL, 'W'},
		{"json", no_argument, NULL, 'J'},    {"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'}, {0},
	};

	options->settings.group = "probe";
	vec_push(&options->arena, &options->fuse_arguments, "probefs");
	for (int flag;
	     (flag = getopt_long(count, arguments, ":dfho:sV", long_options, NULL)) > 0;) {
		if (!take_flag(options, flag, arguments[optind - 1], error))
			return false;
	}
	if (optind < count)
		options->image = arguments[optind++];
	while (optind < count)
		vec_push(&options->arena, &options->paths, arguments[optind++]);
	if (options->action >= ACTION_HELP)
		return true;
	if (!check_paths(options, error) ||
	    ((options->action == ACTION_EXPLAIN || options->action == ACTION_WHY) &&
	     !take_tree(options, error)))
		return false;
	options->settings.mount_options =
		mount_options_spell(options->image, &options->given_settings, &options->arena);
	return check_settings(&options->settings, error);
}
