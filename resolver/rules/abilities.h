/* What the target's kernel takes in a definition, read from its image and never from the host. */
#pragma once

#include "resolver/image/image.h"

struct abilities {
	uint32_t version; /* KERNEL_VERSION() */
	bool only_resembles_kernel;
	bool kprobe_events;
	bool boot_tracing;    /* bootconfig's ftrace.event.kprobes */
	bool kprobe_cmdline;  /* kprobe_event= */
	bool all_symbols;     /* kallsyms has data symbols too */
	bool shared_events;   /* several probes to one event */
	bool return_offsets;  /* a return probe at SYMBOL+OFFSET */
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
};

/* Where the image does not say, as with a program or a module alone, it goes by `release`. */
struct abilities abilities_read(const struct image *image);
