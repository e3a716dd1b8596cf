/*
 * All readers of a file get the same bytes, since Linux keeps one copy of its pages. So what is
 * made of source that some may not read is kept from those: they cannot open it, and cannot look up
 * a query, whose mere existence tells what a pattern matches. Linux may remember neither answer.
 */
#include "fs/mount/operations.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "fs/mount/clearance.h"
#include "resolver/base/clock.h"

enum {
	/* For what cannot change while it is mounted. */
	CACHE_SECONDS = 30 * 24 * 3600,
	/* Times are made of a node's stamp, and lie in the years after this one, 2001. */
	FIRST_TIME = 1000000000,
	TIME_SPAN = 1 << 29,
	BLOCK_SIZE = 4096,
};

static const mode_t modes[] = {
	[NODE_IS_DIRECTORY] = S_IFDIR | 0555,
	[NODE_IS_FILE] = S_IFREG | 0444,
	[NODE_IS_LINK] = S_IFLNK | 0777,
};

/* One request, while the tree works on it. */
struct work {
	struct server *server;
	struct watched watched;
	struct provenance provenance;
	enum clearance clearance; /* once it has ended */
};

/* A node's own is a hash of its text, against which a stranger could try guesses. */
static uint64_t stamp_of(const struct work *work, const struct attributes *attributes)
{
	return work->clearance == CLEARED_FOR_ALL ? attributes->stamp : work->server->started_at;
}

static struct stat status_of(const struct work *work, const struct attributes *attributes)
{
	uint64_t stamp = stamp_of(work, attributes);
	struct timespec time = {(time_t)(FIRST_TIME + (stamp >> 32) % TIME_SPAN),
				(long)(stamp % 1000000000)};

	mode_t mode = modes[node_type(attributes->id)] | (attributes->is_executable ? 0111 : 0);

	/* For a server that reads as root, and judges its clients by the mode. */
	if (work->clearance != CLEARED_FOR_ALL)
		mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
	if (attributes->changed_at)
		time = (struct timespec){(time_t)(attributes->changed_at / NANOSECONDS_PER_SECOND),
					 (long)(attributes->changed_at % NANOSECONDS_PER_SECOND)};
	return (struct stat){
		.st_ino = attributes->id,
		.st_mode = mode,
		/* For a directory, 1 tells find that its subdirectories have not been counted. */
		.st_nlink = 1,
		.st_uid = work->server->owner,
		.st_gid = work->server->group,
		.st_size = (off_t)attributes->size,
		.st_blksize = BLOCK_SIZE,
		.st_blocks = (blkcnt_t)((attributes->size + 511) / 512),
		.st_atim = time,
		.st_mtim = time,
		.st_ctim = time,
	};
}

/* nfsd passes on only the usual numbers. */
static void reply_error(fuse_req_t request, const struct error *error)
{
	bool is_usual = error->code == ENOENT || error->code == ESTALE || error->code == ENOTDIR;

	fuse_reply_err(request, is_usual ? error->code : EIO);
}

static void begin_work(struct work *work, fuse_req_t request)
{
	struct server *server = fuse_req_userdata(request);

	*work = (struct work){.server = server};
	interrupts_watch(&server->interrupts, &work->watched, request);
	if (server->is_shared)
		work->watched.job.provenance = &work->provenance;
	ticker_touch(server->ticker);
}

/* False if the request has had its reply, and is gone. */
static bool end_work(struct work *work)
{
	bool is_wanted = interrupts_unwatch(&work->server->interrupts, &work->watched);

	if (is_wanted)
		work->clearance = clearance_of(work->watched.request, work->server->owner,
					       &work->provenance.files);
	used_files_release(&work->provenance.files);
	return is_wanted;
}

/* A listed file can be seen by all, or `ls -l` would fail. `found` is NULL if nothing was. */
static bool is_hidden(const struct work *work, const struct attributes *found)
{
	return work->clearance == NOT_CLEARED &&
	       (!found || node_unpack(found->id).kind == NODE_UNLISTED);
}

static void on_init(void *server, struct fuse_conn_info *connection)
{
	(void)server;
	connection->want |=
		connection->capable &
		(FUSE_CAP_EXPORT_SUPPORT | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_CACHE_SYMLINKS);
	connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
}

static double seconds_to_keep(const struct work *work, bool may_change)
{
	return may_change || work->clearance != CLEARED_FOR_ALL ? 0 : CACHE_SECONDS;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct server *server = fuse_req_userdata(request);
	bool name_may_change = tree_names_may_change(server->tree, parent);
	bool is_for_handle = str_equal(name, ".") || str_equal(name, "..");
	struct attributes attributes;
	struct work work;
	struct error error;

	begin_work(&work, request);
	bool is_found = tree_lookup(server->tree, parent, name, &attributes, &error);

	if (!end_work(&work))
		return;
	if (is_hidden(&work, is_found ? &attributes : NULL)) {
		fuse_reply_err(request, EACCES);
		return;
	}
	struct fuse_entry_param entry = {.entry_timeout = seconds_to_keep(&work, name_may_change)};

	if (!is_found) {
		/* An entry without an id lets the kernel remember that the name is absent. */
		if (error.code == ENOENT && !is_for_handle)
			fuse_reply_entry(request, &entry);
		else
			reply_error(request, &error);
		return;
	}
	entry = (struct fuse_entry_param){
		.ino = attributes.id,
		.generation = attributes.id == ROOT_ID ? 0 : (uint32_t)stamp_of(&work, &attributes),
		.attr = status_of(&work, &attributes),
		.attr_timeout = seconds_to_keep(&work, attributes.may_change),
		.entry_timeout = seconds_to_keep(&work, name_may_change && attributes.may_change),
	};
	tree_count_references(server->tree, entry.ino, 1);
	if (fuse_reply_entry(request, &entry))
		tree_count_references(server->tree, entry.ino, -1);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
	struct server *server = fuse_req_userdata(request);

	tree_count_references(server->tree, id, -(int64_t)lookups);
	fuse_reply_none(request);
}

