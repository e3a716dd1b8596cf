/*
 * Growing arrays. A zeroed one is empty. The items live in the arena that is passed, or on the
 * heap if that is NULL; then the owner frees `items`. Growing moves them.
 */
#pragma once

#include <stdlib.h>

#include "resolver/base/memory.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define vec_push(arena, vec, ...)                                                                 \
	do {                                                                                      \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                  \
		if ((vec)->count == (vec)->capacity)                                              \
			(vec)->items =                                                            \
				vec_grow(arena, (vec)->items, &(vec)->capacity, sizeof(pushed_)); \
		(vec)->items[(vec)->count++] = pushed_;                                           \
	} while (0)

/* Gives an empty vector room for that many items at once. */
#define vec_reserve(arena, vec, wanted) \
	((vec)->capacity = (wanted),    \
	 (vec)->items = arena_alloc(arena, (vec)->capacity, sizeof(*(vec)->items)))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define vec_each(item, vec)                                  \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare) \
	sort_items((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/* Sorts, and keeps one of each run of equal items. */
#define vec_sort_unique(vec, compare) \
	((vec)->count = sort_unique((vec)->items, (vec)->count, sizeof(*(vec)->items), compare))

/* Moves a vector on the heap into one block with its items, so that one free() releases both. */
#define vec_seal(vec) vec_seal_items((vec)->items, (vec)->count, sizeof(*(vec)->items))

/* The index of the first item, named `item` in `is_before`, for which that is false. */
#define partition_point(items, count, item, is_before)                    \
	({                                                                \
		size_t low_ = 0, high_ = (count);                         \
		while (low_ < high_) {                                    \
			size_t middle_ = low_ + (high_ - low_) / 2;       \
			__typeof__(&(items)[0]) item = &(items)[middle_]; \
			if (is_before)                                    \
				low_ = middle_ + 1;                       \
			else                                              \
				high_ = middle_;                          \
		}                                                         \
		low_;                                                     \
	})

typedef int compare_fn(const void *, const void *);
typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(const char *) string_vec;

__attribute__((returns_nonnull)) void *vec_grow(struct arena *arena, void *items, size_t *capacity,
						size_t size);
void *vec_seal_items(void *items, size_t count, size_t size);
void sort_items(void *items, size_t count, size_t size, compare_fn *compare);
size_t sort_unique(void *items, size_t count, size_t size, compare_fn *compare);

compare_fn compare_u32, compare_u64, compare_strings;
