#include "fs/images/staleness.h"

#include "resolver/base/job.h"
#include "resolver/boot/unwrap.h"
#include "resolver/locate/file_state.h"

void staleness_start(struct staleness *staleness, const char *path, uint64_t state,
		     const struct image *image)
{
	if (staleness->path)
		return;
	staleness->build_id = image->build_id ? xstrdup(image->build_id) : NULL;
	staleness->state = state;
	staleness->path = xstrdup(path);
}

void staleness_release(struct staleness *staleness)
{
	free(staleness->path);
	free(staleness->build_id);
}

static bool holds_same_build(const struct staleness *staleness)
{
	struct error ignored;
	struct elf_file *file = staleness->build_id ? unwrap_file(staleness->path, &ignored) : NULL;
	bool is_same = file && file->build_id && str_equal(file->build_id, staleness->build_id);

	elf_file_close(file);
	return is_same;
}

static bool is_replaced(struct staleness *staleness)
{
	pthread_mutex_lock(&staleness->lock);
	uint64_t state = file_state(staleness->path);

	if (state != staleness->state) {
		bool is_same = holds_same_build(staleness);

		if (!job_has_failed()) {
			staleness->is_replaced = !is_same;
			staleness->state = state;
		}
	}
	bool verdict = staleness->is_replaced;

	pthread_mutex_unlock(&staleness->lock);
	return verdict;
}

void staleness_tell(struct staleness *staleness, const char *cure, struct text *text)
{
	if (!staleness->path || !(staleness->is_rewritten || is_replaced(staleness)))
		return;
	text_add_clean(text, staleness->path);
	text_printf(text, ": has changed since it was opened, so %s; %s\n",
		    staleness->is_rewritten ? "its part of this tree cannot be read"
					    : "this tree is stale: it has the earlier build",
		    cure);
}