static const struct content *content_of(const struct fuse_file_info *file)
{
	return (const struct content *)(uintptr_t)file->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct server *server = fuse_req_userdata(request);
	bool is_open = file && file->fh;
	bool is_found = true;
	struct attributes attributes;
	struct work work;
	struct error error;

	begin_work(&work, request);
	/* A file that is open can be read to its end, even if its build has gone. */
	if (is_open)
		tree_describe(server->tree, id, content_of(file), &attributes);
	else
		is_found = tree_stat(server->tree, id, &attributes, &error);

	if (!end_work(&work))
		return;
	if (!is_open && is_hidden(&work, is_found ? &attributes : NULL)) {
		fuse_reply_err(request, EACCES);
	} else if (is_found) {
		struct stat status = status_of(&work, &attributes);

		fuse_reply_attr(request, &status, seconds_to_keep(&work, attributes.may_change));
	} else {
		reply_error(request, &error);
	}
}

/* NULL if the request has had its reply. */
static const struct content *open_node(fuse_req_t request, node_id id, enum node_type type)
{
	struct server *server = fuse_req_userdata(request);
	struct work work;
	struct error error;

	if (node_type(id) != type) {
		fuse_reply_err(request, ESTALE);
		return NULL;
	}
	begin_work(&work, request);
	const struct content *content = tree_open(server->tree, id, &error);

	if (end_work(&work)) {
		if (work.clearance == NOT_CLEARED)
			fuse_reply_err(request, EACCES);
		else if (!content)
			reply_error(request, &error);
		else
			return content;
	}
	if (content)
		tree_close(server->tree, content);
	return NULL;
}

/* An NFS client asks this for each of its users, before it serves that one from its own cache. */
static void on_access(fuse_req_t request, fuse_ino_t id, int rights)
{
	struct server *server = fuse_req_userdata(request);

	/* Linux then allows all, and never asks again. */
	if (!server->is_shared) {
		fuse_reply_err(request, ENOSYS);
		return;
	}
	if ((rights & R_OK) && node_type(id) == NODE_IS_FILE) {
		const struct content *content = open_node(request, id, NODE_IS_FILE);

		if (!content)
			return;
		tree_close(server->tree, content);
	}
	fuse_reply_err(request, 0);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
	struct server *server = fuse_req_userdata(request);
	const struct content *content = open_node(request, id, NODE_IS_LINK);

	if (!content)
		return;
	fuse_reply_readlink(request, text_string(&content->text));
	tree_close(server->tree, content);
}

/* An open file keeps its text, whatever the cache forgets. */
static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct server *server = fuse_req_userdata(request);

	if ((file->flags & O_ACCMODE) != O_RDONLY) {
		fuse_reply_err(request, EROFS);
		return;
	}
	const struct content *content = open_node(request, id, NODE_IS_FILE);

	file->fh = (uintptr_t)content;
	file->keep_cache = true;
	if (content && fuse_reply_open(request, file))
		tree_close(server->tree, content);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	const struct text *text = &content_of(file)->text;
	size_t start = (size_t)MIN((uint64_t)offset, text->length);

	(void)id;
	fuse_reply_buf(request, text_string(text) + start, MIN(size, text->length - start));
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct server *server = fuse_req_userdata(request);

	(void)id;
	tree_close(server->tree, content_of(file));
	fuse_reply_err(request, 0);
}

/* NFS has no such call, so a handle holds nothing. */
static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct server *server = fuse_req_userdata(request);
	struct work work;
	struct error error;

	begin_work(&work, request);
	bool is_sound = tree_check(server->tree, id, &error);

	if (!end_work(&work))
		return;
	if (!is_sound) {
		reply_error(request, &error);
		return;
	}
	file->keep_cache = file->cache_readdir = !tree_names_may_change(server->tree, id);
	fuse_reply_open(request, file);
}

/* An offset is the number of entries that have been read. */
static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
		       struct fuse_file_info *file)
{
	struct server *server = fuse_req_userdata(request);
	const struct content *listing = open_node(request, id, NODE_IS_DIRECTORY);
	AUTO_FREE char *buffer = xrealloc(NULL, size + 1, 1);
	size_t used = 0;

	(void)file;
	if (!listing)
		return;
	for (uint64_t i = (uint64_t)offset; i < listing->entries.count; i++) {
		const struct entry *entry = &listing->entries.items[i];
		struct stat status = {.st_ino = entry->id, .st_mode = modes[node_type(entry->id)]};
		size_t length =
			fuse_add_direntry(request, buffer + used, size - used,
					  listing->text.bytes + entry->name, &status, (off_t)i + 1);

		if (length > size - used)
			break;
		used += length;
	}
	tree_close(server->tree, listing);
	fuse_reply_buf(request, buffer, used);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
	const struct statvfs sizes = {
		.f_bsize = BLOCK_SIZE, .f_frsize = BLOCK_SIZE, .f_namemax = NAME_MAX};

	(void)id;
	fuse_reply_statfs(request, &sizes);
}

const struct fuse_lowlevel_ops operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.getattr = on_getattr,
	.access = on_access,
	.readlink = on_readlink,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = on_opendir,
	.readdir = on_readdir,
	.statfs = on_statfs,
};
