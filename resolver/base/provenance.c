#include "resolver/base/provenance.h"

#include "resolver/base/job.h"
#include "resolver/base/str.h"

static struct provenance *current_provenance(void)
{
	const struct job *job = job_current();

	return job ? job->provenance : NULL;
}

static void add_file(used_file_vec *files, const struct used_file *file)
{
	vec_push(NULL, files, {xstrdup(file->path), file->device, file->inode});
}

static bool has_file(const used_file_vec *files, const struct used_file *file)
{
	vec_each(known, files) {
		if (known->inode == file->inode && known->device == file->device &&
		    str_equal(known->path, file->path))
			return true;
	}
	return false;
}

void provenance_note(const struct used_file *file)
{
	struct provenance *provenance = current_provenance();

	if (!provenance)
		return;
	pthread_mutex_lock(&provenance->lock);
	if (!has_file(&provenance->files, file))
		add_file(&provenance->files, file);
	pthread_mutex_unlock(&provenance->lock);
}

void provenance_copy(used_file_vec *files)
{
	struct provenance *provenance = current_provenance();

	if (!provenance)
		return;
	pthread_mutex_lock(&provenance->lock);
	vec_each(file, &provenance->files)
		add_file(files, file);
	pthread_mutex_unlock(&provenance->lock);
}

void used_files_release(used_file_vec *files)
{
	vec_each(file, files)
		free(file->path);
	free(files->items);
	*files = (used_file_vec){0};
}
