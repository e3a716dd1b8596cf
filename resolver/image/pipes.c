#include "resolver/image/pipes.h"

#include <poll.h>
#include <unistd.h>

#include "resolver/base/job.h"
#include "resolver/image/compression.h"

enum {
	/* The writer of a named pipe may come just after us. One that is there may take any time.
	 */
	WAIT_MILLISECONDS = 1000
};

bool pipe_drain(int fd, struct text *bytes, struct error *error)
{
	char block[1 << 16];

	while (job_check(error)) {
		poll(&(struct pollfd){fd, POLLIN, 0}, 1, WAIT_MILLISECONDS);
		ssize_t length = read(fd, block, sizeof(block));

		if (!length)
			return bytes->length ||
			       error_fail(error, ENOEXEC, "is a pipe that nothing was written to");
		if (length < 0 && errno != EAGAIN && errno != EINTR)
			return error_fail(error, errno, "%s", strerror(errno));
		text_add_bytes(bytes, block, (size_t)MAX(length, 0));
		if (bytes->length > MAX_UNPACKED_SIZE)
			return error_fail(error, EFBIG,
					  "is a pipe with more than %zu MiB, which is the limit",
					  MAX_UNPACKED_SIZE >> 20);
	}
	return false;
}
