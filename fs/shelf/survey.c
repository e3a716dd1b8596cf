/*
 * This runs every second, so the walk stays out of the places that hold most files: the insides of
 * build trees, sources and modules. A file that is new or has changed counts once it has stayed the
 * same for two walks and its build is finished; until then it is what it was before.
 */
#include "fs/shelf/survey.h"

#include <dirent.h>
#include <unistd.h>
#include <zlib.h>

#include "fs/mount_options.h"
#include "resolver/base/job.h"
#include "resolver/base/pool.h"
#include "resolver/boot/snapshot.h"
#include "resolver/boot/unwrap.h"
#include "resolver/image/identity.h"
#include "resolver/locate/file_state.h"
#include "resolver/locate/folders.h"

enum {
	MAX_DEPTH = 10
};

/* Of several files for one build, the last of these is mounted. */
enum worth {
	WORTH_DEBUG_FILE,
	WORTH_SNAPSHOT,
	WORTH_BOOT_IMAGE,
	WORTH_STRIPPED,
	WORTH_WHOLE,
};

/* What a file was found to be. The strings are on the heap, and each may be NULL. */
struct finding {
	uint64_t state; /* of the file then; 0 if it has not been read */
	char *build_id;
	char *release;
	char *problem;
	enum worth worth;
	bool has_dwarf;
};

struct candidate {
	char *path;
	uint64_t state;
	bool is_due; /* to be read in this round */
	struct finding finding;
};
typedef VEC(struct candidate) candidate_vec;

struct survey {
	char *folder;
	candidate_vec candidates; /* by path */
	bool has_walked;
};

static void finding_release(struct finding *finding)
{
	free(finding->build_id);
	free(finding->release);
	free(finding->problem);
	*finding = (struct finding){0};
}

static void candidates_release(candidate_vec *candidates)
{
	vec_each(candidate, candidates) {
		free(candidate->path);
		finding_release(&candidate->finding);
	}
	free(candidates->items);
}

struct survey *survey_create(const char *folder)
{
	struct survey *survey = xcalloc(1, sizeof(*survey));

	survey->folder = xstrdup(folder);
	return survey;
}

void survey_destroy(struct survey *survey)
{
	if (!survey)
		return;
	candidates_release(&survey->candidates);
	free(survey->folder);
	free(survey);
}

static bool has_ending(const char *name, const char *const *endings)
{
	for (; *endings; endings++) {
		if (str_ends_with(name, *endings))
			return true;
	}
	return false;
}

static bool is_named_like_kernel(const char *path)
{
	static const char *const others[] = {".a",	 ".map",    ".lds",  ".h",   ".btf",
					     ".symvers", ".py",	    ".txt",  ".sig", ".deb",
					     ".rpm",	 ".relocs", ".hmac", ".id",  NULL};
	const char *name = path_base(path);

	return (strstr(name, "vmlinu") || strstr(name, "Image") || strstr(name, "snapshot")) &&
	       !has_ending(name, others);
}

static bool holds(const char *folder, const char *name)
{
	AUTO_FREE char *path = xprintf("%s/%s", folder, name);

	return !access(path, F_OK);
}

static bool is_build_tree(const char *folder)
{
	return holds(folder, "include/generated");
}

/* Links by build id and names that stand for whole trees would only lead to the same again. */
static bool is_worth_entering(const char *path, unsigned depth)
{
	static const char *const dead_ends[] = {"/usr/share", "/usr/src",  "/usr/include",
						"/usr/bin",   "/usr/sbin", "/lib/firmware",
						NULL};
	AUTO_ARENA struct arena arena = {0};

	return depth < MAX_DEPTH && !has_ending(path, dead_ends) &&
	       !str_ends_with(path_folder(path_folder(path, &arena), &arena), "/lib/modules") &&
	       !(holds(path, MOUNT_OPTIONS_FILE) && holds(path, "apply"));
}

static void add_candidate(candidate_vec *candidates, const char *path)
{
	static const char *const others[] = {".o", ".dtb", ".dtbo", ".c", ".h", NULL};
	AUTO_ARENA struct arena arena = {0};

	if (!has_ending(path, others) && !module_name_of_file(path_base(path), &arena) &&
	    path_is_file(path))
		vec_push(NULL, candidates, {.path = xstrdup(path), .state = file_state(path)});
}

static void walk(const char *folder, unsigned depth, candidate_vec *candidates)
{
	bool is_source = holds(folder, "Kbuild") && holds(folder, "Kconfig");
	bool is_build = is_build_tree(folder);
	AUTO_FREE char *vmlinux = xprintf("%s/vmlinux", folder);

	if (is_build)
		add_candidate(candidates, vmlinux);
	DIR *entries = is_build && !is_source ? NULL : opendir(folder);

	if (!entries) {
		job_note_errno(is_build && !is_source ? 0 : errno);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(entries));) {
		AUTO_FREE char *path = xprintf("%s/%s", folder, entry->d_name);
		/* A folder of links to build trees is common; deeper ones may go in circles. */
		bool is_folder =
			entry->d_type == DT_DIR ||
			((entry->d_type == DT_UNKNOWN || (entry->d_type == DT_LNK && !depth)) &&
			 path_is_folder(path));

		if (*entry->d_name == '.')
			continue;
		if (!is_folder && !is_source)
			add_candidate(candidates, path);
		else if (is_folder &&
			 (is_source ? is_build_tree(path) : is_worth_entering(path, depth)))
			walk(path, depth + 1, candidates);
	}
	closedir(entries);
}

