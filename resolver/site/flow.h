/* How control can move between a host's instructions. */
#pragma once

#include "resolver/site/body.h"

/* One instruction, or the bytes up to the next row where they cannot be decoded. */
struct flow_node {
	uint64_t address;
	struct instruction instruction;
	uint32_t successors[2]; /* NO_INDEX where there are fewer */
	u32_vec predecessors;	/* of those that are reached */
	bool is_decoded;
	bool is_reached; /* from the entry or from a row: not data between instructions */
	bool is_delay_slot;
	bool is_jump_label;
	bool starts_unseen; /* control comes here by a way that we cannot follow */
};

struct flow_graph {
	VEC(struct flow_node) nodes; /* by address */
	uint32_t entry;
	bool has_computed_jump;
	uint64_t *changed_registers;
};

const struct flow_graph *body_flow(struct body *body);
/* The node that starts at an address, or NO_INDEX. */
uint32_t flow_find(const struct flow_graph *flow, uint64_t address);
/* Whether a register still holds what it held at the host's entry, on every path to an address. */
bool flow_keeps_register(struct body *body, uint64_t address, uint64_t dwarf_register);

/* A walk that meets each node once. */
struct walk {
	const struct flow_graph *flow;
	uint8_t *seen;
	u32_vec pending;
};

#define AUTO_WALK __attribute__((cleanup(walk_end)))

struct walk walk_start(const struct flow_graph *flow);
void walk_end(struct walk *walk);
void walk_add(struct walk *walk, uint32_t node);
void walk_add_successors(struct walk *walk, uint32_t node);
void walk_add_predecessors(struct walk *walk, uint32_t node);
bool walk_next(struct walk *walk, uint32_t *node);
