#include "resolver/image/mapping.h"

#include "resolver/base/job.h"
#include "resolver/image/pins.h"
#include "resolver/image/pipes.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_MAPPINGS = 1024
};

/* Static, since the signal handler can take no lock. */
struct mapping_state {
	_Atomic(uint8_t *) start;
	atomic_size_t length;
	struct timespec modified;
	int fd;
	atomic_bool in_use;
	atomic_bool changed;
};

static struct mapping_state states[MAX_MAPPINGS];
static struct sigaction earlier_action;
static size_t page_size;

static void *map_zeros(void *at, size_t length)
{
	return mmap(at, length, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
	(void)context;
	for (struct mapping_state *state = states; state < states + MAX_MAPPINGS; state++) {
		uint8_t *start = state->start;
		size_t length = state->length;
		size_t offset = ((uintptr_t)info->si_addr - (uintptr_t)start) & ~(page_size - 1);

		if (!start || offset >= length)
			continue;
		state->changed = true;
		if (map_zeros(start + offset, length - offset) != MAP_FAILED)
			return;
	}
	/* Not ours: the access runs again, and meets what was there before us. */
	sigaction(signal_number, &earlier_action, NULL);
}

static void catch_bus_errors(void)
{
	struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};

	page_size = (size_t)sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS, &action, &earlier_action);
}

static struct mapping_state *claim_state(void)
{
	for (struct mapping_state *state = states; state < states + MAX_MAPPINGS; state++) {
		if (!atomic_exchange(&state->in_use, true))
			return state;
	}
	return NULL;
}

static bool map_file(struct mapping *mapping, const char *path, struct error *error)
{
	struct mapping_state *state = mapping->state;
	struct stat status;

	state->fd = pins_open(path);
	if (state->fd < 0 || fstat(state->fd, &status))
		return error_fail(error, errno, "%s: %s", path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_fail(error, EINVAL, "%s: is %s, not a regular file", path,
				  S_ISDIR(status.st_mode) ? "a directory" : "a device or a socket");
	if ((uint64_t)status.st_size > SIZE_MAX / 2)
		return error_fail(error, EFBIG, "%s: is too large for this host to map", path);

	mapping->size = (size_t)status.st_size;
	mapping->modified = status.st_mtim.tv_sec;
	state->modified = status.st_mtim;
	state->length = (mapping->size / page_size + 2) * page_size;
	void *room = map_zeros(NULL, state->length);

	if (room != MAP_FAILED)
		state->start = mapping->data = room;
	if (room == MAP_FAILED ||
	    (mapping->size && mmap(room, mapping->size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, state->fd, 0) != room))
		return error_fail(error, errno, "%s: cannot be mapped: %s", path, strerror(errno));
	return true;
}

static struct mapping *read_pipe(const char *path, struct error *error)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct mapping origin = {.path = real ?: (char *)path, .modified = time(NULL)};
	struct text bytes = {0};
	int fd = pins_open(path);

	if (fd < 0) {
		error_set(error, errno, "%s: %s", path, strerror(errno));
		return NULL;
	}
	bool is_read = pipe_drain(fd, &bytes, error);

	close(fd);
	if (is_read)
		return mapping_adopt(&origin, (uint8_t *)bytes.bytes, bytes.length);
	error_set(error, error->code, "%s: %s", path, error->text);
	text_release(&bytes);
	return NULL;
}

struct mapping *mapping_open(const char *path, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat status;

	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		return read_pipe(path, error);
	struct mapping_state *state = claim_state();

	pthread_once(&once, catch_bus_errors);
	if (!state) {
		error_set(error, EMFILE, "%s: %d files are open already", path, MAX_MAPPINGS);
		job_note_errno(EMFILE);
		return NULL;
	}
	struct mapping *mapping = xcalloc(1, sizeof(*mapping));

	mapping->state = state;
	state->changed = false;
	if (!map_file(mapping, path, error)) {
		job_note_errno(error->code);
		mapping_close(mapping);
		return NULL;
	}
	mapping->path = realpath(path, NULL);
	if (!mapping->path)
		mapping->path = xstrdup(path);
	return mapping;
}

struct mapping *mapping_adopt(const struct mapping *origin, uint8_t *data, size_t size)
{
	struct mapping *mapping = xcalloc(1, sizeof(*mapping));

	*mapping = (struct mapping){
		.path = xstrdup(origin->path),
		.data = xrealloc(data, size + 1, 1),
		.size = size,
		.modified = origin->modified,
		.is_unpacked = true,
	};
	mapping->data[size] = 0;
	return mapping;
}

struct mapping *mapping_copy(const char *path, struct error *error)
{
	struct mapping *mapped = mapping_open(path, error);

	if (!mapped)
		return NULL;
	uint8_t *data = memcpy(xrealloc(NULL, mapped->size + 1, 1), mapped->data, mapped->size);
	struct mapping *copy = mapping_adopt(mapped, data, mapped->size);

	copy->is_unpacked = false;
	if (!mapping_check(mapped, error)) {
		mapping_close(copy);
		copy = NULL;
	}
	mapping_close(mapped);
	return copy;
}

bool mapping_check(const struct mapping *mapping, struct error *error)
{
	struct mapping_state *state = mapping->state;
	struct stat now;

	if (!state)
		return true;
	if (fstat(state->fd, &now) || (uint64_t)now.st_size != mapping->size ||
	    now.st_mtim.tv_sec != state->modified.tv_sec ||
	    now.st_mtim.tv_nsec != state->modified.tv_nsec)
		state->changed = true;
	if (state->changed)
		return error_fail(error, EIO, "%s: has changed since it was opened; mount it again",
				  mapping->path);
	return true;
}

void mapping_close(struct mapping *mapping)
{
	if (!mapping)
		return;
	struct mapping_state *state = mapping->state;

	if (state) {
		state->start = NULL;
		if (mapping->data)
			munmap(mapping->data, state->length);
		if (state->fd >= 0)
			close(state->fd);
		state->in_use = false;
	} else {
		free(mapping->data);
	}
	free(mapping->path);
	free(mapping);
}
