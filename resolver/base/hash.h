/* Hashes that are the same on every machine: event names and node ids are made of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);
/* NULL hashes differently from every string. */
uint64_t hash_string(uint64_t seed, const char *string);
uint64_t hash_number(uint64_t seed, uint64_t number);
