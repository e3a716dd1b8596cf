/*
 * The root's `mount-options`, by which a mounted tree can stand for its image: the image's name,
 * and then each setting, one a line. Paths are absolute, with \\ and \n for those characters.
 */
#pragma once

#include "resolver/base/error.h"
#include "resolver/base/vec.h"

#define MOUNT_OPTIONS_FILE "mount-options"

const char *mount_options_spell(const char *image, const string_vec *settings, struct arena *arena);
/* Leaves `lines` empty if the folder is no tree. Else the first is the image. */
bool mount_options_read(const char *folder, string_vec *lines, struct arena *arena,
			struct error *error);
/* Fails if the tree is of another build. `build_id` may be NULL. */
bool mount_options_check(const char *folder, const char *image, const char *build_id,
			 struct error *error);
/* As it will be understood from any folder. */
const char *absolute_name(const char *path, struct arena *arena);