/* `apply snapshot` packs its file with gzip. zlib passes on any other file as it is. */
static bool starts_like_image(const char *path)
{
	uint8_t start[64] = {0};
	gzFile file = gzopen(path, "rbe");

	if (!file) {
		job_note_errno(errno);
		return false;
	}
	bool is_read = gzread(file, start, sizeof(start)) > 0;

	gzclose(file);
	return is_read && (!memcmp(start, ELFMAG, SELFMAG) ||
			   is_snapshot((struct bytes){start, sizeof(start)}));
}

static enum worth worth_of(const struct elf_file *file)
{
	if (file->form != FORM_ELF)
		return file->form == FORM_FLAT ? WORTH_BOOT_IMAGE : WORTH_SNAPSHOT;
	if (!holds_code(file))
		return WORTH_DEBUG_FILE;
	return holds_dwarf(file) ? WORTH_WHOLE : WORTH_STRIPPED;
}

static struct finding examine(const char *path)
{
	AUTO_ARENA struct arena arena = {0};
	bool is_named = is_named_like_kernel(path);
	struct finding finding = {0};
	struct error error;

	if (!is_named && !starts_like_image(path))
		return finding;
	struct elf_file *file = unwrap_file(path, &error);

	if (!file) {
		finding.problem = is_named ? xstrdup(error.text) : NULL;
		return finding;
	}
	bool is_linked = file->type != ET_REL && !elf_section(file, ".interp");
	const char *release = is_linked ? stated_release(file, &arena) : NULL;

	/* A debug file has no banner. */
	if (is_linked && (release || is_named) && !file->build_id)
		finding.problem = xprintf("%s: has no build id; mount it by itself", path);
	else if (is_linked && (release || is_named))
		finding = (struct finding){
			.build_id = xstrdup(file->build_id),
			.release = release ? xstrdup(release) : NULL,
			.worth = worth_of(file),
			.has_dwarf = holds_dwarf(file),
		};
	elf_file_close(file);
	return finding;
}

/* A package's vmlinuz-RELEASE takes long to unpack, and adds nothing to its debug vmlinux. */
static bool has_plain_twin(const char *path)
{
	static const char prefix[] = "vmlinuz-";
	AUTO_ARENA struct arena arena = {0};
	const char *root = package_root(path, &arena);
	struct error ignored;

	if (!root || !str_starts_with(path_base(path), prefix))
		return false;
	struct elf_file *twin =
		elf_file_open(arena_printf(&arena, "%s/usr/lib/debug/boot/vmlinux-%s", root,
					   path_base(path) + strlen(prefix)),
			      &ignored);
	bool is_whole = twin && holds_code(twin);

	elf_file_close(twin);
	return is_whole;
}

static void read_if_due(void *context, size_t index, size_t worker)
{
	struct candidate *candidate = &((candidate_vec *)context)->items[index];

	(void)worker;
	if (!candidate->is_due)
		return;
	struct finding finding =
		has_plain_twin(candidate->path) ? (struct finding){0} : examine(candidate->path);

	if (job_has_failed() || file_state(candidate->path) != candidate->state) {
		finding_release(&finding);
		return;
	}
	finding_release(&candidate->finding);
	candidate->finding = finding;
	candidate->finding.state = candidate->state;
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct candidate *)left)->path,
		      ((const struct candidate *)right)->path);
}

/* Takes over what is known of a file, and says whether it is to be read now. */
static bool recall(struct survey *survey, struct candidate *candidate)
{
	struct candidate *before =
		survey->candidates.count
			? bsearch(candidate, survey->candidates.items, survey->candidates.count,
				  sizeof(*candidate), compare_paths)
			: NULL;

	if (!survey->has_walked)
		return !image_is_unfinished(candidate->path);
	if (!before)
		return false;
	candidate->finding = before->finding;
	before->finding = (struct finding){0};
	return candidate->finding.state != candidate->state && before->state == candidate->state &&
	       !build_is_under_way(candidate->path);
}

static void walk_again(struct survey *survey)
{
	candidate_vec candidates = {0};
	bool is_any_due = false;

	walk(survey->folder, 0, &candidates);
	if (job_has_failed()) {
		candidates_release(&candidates);
		return;
	}
	vec_sort(&candidates, compare_paths);
	vec_each(candidate, &candidates) {
		candidate->is_due = recall(survey, candidate);
		is_any_due |= candidate->is_due;
	}
	if (is_any_due)
		pool_run(candidates.count, read_if_due, &candidates);
	candidates_release(&survey->candidates);
	survey->candidates = candidates;
	survey->has_walked = true;
}

/* By build id, and then the most useful file first. */
static int compare_worth(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	return strcmp(a->finding.build_id, b->finding.build_id)
		       ?: COMPARE(b->finding.worth, a->finding.worth) ?: strcmp(a->path, b->path);
}

found_kernel_vec survey_take(struct survey *survey, struct text *passed_over, struct arena *arena)
{
	candidate_vec files = {0};
	found_kernel_vec kernels = {0};
	bool lacks_dwarf = false;

	walk_again(survey);
	vec_each(candidate, &survey->candidates) {
		if (candidate->finding.build_id)
			vec_push(arena, &files, *candidate);
		if (candidate->finding.problem) {
			text_add_clean(passed_over, candidate->finding.problem);
			text_add(passed_over, "\n");
		}
	}
	vec_sort(&files, compare_worth);
	vec_each(file, &files) {
		const struct finding *finding = &file->finding;

		if (!kernels.count || !str_equal(vec_last(&kernels)->build_id, finding->build_id)) {
			vec_push(arena, &kernels,
				 {finding->build_id, finding->release, file->path, NULL});
			lacks_dwarf = !finding->has_dwarf;
		} else if (lacks_dwarf && finding->has_dwarf) {
			vec_last(&kernels)->debug_path = file->path;
			lacks_dwarf = false;
		}
	}
	return kernels;
}
