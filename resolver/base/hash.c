#include "resolver/base/hash.h"

#include <endian.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
	return XXH3_64bits_withSeed(bytes, length, seed);
}

uint64_t hash_string(uint64_t seed, const char *string)
{
	return string ? hash_bytes(seed, string, strlen(string)) : hash_bytes(seed, "", 1);
}

uint64_t hash_number(uint64_t seed, uint64_t number)
{
	uint64_t little = htole64(number);

	return hash_bytes(seed, &little, sizeof(little));
}
