/* Unpacking the streams that kernels, modules and debug sections come in. */
#pragma once

#include "resolver/base/cursor.h"
#include "resolver/base/error.h"

/* Four times the largest vmlinux that a distribution ships. */
#define MAX_UNPACKED_SIZE ((size_t)MIN(UINT64_C(4) << 30, SIZE_MAX / 4))

/* The name of the format that the bytes start like, such as "xz", or NULL. */
const char *compression_of(struct bytes packed);
/*
 * Unpacks one or more streams of the format whose magic comes first, and ignores what follows
 * them. The result is from the heap. On failure, `size` is how far it got, and the error's text
 * follows a file's name.
 */
uint8_t *unpack(struct bytes packed, size_t limit, size_t *size, struct error *error);
/* Only its first bytes, which is quick. False if it has fewer. */
bool unpack_start(struct bytes packed, uint8_t *start, size_t size);
/* For a zlib or zstd stream whose size is stated. NULL unless it has exactly that size. */
uint8_t *unpack_exactly(struct bytes packed, uint64_t size);
