/*
 * What the target's kernel takes in a definition, read from its image and never from this machine.
 */
#pragma once

#include "resolver/image/image.h"

struct abilities {
	uint32_t version; /* KERNEL_VERSION() */
	bool are_assumed; /* the image does not show them: the least that its version has */
	bool kprobe_events;
	bool boot_tracing;    /* bootconfig's ftrace.event.kprobes */
	bool kprobe_cmdline;  /* kprobe_event= */
	bool all_symbols;     /* kallsyms has data symbols too */
	bool shared_events;   /* several probes to one event */
	bool return_offsets;  /* a return probe at SYMBOL+OFFSET */
	bool return_slots;    /* rMAXACTIVE */
	bool return_suffix;   /* PLACE%return */
	bool entry_arguments; /* $argN */
	bool entry_arguments_at_return;
	bool immediates; /* \IMM */
	bool comm;
	bool user_memory; /* ustring and +u */
	bool hex_types;
	bool arrays;
	bool symbol_type;
	bool symstr_type;
	bool char_type;
	bool reference_counters; /* PATH:OFFSET(COUNTER) */
};

/* A program says nothing of its kernel: the oldest that is still widely maintained. */
#define PROGRAM_KERNEL KERNEL_VERSION(5, 10)
#define PROGRAM_KERNEL_HINT \
	"a program is taken to run on Linux 5.10, unless -o kernel=VERSION names another"

/* The version that a text such as "6.1.0-9-arm64" begins with, or `otherwise`. */
uint32_t release_version(const char *release, uint32_t otherwise);
/*
 * A program, or a module alone, does not show what its kernel has, and goes by `named_version`.
 * If that is 0, it goes by PROGRAM_KERNEL, or by the module's release.
 */
struct abilities abilities_read(const struct image *image, uint32_t named_version);
