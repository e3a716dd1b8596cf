/*
 * Makes a module read like a linked file. Its sections get addresses of our choosing, which no
 * definition ever shows, and what it imports gets addresses that lie in none of them.
 */
#pragma once

#include "arch/arch.h"
#include "resolver/image/elf_file.h"

/* Gives both the same layout. `debug` may be `code`; its sections must be unpacked. */
bool relocate_module(struct elf_file *code, struct elf_file *debug, const struct arch *arch,
		     struct error *error);
