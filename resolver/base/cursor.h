/*
 * Reading bytes of either order with bounds. A read past the end gives 0 and marks the cursor,
 * which then stays at its end: a parser reads a whole record and tests `overrun` once.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const uint8_t *data;
	size_t size;
};

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool big_endian;
	bool overrun;
};

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset, bool big_endian)
{
	if (!bytes.data || offset > bytes.size)
		return (struct cursor){.big_endian = big_endian, .overrun = true};
	return (struct cursor){bytes.data + offset, bytes.data + bytes.size, big_endian, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->overrun = true;
}

static inline struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
	if (__builtin_expect(size > cursor_left(cursor) || !cursor->at, 0)) {
		cursor_fail(cursor);
		return (struct bytes){0};
	}
	cursor->at += size;
	return (struct bytes){cursor->at - size, (size_t)size};
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t load_uint(const uint8_t *data, size_t size, bool big_endian)
{
	uint64_t value = 0;

	if (size == sizeof(uint32_t)) {
		uint32_t word;

		memcpy(&word, data, sizeof(word));
		return big_endian ? be32toh(word) : le32toh(word);
	}
	if (size == sizeof(value)) {
		memcpy(&value, data, sizeof(value));
		return big_endian ? be64toh(value) : le64toh(value);
	}
	for (size_t i = 0; i < size; i++)
		value = value << 8 | data[big_endian ? i : size - 1 - i];
	return value;
}

static inline void store_uint(uint8_t *data, size_t size, bool big_endian, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		data[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* 0 if it lies beyond the end. */
static inline uint64_t bytes_uint(struct bytes bytes, uint64_t offset, size_t size, bool big_endian)
{
	return offset <= bytes.size && size <= bytes.size - offset
		       ? load_uint(bytes.data + offset, size, big_endian)
		       : 0;
}

/* Where `wanted` first is, from an offset on; or SIZE_MAX. */
static inline size_t bytes_find(struct bytes bytes, size_t from, const void *wanted, size_t size)
{
	const uint8_t *found = from < bytes.size
				       ? memmem(bytes.data + from, bytes.size - from, wanted, size)
				       : NULL;

	return found ? (size_t)(found - bytes.data) : SIZE_MAX;
}

static inline uint64_t low_bits(uint64_t value, uint64_t count)
{
	return count >= 64 ? value : value & ((UINT64_C(1) << count) - 1);
}

static inline int64_t sign_extend(uint64_t value, uint64_t bits)
{
	if (!bits || bits >= 64)
		return (int64_t)value;
	uint64_t sign = UINT64_C(1) << (bits - 1);

	return (int64_t)((low_bits(value, bits) ^ sign) - sign);
}

/* The low `size` bytes, 1 to 8, in the other order. */
static inline uint64_t swap_bytes(uint64_t value, size_t size)
{
	return __builtin_bswap64(value) >> (64 - 8 * size);
}

static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	struct bytes bytes = cursor_take(cursor, size);

	return bytes.data ? load_uint(bytes.data, size, cursor->big_endian) : 0;
}

static inline int64_t cursor_int(struct cursor *cursor, size_t size)
{
	return sign_extend(cursor_uint(cursor, size), 8 * size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	if (__builtin_expect(cursor->at < cursor->end, 1))
		return *cursor->at++;
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	uint64_t shift = 0;
	uint8_t byte;

	do {
		byte = cursor_u8(cursor);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed ? (uint64_t)sign_extend(value, shift) : value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
		return *cursor->at++;
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

/* NULL if the string does not end before the cursor does. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint8_t *nul = start ? memchr(start, 0, cursor_left(cursor)) : NULL;

	if (!nul) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at = nul + 1;
	return (const char *)start;
}
