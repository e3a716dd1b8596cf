/* Allocation. Running out of memory ends the process, so callers never test for NULL. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "resolver/base/macros.h"

#define AUTO_FREE __attribute__((cleanup(free_pointee)))
#define AUTO_ARENA __attribute__((cleanup(arena_release)))

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *string);
__attribute__((returns_nonnull)) PRINTF(1, 2) char *xprintf(const char *format, ...);
void free_pointee(void *pointer_to_pointer);

/* Names what must be done before the process ends for want of memory. Any thread may call that. */
void memory_on_exhaustion(void (*last_act)(void));
/*
 * Each thread has a heap, which would stay as large as the largest answer that it ever made. The
 * first bounds their ends from now on, and the second frees the holes in them.
 */
void memory_bound_heaps(void);
void memory_give_back(void);

/* Memory that is freed all at once. A zeroed arena is ready for use, by one thread at a time. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t size; /* of all blocks */
};

/* Zeroed. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *string);
char *arena_strndup(struct arena *arena, const char *string, size_t length);
PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
PRINTF(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list values);
/* Takes over all that `other` holds, and leaves it empty. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_release(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
