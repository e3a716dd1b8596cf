/* Where a file lies among its relatives: its folder, and the root of the package it came in. */
#pragma once

#include "resolver/base/path.h"
#include "resolver/base/vec.h"

/* The base without ".debug" or a compressor's ending. */
const char *path_stem(const char *path, struct arena *arena);
/* Valid after a daemon has left its working directory. The file need not exist. */
const char *path_absolute(const char *path, struct arena *arena);
/* The same, but a link stays in it, and so may lead elsewhere later. */
const char *path_from_root(const char *path, struct arena *arena);
bool path_is_folder(const char *path);
bool path_is_file(const char *path);

/*
 * Calls `visit` for all that is no folder, until it returns false. Hidden folders but .debug are
 * left out, and so are links to folders: `build` and `source` lead to whole trees, or in circles.
 */
void walk_files(const char *folder, bool (*visit)(void *context, const char *path), void *context);

/* The top of the kernel's build tree for a file in its arch/ARCH/boot, or else NULL. */
const char *build_tree_of(const char *path, struct arena *arena);

/*
 * What stands for "/" to a file that a package installed, wherever that was unpacked: "/a" for
 * /a/boot/vmlinuz or /a/usr/lib/debug/boot/vmlinux. NULL if the path is not of that kind.
 */
const char *package_root(const char *path, struct arena *arena);
