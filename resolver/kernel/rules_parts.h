/* What the files of this folder share. */
#pragma once

#include "resolver/kernel/blacklist.h"
#include "resolver/kernel/detours.h"
#include "resolver/kernel/ftrace.h"
#include "resolver/kernel/patches.h"
#include "resolver/kernel/rules.h"
#include "resolver/kernel/tables.h"

/* What cannot be checked, in an image that had no symbol table. Each is a sentence, or NULL. */
struct gaps {
	const char *of_image;
	const char *of_sites;
	const char *of_traced_entries; /* whose instruction is known to be in no table */
};

struct rules {
	const struct image *image;
	const struct rules *kernel; /* of a module, or NULL */
	struct rules_options options;
	struct abilities abilities;
	uint32_t quirks; /* see struct kernel_traits */

	/* The rest is empty for a program. */
	struct kallsyms kallsyms;
	struct blacklist blacklist;
	struct ftrace ftrace;
	struct patches patches;
	struct detours detours;
	jump_label_vec jump_labels; /* by address */
	u64_vec static_calls;
	u64_vec traps;
	u64_vec warnings; /* those traps that are a WARN's */
	u64_vec fixups;
	hidden_edge_vec faults; /* by `from` */
	u64_vec without_return_probe;
	struct gaps gaps;
	struct arena arena;
};

enum text_kind {
	TEXT_LASTING,
	TEXT_INIT, /* freed after boot, or once its module is loaded */
	TEXT_EXIT, /* of a built-in driver: it never runs */
	TEXT_OTHER,
};

/* Sets the traps, the warnings, the faults and the fixups. */
void read_exceptions(struct rules *rules);

/* Sets the gaps, once all tables are read. */
void find_gaps(struct rules *rules);
/* What the gaps mean for a probe at an address, or NULL. */
const char *gap_at(const struct rules *rules, uint64_t address);
/* Whether the code before a symbol runs on into it, as into a label. */
bool is_run_into(const struct image *image, const struct symbol *symbol);

enum text_kind text_kind_at(const struct rules *rules, uint64_t address);
/* How far from a symbol's address all calls to it have arrived. */
size_t local_entry_offset(const struct image *image, const struct symbol *symbol);
/* Where a probe that is asked for at an address is put. Calls skip a first byte on powerpc. */
uint64_t arrival_at(const struct image *image, uint64_t address);
