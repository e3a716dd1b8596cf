#include "fs/shelf/build.h"

#include "fs/mount_options.h"
#include "resolver/base/hash.h"
#include "resolver/base/job.h"

void build_destroy(struct build *build)
{
	if (!build)
		return;
	if (build->catalog)
		catalog_close(build->catalog);
	arena_release(&build->arena);
	free(build);
}

/* Its `mount-options` name its own files, in place of the folder or the link that was mounted. */
static struct build *create_without_catalog(const struct settings *settings, const char *path,
					    const char *debug_path)
{
	struct build *build = xcalloc(1, sizeof(*build));
	struct arena *arena = &build->arena;
	const char *given = strchr(settings->mount_options ?: "\n", '\n') + 1;
	string_vec added = {0};

	build->path = arena_strdup(arena, path);
	build->debug_path = debug_path ? arena_strdup(arena, debug_path) : NULL;
	build->settings = *settings;
	if (debug_path && !build->settings.debuginfo) {
		build->settings.debuginfo = build->debug_path;
		vec_push(arena, &added, arena_printf(arena, "debuginfo=%s", debug_path));
	}
	build->settings.mount_options =
		arena_printf(arena, "%s%s", mount_options_spell(path, &added, arena), given);
	return build;
}

struct build *build_create(const struct found_kernel *kernel, const struct settings *settings,
			   uint32_t limit)
{
	struct build *build = create_without_catalog(settings, kernel->path, kernel->debug_path);

	build->settings.follow = true;
	build->build_id = arena_strdup(&build->arena, kernel->build_id);
	build->release = kernel->release ? arena_strdup(&build->arena, kernel->release) : NULL;
	build->numbers.seed = hash_string(0, kernel->build_id);
	build->catalog = catalog_create(build->path, build->build_id, &build->settings, limit);
	return build;
}

/* A build that will give way lists its modules at once, before the next build gets at them. */
static bool list_modules(struct build *build, struct error *error)
{
	const struct open_image *image = catalog_hold(build->catalog, 0, error);

	if (!image)
		return false;
	build->numbers.seed = hash_number(image->stamp, catalog_modules_stamp(build->catalog));
	return catalog_let_go(build->catalog, 0, error);
}

struct build *build_open(const char *name, const struct settings *settings, uint32_t limit,
			 struct error *error)
{
	struct build *build = create_without_catalog(settings, name, NULL);

	build->catalog = catalog_open(name, &build->settings, limit, error);
	if (build->catalog && (!settings->follow || list_modules(build, error)) && job_check(error))
		return build;
	build_destroy(build);
	return NULL;
}
