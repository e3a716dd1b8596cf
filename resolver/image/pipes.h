/* An image that comes through a pipe. */
#pragma once

#include "resolver/base/error.h"
#include "resolver/base/text.h"

/* Reads to its end. `fd` does not block. On failure the error's text follows the pipe's name. */
bool pipe_drain(int fd, struct text *bytes, struct error *error);
