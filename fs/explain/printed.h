/*
 * Numbers, addresses and the prefixes of log lines, as the kernel prints them. A function that
 * reads one returns where it ends, or NULL if there is none.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_SYMBOL_LENGTH = 511,
	MAX_MODULE_LENGTH = 63,
	/* For the strings of one address. */
	ADDRESS_ROOM = MAX_SYMBOL_LENGTH + MAX_MODULE_LENGTH + 2,
};

/* "vfs_read+0x4c/0x1a0 [module]", or a bare number. */
struct printed_address {
	const char *symbol; /* NULL for a bare number, which is then the offset */
	const char *module; /* or NULL */
	uint64_t offset;
	uint64_t size;	 /* of the symbol; 0 if it was not printed */
	uint64_t loaded; /* the address on the target, if it was printed as well; else 0 */
	bool has_offset;
};

/* What dmesg, syslog or a terminal has put before a line. */
struct log_prefix {
	const char *time; /* the kernel's seconds, not ended by a NUL; or NULL */
	int32_t pid;	  /* -1 if it was not printed */
	int32_t cpu;	  /* likewise */
};

/* A whole number in decimal or hex. One that is negative comes in two's complement. */
bool printed_number(const char *text, uint64_t *number);
const char *read_decimal(const char *at, uint64_t *number);
/* With or without 0x. */
const char *read_hex(const char *at, uint64_t *number);
/* Copies its strings to `*strings`, and moves that on by no more than it has read, plus one. */
const char *read_address(const char *at, struct printed_address *address, char **strings);
/* Never NULL: a line need not have one. */
const char *read_log_prefix(const char *line, struct log_prefix *prefix);

uint64_t hash_printed_address(uint64_t seed, const struct printed_address *address);
bool is_symbol_char(char c);

static inline const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}
