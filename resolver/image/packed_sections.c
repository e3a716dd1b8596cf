#include "resolver/image/packed_sections.h"

#include "resolver/base/text.h"
#include "resolver/base/threads.h"
#include "resolver/base/vec.h"
#include "resolver/image/compression.h"

static const char old_prefix[] = ".zdebug_";

struct job {
	struct section *section;
	struct bytes stream;
	uint64_t size;
	uint8_t *plain;
};

/* These can be as large as the rest together, and nothing here reads them. */
static bool is_unused(const char *name)
{
	return strstr(name, "debug_mac") || strstr(name, "debug_names") ||
	       strstr(name, "pubnames") || strstr(name, "pubtypes");
}

static struct job read_header(const struct elf_file *file, struct section *section)
{
	bool is_old = !(section->flags & SHF_COMPRESSED);
	struct cursor cursor = cursor_at(section_bytes(section), 0, is_old || file->big_endian);
	struct job job = {.section = section};

	/* First the method, which the stream itself tells too. */
	if (is_old) {
		cursor_take(&cursor, strlen("ZLIB"));
		job.size = cursor_uint(&cursor, 8);
	} else {
		cursor_take(&cursor, file->word_size);
		job.size = cursor_uint(&cursor, file->word_size);
		cursor_take(&cursor, file->word_size); /* the alignment */
	}
	job.stream = cursor_take(&cursor, cursor_left(&cursor));
	return job;
}

static int compare_largest_first(const void *left, const void *right)
{
	return COMPARE(((const struct job *)right)->size, ((const struct job *)left)->size);
}

static void run_job(void *jobs, size_t index, size_t worker)
{
	struct job *job = (struct job *)jobs + index;

	(void)worker;
	job->plain = unpack_exactly(job->stream, job->size);
}

static void replace_contents(struct elf_file *file, const struct job *job)
{
	struct section *section = job->section;

	section->data = job->plain;
	section->owns_data = true;
	section->size = job->size;
	section->flags &= ~(uint64_t)SHF_COMPRESSED;
	if (starts_with(section->name, old_prefix))
		section->name =
			arena_printf(&file->arena, ".debug_%s", section->name + strlen(old_prefix));
}

bool unpack_sections(struct elf_file *file, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	VEC(struct job) jobs = {0};
	const struct section *damaged = NULL;

	for (size_t i = 0; i < file->section_count; i++) {
		struct section *section = &file->sections[i];

		if (section->data && !is_unused(section->name) &&
		    ((section->flags & SHF_COMPRESSED) || starts_with(section->name, old_prefix)))
			vec_push(&arena, &jobs, read_header(file, section));
	}
	if (!jobs.count)
		return true;
	vec_sort(&jobs, compare_largest_first);
	run_parallel(jobs.count, run_job, jobs.items);
	vec_each(job, &jobs) {
		if (job->plain)
			replace_contents(file, job);
		else
			damaged = job->section;
	}
	return !damaged || fail(error, ENOEXEC,
				"%s: its compressed section %s is damaged; copy or build it again",
				file->mapping->path, damaged->name);
}
