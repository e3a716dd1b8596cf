#include "resolver/debuginfo/files.h"

#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/debuginfo/addresses.h"

enum {
	INSTANCES_PER_SHARE = 2048
};

typedef VEC(struct file_use) use_vec;

struct build {
	struct functions *functions;
	use_vec uses[MAX_WORKERS];
};

/* Widens the routine's use of that file, which is among those from `first` on, or adds it. */
static void note_line(use_vec *uses, size_t first, struct file_use use)
{
	if (!use.file || !use.first_line)
		return;
	for (size_t i = uses->count; i-- > first;) {
		struct file_use *held = &uses->items[i];

		if (held->file == use.file) {
			held->first_line = MIN(held->first_line, use.first_line);
			held->last_line = MAX(held->last_line, use.first_line);
			return;
		}
	}
	use.last_line = use.first_line;
	vec_push(NULL, uses, use);
}

static void note_routine(struct functions *functions, uint32_t routine, use_vec *uses,
			 row_vec *rows)
{
	const struct debug_unit *unit = routine_unit(functions, routine);
	size_t first = uses->count;

	if (!unit)
		return;
	AUTO_ARENA struct arena arena = {0};
	range_vec ranges = indexed_copy_ranges(functions, routine, &arena);

	rows->count = 0;
	vec_each(range, &ranges)
		unit->reader->rows(unit, *range, rows, NULL);
	vec_each(row, rows)
		note_line(uses, first, (struct file_use){row->file, routine, row->line, 0});

	/* A function's first line, and a line that only calls an inlined one, may have no row. */
	for (uint32_t i = routine, end = routine_end(functions, routine); i < end; i++) {
		struct debug_ref ref = indexed_copy_ref(functions, i);
		struct source_position own = debug_declared_at(ref);
		struct source_position call = debug_called_at(ref);

		note_line(uses, first, (struct file_use){own.file, routine, own.line, 0});
		note_line(uses, first, (struct file_use){call.file, routine, call.line, 0});
	}
}

static void index_share(void *context, size_t share, size_t worker)
{
	struct build *build = context;
	size_t end = MIN((share + 1) * INSTANCES_PER_SHARE, build->functions->copies.count);
	row_vec rows = {0};

	for (uint32_t i = (uint32_t)(share * INSTANCES_PER_SHARE); i < end; i++) {
		if (indexed_copy_at(build->functions, i)->parent == NO_INDEX)
			note_routine(build->functions, i, &build->uses[worker], &rows);
	}
	free(rows.items);
}

static int compare_uses(const void *left, const void *right)
{
	const struct file_use *a = left;
	const struct file_use *b = right;
	int order = a->file == b->file ? 0 : strcmp(a->file->path, b->file->path);

	return order ? order : COMPARE(a->routine, b->routine);
}

struct files *files_build(struct functions *functions)
{
	struct files *files = xcalloc(1, sizeof(*files));
	struct build build = {.functions = functions};

	pool_run(functions->copies.count / INSTANCES_PER_SHARE + 1, index_share, &build);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		vec_each(use, &build.uses[i])
			vec_push(NULL, &files->uses, *use);
		free(build.uses[i].items);
	}
	vec_sort(&files->uses, compare_uses);
	vec_each(use, &files->uses) {
		if (!files->all.count || !str_equal(vec_last(&files->all)->path, use->file->path))
			vec_push(NULL, &files->all, {use->file->path, use, 0});
		vec_last(&files->all)->count++;
	}
	return files;
}

void files_destroy(struct files *files)
{
	if (!files)
		return;
	free(files->all.items);
	free(files->uses.items);
	free(files);
}
