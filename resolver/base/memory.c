#include "resolver/base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "resolver/base/log.h"

#ifdef __SANITIZE_ADDRESS__
/* One block for each allocation, so that the sanitizer sees overruns. */
enum {
	BLOCK_SIZE = 0
};
#else
enum {
	BLOCK_SIZE = 16 * 1024
};
#endif

struct arena_block {
	struct arena_block *previous;
	alignas(max_align_t) char bytes[];
};

static void (*_Atomic on_exhaustion)(void);

void memory_on_exhaustion(void (*last_act)(void))
{
	on_exhaustion = last_act;
}

static _Noreturn void out_of_memory(void)
{
	static pthread_mutex_t only_one = PTHREAD_MUTEX_INITIALIZER;
	void (*last_act)(void) = on_exhaustion;

	pthread_mutex_lock(&only_one);
	log_line("out of memory");
	if (last_act)
		last_act();
	_exit(EXIT_FAILURE);
}

void memory_bound_heaps(void)
{
	enum {
		KEPT_HEAP_TOP = 2 << 20
	};

	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_TOP);
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_TOP);
}

void memory_give_back(void)
{
	malloc_trim(0);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xprintf(const char *format, ...)
{
	va_list values;
	char *string;

	va_start(values, format);
	if (vasprintf(&string, format, values) < 0)
		out_of_memory();
	va_end(values);
	return string;
}

void free_pointee(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

static char *add_block(struct arena *arena, struct arena_block *block, size_t size)
{
	block->previous = arena->blocks;
	arena->blocks = block;
	arena->size += size;
	return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		out_of_memory();
	/* Unlike memset(), calloc() leaves fresh pages alone until they are used. */
	if (bytes >= BLOCK_SIZE / 4)
		return add_block(arena, xcalloc(1, sizeof(struct arena_block) + bytes), bytes);

	/* Only a type whose size is a multiple of the strictest alignment can need that. */
	size_t alignment = size % alignof(max_align_t) ? sizeof(uint64_t) : alignof(max_align_t);
	size_t gap = -(uintptr_t)arena->next & (alignment - 1);

	bytes = MAX(bytes, 1);
	if (gap + bytes > arena->left) {
		gap = 0;
		arena->next =
			add_block(arena, xrealloc(NULL, 1, sizeof(struct arena_block) + BLOCK_SIZE),
				  BLOCK_SIZE);
		arena->left = BLOCK_SIZE;
	}
	void *memory = memset(arena->next + gap, 0, bytes);

	arena->next += gap + bytes;
	arena->left -= gap + bytes;
	return memory;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
	void *copy = arena_alloc(arena, count, size);

	return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_strndup(arena, string, strlen(string));
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1, 1), string, length);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list values)
{
	char small[256];
	va_list again;

	va_copy(again, values);
	int length = vsnprintf(small, sizeof(small), format, values);

	if (length < 0)
		out_of_memory();
	char *string = arena_alloc(arena, (size_t)length + 1, 1);

	if ((size_t)length < sizeof(small))
		memcpy(string, small, (size_t)length);
	else
		vsnprintf(string, (size_t)length + 1, format, again);
	va_end(again);
	return string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *string = arena_vprintf(arena, format, values);

	va_end(values);
	return string;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
	while (other->blocks) {
		struct arena_block *block = other->blocks;

		other->blocks = block->previous;
		block->previous = arena->blocks;
		arena->blocks = block;
	}
	arena->size += other->size;
	*other = (struct arena){0};
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct arena){0};
}
