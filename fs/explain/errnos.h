/* The target's error numbers, which need not be this machine's. All are positive here. */
#pragma once

#include "arch/arch.h"

/* A result from -MAX_ERRNO to -1 is an error, in a pointer too. */
enum {
	MAX_ERRNO = 4095
};

/* "EINVAL", or NULL if the number has no name. */
const char *errno_name(const struct arch *arch, uint32_t number);
/* 0 if there is no such name. */
uint32_t errno_named(const struct arch *arch, const char *name);
