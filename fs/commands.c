#include "fs/commands.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/explain/explain.h"
#include "fs/mount_options.h"
#include "fs/shelf/choosing.h"
#include "fs/shelf/keeper.h"
#include "fs/why/inquest.h"
#include "resolver/base/job.h"
#include "resolver/base/log.h"
#include "resolver/locate/folders.h"

/* A link of the tree never leads to another link. */
static bool follow_link(struct tree *tree, node_id directory, struct attributes *found,
			struct error *error)
{
	if (node_type(found->id) != NODE_IS_LINK)
		return true;
	const struct content *target = tree_open(tree, found->id, error);

	if (!target)
		return false;
	AUTO_FREE char *names = xstrdup(target->text.bytes);
	char *rest = names;
	bool is_found = true;

	tree_close(tree, target);
	found->id = directory;
	for (const char *name; is_found && (name = strsep(&rest, "/"));)
		is_found = tree_lookup(tree, found->id, name, found, error);
	return is_found;
}

bool walk_path(struct tree *tree, const char *path, node_id *id, struct text *why,
	       struct error *error)
{
	AUTO_FREE char *names = xstrdup(path);
	char *rest = names;

	*id = ROOT_ID;
	for (const char *name; (name = strsep(&rest, "/"));) {
		struct attributes found;

		if (!*name)
			continue;
		if (!tree_lookup(tree, *id, name, &found, error) ||
		    !follow_link(tree, *id, &found, error)) {
			if (error->code == ENOENT)
				tree_explain(tree, *id, name, why);
			return false;
		}
		*id = found.id;
	}
	return true;
}

static void print_names(const struct content *listing)
{
	string_vec names = {0};

	vec_each(entry, &listing->entries) {
		const char *name = listing->text.bytes + entry->name;

		if (!str_equal(name, ".") && !str_equal(name, ".."))
			vec_push(NULL, &names, name);
	}
	vec_sort(&names, compare_strings);
	vec_each(name, &names)
		puts(*name);
	free(names.items);
}

static bool print_node(struct tree *tree, node_id id, const char *path, enum action action,
		       struct error *error)
{
	bool is_directory = node_type(id) == NODE_IS_DIRECTORY;

	if (is_directory && action == ACTION_CAT)
		return error_fail(error, EISDIR, "is a directory; list it with --ls");
	const struct content *content = tree_open(tree, id, error);

	if (!content)
		return false;
	if (is_directory)
		print_names(content);
	else if (action == ACTION_LS)
		puts(path);
	else
		fwrite(text_string(&content->text), 1, content->text.length, stdout);
	/* Each file gets writes of its own, as from cat: its padding counts on that. */
	fflush(stdout);
	tree_close(tree, content);
	return true;
}

static bool has_slash_in_query(const char *path)
{
	const char *query = strstr(path, "query/");
	const char *spec = query ? strchr(query + strlen("query/"), '/') : NULL;

	return spec && (query == path || query[-1] == '/') && strchr(spec + 1, '/');
}

static bool print_path(struct tree *tree, const char *path, enum action action)
{
	AUTO_TEXT struct text why = {0};
	struct error error;
	node_id id;
	struct job job = {0};

	job_switch(&job);
	bool is_printed = walk_path(tree, path, &id, &why, &error) &&
			  print_node(tree, id, path, action, &error);

	job_switch(NULL);
	if (is_printed)
		return true;
	if (why.length)
		fputs(why.bytes, stderr);
	else
		log_line("%s: %s", path, error.text);
	if (has_slash_in_query(path))
		log_line("a query is one name: write %%2F for each '/' in it");
	return false;
}

bool run_command(const struct options *options)
{
	struct error error;
	struct tree *tree = tree_create(options->image, &options->settings, &error);

	if (!tree) {
		log_line("%s", error.text);
		return false;
	}
	bool went_well = options->paths.count || print_path(tree, "", options->action);

	vec_each(path, &options->paths)
		went_well &= print_path(tree, *path, options->action);
	tree_destroy(tree);
	return went_well;
}

static bool explain_file(struct reading_room *room, const char *path)
{
	bool is_standard_input = str_equal(path, "-");
	int descriptor = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct error error;

	if (descriptor < 0) {
		log_line("%s: %s", path, strerror(errno));
		return false;
	}
	room_forget_boot(room);
	bool is_read = explain_stream(room, descriptor, is_standard_input ? "standard input" : path,
				      stdout, &error);

	if (!is_read)
		log_line("%s", error.text);
	if (!is_standard_input)
		close(descriptor);
	return is_read;
}

static int explain_files(struct reading_room *room, const struct options *options)
{
	bool went_well = options->paths.count || explain_file(room, "-");

	vec_each(path, &options->paths)
		went_well &= explain_file(room, *path);
	return went_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int step_inquest(struct reading_room *room, const struct options *options)
{
	struct error error;
	enum inquest_outcome outcome = inquest_step(room, options->paths.items[0], &error);

	if (outcome == INQUEST_MISUSED)
		log_line("%s", error.text);
	else
		fputs(text_string(&room->output), stdout);
	return (int)outcome;
}

/* `tree` is a mounted one that must be of the same build, or NULL. */
static int read_against(struct catalog *catalog, const char *tree, const struct options *options)
{
	struct reading_room room = room_open(catalog, options->is_json);
	const struct target *target = room_target(&room, NULL);
	struct error error;
	int status = EXIT_FAILURE;

	if (target &&
	    (!tree || mount_options_check(tree, options->image, target->image->build_id, &error)))
		status = (options->action == ACTION_WHY ? step_inquest : explain_files)(&room,
											options);
	else
		log_line("%s", target ? error.text : room_problem(&room));
	if (room_close(&room, &error) && job_check(&error))
		return status;
	log_line("%s", error.text);
	return EXIT_FAILURE;
}

static int read_against_image(const struct options *options)
{
	struct error error;
	struct catalog *catalog =
		catalog_open(options->image, &options->settings, MAX_IMAGES, &error);

	if (!catalog) {
		log_line("%s", error.text);
		return EXIT_FAILURE;
	}
	int status = read_against(catalog, options->tree, options);

	catalog_close(catalog);
	return status;
}

static int read_against_folder(const struct options *options)
{
	struct error error;
	struct keeper *keeper =
		keeper_start(options->image, &options->settings, MAX_IMAGES, &error);
	struct shelf *shelf = keeper ? keeper_shelf(keeper) : NULL;
	struct build *build = shelf ? choose_build(shelf, &options->paths, &error) : NULL;
	int status = build ? read_against(build->catalog, NULL, options) : EXIT_FAILURE;

	if (build)
		shelf_let_go(shelf, build);
	else
		log_line("%s", error.text);
	if (keeper)
		keeper_stop(keeper);
	return status;
}

int run_reading(const struct options *options)
{
	struct job job = {0};

	job_switch(&job);
	int status = path_is_folder(options->image) ? read_against_folder(options)
						    : read_against_image(options);

	job_switch(NULL);
	return status;
}
