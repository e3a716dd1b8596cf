#include "resolver/locate/file_state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "resolver/base/hash.h"
#include "resolver/base/str.h"
#include "resolver/locate/folders.h"

enum {
	/* For a make that cannot be seen from here: the longest pause between two patches. */
	PATCH_SECONDS = 5
};

uint64_t file_state(const char *path)
{
	struct stat status;

	/* What came through a pipe cannot change, whatever becomes of its name. */
	if (!path || stat(path, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return 0;
	const uint64_t traits[] = {status.st_dev, status.st_ino, status.st_size,
				   status.st_mtim.tv_sec, status.st_mtim.tv_nsec};

	return hash_bytes(0, traits, sizeof(traits));
}

/* Linux gives no read lease on a file that is open for writing. */
bool file_is_being_written(const char *path)
{
	int file =
		path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;

	if (file < 0)
		return false;
	/* A writer that comes just now sends a signal, which must be a harmless one. */
	bool has_writer = !fcntl(file, F_SETSIG, SIGURG) && fcntl(file, F_SETLEASE, F_RDLCK) &&
			  errno == EAGAIN;

	fcntl(file, F_SETLEASE, F_UNLCK);
	close(file);
	return has_writer;
}

/* `make menuconfig` may be left open for hours, and builds nothing. */
static bool is_building_make(const char *process, struct arena *arena)
{
	char words[4096] = {0};
	int file = open(arena_printf(arena, "%s/cmdline", process), O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return false;
	ssize_t length = read(file, words, sizeof(words) - 1);
	const char *last = words;

	close(file);
	for (const char *word = words; word < words + length; word += strlen(word) + 1)
		last = word;
	return (str_equal(path_base(words), "make") || str_equal(path_base(words), "gmake")) &&
	       !str_ends_with(last, "config");
}

static bool make_runs_in(const char *tree, struct arena *arena)
{
	struct stat wanted;
	struct stat its;
	DIR *processes = stat(tree, &wanted) ? NULL : opendir("/proc");
	bool is_found = false;

	if (!processes)
		return false;
	for (const struct dirent *entry; !is_found && (entry = readdir(processes));) {
		const char *process = arena_printf(arena, "/proc/%s", entry->d_name);

		is_found = is_digit(*entry->d_name) && is_building_make(process, arena) &&
			   !stat(arena_printf(arena, "%s/cwd", process), &its) &&
			   its.st_dev == wanted.st_dev && its.st_ino == wanted.st_ino;
	}
	closedir(processes);
	return is_found;
}

/* NULL if the file is in none. */
static const char *kbuild_tree_of(const char *path, struct arena *arena)
{
	const char *real = path_absolute(path, arena);
	const char *tree = build_tree_of(real, arena) ?: path_folder(real, arena);

	return path_is_folder(arena_printf(arena, "%s/include/generated", tree)) ? tree : NULL;
}

static bool is_older(struct timespec one, struct timespec other)
{
	return one.tv_sec != other.tv_sec ? one.tv_sec < other.tv_sec : one.tv_nsec < other.tv_nsec;
}

/* Kbuild notes the command that made a file in .NAME.cmd, once all of that command has run. */
bool image_is_unfinished(const char *path)
{
	AUTO_ARENA struct arena arena = {0};
	const char *tree = kbuild_tree_of(path, &arena);
	const char *real = path_absolute(path, &arena);
	struct stat image;
	struct stat note;

	if (file_is_being_written(path))
		return true;
	if (!tree || stat(path, &image))
		return false;
	if (stat(arena_printf(&arena, "%s/.%s.cmd", path_folder(real, &arena), path_base(real)),
		 &note))
		return make_runs_in(tree, &arena);
	return is_older(note.st_mtim, image.st_mtim) &&
	       (labs(time(NULL) - image.st_mtime) < PATCH_SECONDS || make_runs_in(tree, &arena));
}

bool build_is_under_way(const char *path)
{
	AUTO_ARENA struct arena arena = {0};
	const char *tree = kbuild_tree_of(path, &arena);

	return image_is_unfinished(path) || (tree && make_runs_in(tree, &arena));
}
