/*
 * How control can move within one function: its instructions, the edges between them, and the
 * basic blocks that they form. This folder knows machine code, and nothing of source or DWARF.
 */
#pragma once

#include "resolver/base/range.h"
#include "resolver/kernel/rules.h"

/* Numbers of nodes. */
struct node_list {
	uint32_t *items;
	uint32_t count;
};

/* One instruction, or the bytes up to the next known start where they cannot be decoded. */
struct flow_node {
	uint64_t address;
	struct instruction instruction;
	struct node_list successors;
	struct node_list predecessors; /* of those that are reached */
	uint32_t block;
	/* Some way to it passes only nodes of lower rank. NO_INDEX if it is not reached. */
	uint32_t rank;
	bool falls_through; /* the next node is one of its successors */
	bool is_decoded;
	bool is_in_step; /* so is all up to it from the start of a symbol */
	bool is_reached; /* from the entry or from a known start: not data between instructions */
	bool is_delay_slot;
	bool is_jump_label;
	bool starts_unseen; /* control comes here by a way that we cannot follow */
};

/* Nodes that run one after the other, all or none. A call that returns does not end one. */
struct flow_block {
	uint32_t first;
	uint32_t last;
};

/* What is worked out when it is first asked for. So a graph is for one thread at a time. */
struct flow_notes {
	struct arena *arena;
	struct trail *spare_trails; /* for walk.c */
	uint32_t *loops;	    /* for loops.c */
	uint32_t *sole_writers[64]; /* for effects.c */
	struct stack_slots *slots;  /* for stack_slots.c */
};

struct flow_graph {
	const struct image *image;
	bool is_compact;	     /* Thumb */
	VEC(struct flow_node) nodes; /* by address */
	VEC(struct flow_block) blocks;
	uint32_t entry;
	uint32_t entry_reach;	/* the entry leads to just the nodes of a lower rank than this */
	u32_vec pair_loads;	/* the nodes that have `loads_pair` */
	bool has_computed_jump; /* one whose targets are not known */
	struct flow_notes *notes;
};

/* What a graph is made from. */
struct flow_source {
	const struct image *image;
	const struct rules *rules;
	const struct symbol *symbol;
	range_vec ranges; /* by address */
	u64_vec starts;	  /* addresses that are known to begin an instruction, in order */
	uint64_t entry;
	bool (*never_returns)(void *context, uint64_t callee);
	void *context;
};

struct flow_graph *flow_build(const struct flow_source *source, struct arena *arena);
/* The node that starts at an address, or NO_INDEX. */
uint32_t flow_find(const struct flow_graph *flow, uint64_t address);
/* From the start of the symbol around an address, and on past any labels inside the function. */
struct code flow_code_at(const struct flow_graph *flow, uint64_t address);
/* The bytes that a node is decoded from. */
struct code flow_code(const struct flow_graph *flow, uint32_t node);

static inline const struct flow_node *flow_node(const struct flow_graph *flow, uint32_t node)
{
	return &flow->nodes.items[node];
}

static inline const struct flow_block *flow_block_of(const struct flow_graph *flow, uint32_t node)
{
	return &flow->blocks.items[flow->nodes.items[node].block];
}

/* Whether control goes one of several ways from a node, or may leave the function there. */
static inline bool flow_branches(const struct flow_node *node)
{
	return node->successors.count > 1 ||
	       (node->instruction.is_conditional && node->instruction.flow != FLOW_CALL &&
		!node->instruction.has_delay_slot);
}
