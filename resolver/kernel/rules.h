/* Whether the target takes a probe at an address, and how to name that address to it. */
#pragma once

#include "resolver/kernel/abilities.h"
#include "resolver/point.h"

/* What the target runs on, which no image tells. */
enum machine_kind {
	MACHINE_UNKNOWN,
	MACHINE_REAL,	  /* or KVM */
	MACHINE_EMULATED, /* QEMU's software emulation */
};

struct rules_options {
	bool anchor_text;
	enum machine_kind machine;
	const char *target_path; /* of a program; or NULL, for its path here */
	uint32_t kernel_version; /* under a program or a module alone; or 0 */
};

/* Nothing in it changes, so threads may share it. */
struct rules;

/* The image has its symbols. `kernel` is a module's kernel, if that is at hand; else NULL. */
struct rules *rules_create(const struct image *image, const struct rules *kernel,
			   const struct rules_options *options);
void rules_destroy(struct rules *rules);

const struct abilities *rules_abilities(const struct rules *rules);
/* These themselves, or those of a module's kernel. */
const struct rules *rules_of_image(const struct rules *rules, const struct image *image);

/* `steps_from` is 0, or an address from which decoding is known to arrive at `address`. */
struct verdict rules_verdict(const struct rules *rules, uint64_t address, enum probe_kind kind,
			     uint64_t steps_from, struct arena *arena);
/* What the user should know of an address that is accepted, or NULL. */
const char *rules_caution(const struct rules *rules, uint64_t address);
/* What cannot be checked in this image, as words that follow its name; or NULL. */
const char *rules_unchecked(const struct rules *rules);
/* At how many addresses the target can hold probes at once; SIZE_MAX if only memory limits that. */
size_t rules_room(const struct rules *rules);
/* Whether a probe that is accepted counts against that. */
bool rules_takes_room(const struct rules *rules, uint64_t address);
/* Names an address in code. */
bool rules_place(const struct rules *rules, uint64_t address, struct place *place,
		 struct arena *arena, struct error *error);
/*
 * A read of static data, for a probe at `probed`, which is 0 for a return probe. Fails if the
 * target cannot read it: per-CPU data, say.
 */
bool rules_data_fetch(const struct rules *rules, uint64_t address, uint64_t probed,
		      struct fetch *fetch, struct arena *arena, struct error *error);
/* Where the jump label at an address leads when its key is flipped. False if there is none. */
bool rules_jump_label(const struct rules *rules, uint64_t address, uint64_t *target);

enum hidden_edge_kind {
	HIDDEN_KEY,   /* a jump label, whose key may be flipped */
	HIDDEN_FAULT, /* an access that goes on at its fixup if it faults */
	HIDDEN_PATCH, /* code that may be replaced at boot, by the `length` bytes at `to` */
};

/* A way that control can take, and that the instruction at `from` does not show. */
struct hidden_edge {
	enum hidden_edge_kind kind;
	uint8_t length;
	uint64_t from;
	uint64_t to;
	uint8_t replaced_length;
};
typedef VEC(struct hidden_edge) hidden_edge_vec;

/* Appends those that leave from `start` up to `end`. */
void rules_hidden_edges(const struct rules *rules, uint64_t start, uint64_t end,
			hidden_edge_vec *hidden, struct arena *arena);

enum trap_kind {
	TRAP_UNLISTED,
	TRAP_BUG,
	TRAP_WARN, /* the kernel goes on behind it */
};

enum trap_kind rules_trap(const struct rules *rules, uint64_t address);
/* Why the __init function at an address has already run when tracing starts, or NULL. */
const char *rules_runs_before_tracing(const struct rules *rules, uint64_t address,
				      struct arena *arena);
