#include "resolver/image/pins.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "resolver/base/str.h"

/* O_NONBLOCK: opening a FIFO must not wait for a writer. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* A quarter of the mappings that Linux allows by default; a 32-bit host lacks the addresses. */
#define MAX_PINS (SIZE_MAX > UINT32_MAX ? 16384 : 64)

static atomic_size_t taken;
static _Thread_local const struct pin *used;
static _Thread_local size_t used_count;

void pin_take(struct pin *pin, const char *path)
{
	int file = pin->path || !path || taken >= MAX_PINS ? -1 : open(path, READ_FLAGS);

	if (file < 0)
		return;
	pin->bytes = fstat(file, &pin->status) ? MAP_FAILED
					       : mmap(NULL, (size_t)pin->status.st_size, PROT_READ,
						      MAP_SHARED, file, 0);
	close(file);
	if (pin->bytes == MAP_FAILED)
		return;
	pin->path = path;
	taken++;
}

void pin_release(struct pin *pin)
{
	if (!pin->path)
		return;
	munmap(pin->bytes, (size_t)pin->status.st_size);
	pin->path = NULL;
	taken--;
}

void pins_use(const struct pin *pins, size_t count)
{
	used = pins;
	used_count = count;
}

static bool has_lost_its_name(const struct pin *pin)
{
	struct stat now;

	return stat(pin->path, &now) || now.st_dev != pin->status.st_dev ||
	       now.st_ino != pin->status.st_ino;
}

/* write() fails where the file has shrunk, and a read of our own would get SIGBUS. */
static int open_copy(const struct pin *pin)
{
	const struct timespec times[] = {pin->status.st_atim, pin->status.st_mtim};
	int copy = memfd_create("probefs", MFD_CLOEXEC);

	if (copy < 0 ||
	    (write(copy, pin->bytes, (size_t)pin->status.st_size) == pin->status.st_size &&
	     !futimens(copy, times)))
		return copy;
	close(copy);
	errno = EIO;
	return -1;
}

int pins_open(const char *path)
{
	for (size_t i = 0; i < used_count; i++) {
		if (used[i].path && str_equal(used[i].path, path) && has_lost_its_name(&used[i]))
			return open_copy(&used[i]);
	}
	return open(path, READ_FLAGS);
}
