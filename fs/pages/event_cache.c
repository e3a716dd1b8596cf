/* all/kprobe: the entry of every out-of-line function, by name, to be saved and searched. */
#include "fs/event/padding.h"
#include "fs/pages/pages.h"
#include "resolver/base/job.h"
#include "resolver/base/pool.h"

enum {
	CACHE_FORMAT = 1,
	FUNCTIONS_PER_SHARE = 256,
};

struct function_lines {
	const char *name;
	char *lines;
};

struct work {
	const struct target *target;
	VEC(struct function_lines) functions;
};

static void render_share(void *context, size_t share, size_t worker)
{
	const struct work *work = context;
	size_t end = MIN((share + 1) * FUNCTIONS_PER_SHARE, work->functions.count);

	(void)worker;
	for (size_t i = share * FUNCTIONS_PER_SHARE; i < end && !job_has_failed(); i++) {
		struct function_lines *function = &work->functions.items[i];
		struct query query = {.request = {.kind = POINT_ENTRY,
						  .function = function->name,
						  .out_of_line_only = true,
						  .detail = DETAIL_VALUES}};
		struct point point = {0};
		struct answer answer = {work->target, &query, &point, &point.arena};
		struct text lines = {0};
		struct error error;

		if (resolver_resolve(work->target->resolver, &query.request, &point, &error))
			add_tracefs_lines(&answer, &lines);
		function->lines = lines.bytes;
		arena_release(&point.arena);
	}
}

static int compare_by_name(const void *left, const void *right)
{
	return strcmp(((const struct function_lines *)left)->name,
		      ((const struct function_lines *)right)->name);
}

static void add_heading(const struct image *image, struct text *text)
{
	AUTO_FREE char *heading =
		xprintf("# probefs event cache, format %d: %s release %.200s build-id %.200s",
			CACHE_FORMAT, image->arch->name, image->release ? image->release : "-",
			image->build_id ? image->build_id : "-");

	str_blot_controls(heading);
	add_padded_lines(text, heading);
}

void add_event_cache(const struct target *target, struct text *text)
{
	struct work work = {.target = target};

	/* The index's order keeps each share within a few units. */
	for (uint32_t i = 0; i < resolver_function_count(target->resolver); i++) {
		if (resolver_function_is_out_of_line(target->resolver, i))
			vec_push(NULL, &work.functions,
				 {resolver_function_name(target->resolver, i), NULL});
	}
	pool_run((work.functions.count + FUNCTIONS_PER_SHARE - 1) / FUNCTIONS_PER_SHARE,
		 render_share, &work);
	vec_sort(&work.functions, compare_by_name);
	add_heading(target->image, text);
	vec_each(function, &work.functions) {
		if (function->lines)
			add_padded_lines(text, function->lines);
		free(function->lines);
	}
	free(work.functions.items);
}
