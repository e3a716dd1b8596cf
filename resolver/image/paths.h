/* Where a file lies among its relatives: its folder, and the root of the package it came in. */
#pragma once

#include "resolver/base/vec.h"

/* Without the last slash: "" for a file in the root, "." for a bare name. */
const char *path_folder(const char *path, struct arena *arena);
const char *path_base(const char *path);
/* Valid after a daemon has left its working directory. The file need not exist. */
const char *path_absolute(const char *path, struct arena *arena);
bool is_folder(const char *path);

/*
 * What stands for "/" to a file that a package installed, wherever that was unpacked: "/a" for
 * /a/boot/vmlinuz or /a/usr/lib/debug/boot/vmlinux. NULL if the path is not of that kind.
 */
const char *package_root(const char *path, struct arena *arena);
