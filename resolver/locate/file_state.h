/* Whether a file has changed, and whether whoever makes it has finished. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Differs after a write, a touch or a replacement. 0 if there is no such file, or `path` is NULL.
 */
uint64_t file_state(const char *path);
/* Some process has it open for writing. Only its owner and root can find that out. */
bool file_is_being_written(const char *path);
/* The same, or it is a vmlinux that kbuild has linked and is still patching. */
bool image_is_unfinished(const char *path);
/* The same, or make is at work in its build tree, where the modules come after the kernel. */
bool build_is_under_way(const char *path);
