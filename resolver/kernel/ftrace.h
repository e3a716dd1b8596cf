/* The calls that ftrace rewrites, and what they mean for kprobes. */
#pragma once

#include "resolver/kernel/abilities.h"

struct ftrace {
	const struct image *image;
	u64_vec records;
	uint8_t prefix; /* how far before its function a record points */
	/* The notrace rule: no kprobe event anywhere in a function that has no call. */
	bool is_required;
	/* A kprobe on the call is taken, and served by ftrace. */
	bool serves_kprobes;
};

/* `kernel` is that of a module's kernel, or NULL. */
void ftrace_init(struct ftrace *ftrace, const struct image *image, const struct ftrace *kernel,
		 const struct abilities *abilities, struct arena *arena);
bool ftrace_traces(const struct ftrace *ftrace, const struct symbol *symbol);
/* Finds the call whose bytes hold an address of `code`. */
bool ftrace_call_at(const struct ftrace *ftrace, const struct code *code, uint64_t address,
		    uint64_t *call);
