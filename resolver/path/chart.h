/*
 * A chart is one routine, made ready for following calls through it: what each instruction does,
 * the ways from block to block, and the waypoints, which are the instructions that get a probe.
 *
 * It depends on nothing but the image and the options. So whoever reads a trace draws the same
 * chart again, and the events need only say which of its waypoints they are.
 */
#pragma once

#include "resolver/site/placing.h"

/* A cell for an operand that differs in the running kernel, such as an address. */
#define CELL_UNKNOWN (NO_CELL - 1)

enum transfer {
	TRANSFER_NONE, /* or a jump within the routine */
	TRANSFER_CALL,
	TRANSFER_RETURN,
	TRANSFER_TAIL_CALL,
};

/* For each node of the flow graph. */
struct chart_node {
	const struct deed *deeds; /* they are all that it does */
	uint8_t deed_count;
	uint8_t target; /* as in struct deeds */
	struct condition moves_if;
	enum transfer transfer; /* if there is a delay slot, that node has it */
	const char *callee;	/* NULL for a call through a pointer */
	uint64_t callee_address;
	bool may_fault; /* its fixup may then put -EFAULT in a register that holds 0 */
};

struct chart_block {
	u32_vec ways; /* to blocks, or to the exit */
	u32_vec ways_in;
	uint32_t untaken;  /* if a condition picks one of two ways, that for "no"; else NO_INDEX */
	uint32_t waypoint; /* or NO_INDEX */
	bool is_dead_end;  /* every way from it ends in a BUG or the like, or nothing leads to it */
	struct detour *detours; /* for legs.c */
};

/* What a waypoint records: a register, or the word at an offset from the stack pointer. */
struct gauge {
	uint8_t cell;
	bool is_slot;
	int16_t offset;
};

enum {
	MAX_GAUGES = 20
};

struct waypoint {
	uint32_t node; /* NO_INDEX for the return */
	uint32_t block;
	bool is_unsure; /* two ways from it lead to the same next one */
	bool is_late;	/* an entry that had to be put behind some of the routine's own work */
	bool decides;	/* its gauges tell which way the branch of its block goes */
	VEC(struct gauge) gauges; /* the stack pointer is first */
	int64_t depth;	  /* of the stack pointer below the entry's; -1 if that is not known */
	struct site site; /* without fields */
	u32_vec blocks_that_reach; /* for legs.c */
};

enum {
	ENTRY_WAYPOINT,
	RETURN_WAYPOINT,
};

struct chart {
	struct body body; /* its arena holds all of this */
	const struct dialect *dialect;
	const struct flow_graph *flow;
	struct chart_node *nodes;
	struct chart_block *blocks; /* those of the flow graph, and then the exit */
	uint32_t exit;
	VEC(struct waypoint) waypoints;
	uint32_t unsure_places; /* where no probe is allowed that would tell two ways apart */
	uint32_t digest;	/* of the image and the waypoints */
	struct script *script;	/* see script.h */
	uint64_t *returned;	/* for holders.c */
};

/* Without waypoints. One thread at a time may use it. */
struct chart *chart_create(struct debuginfo *debug, const struct rules *rules,
			   const struct dialect *dialect, uint32_t routine);
void chart_destroy(struct chart *chart);

static inline const struct arch *chart_arch(const struct chart *chart)
{
	return chart->body.image->arch;
}

static inline uint64_t chart_address(const struct chart *chart, uint32_t node)
{
	return flow_node(chart->flow, node)->address;
}

/* The jump or call that takes effect after a node: itself, unless it is a delay slot. */
static inline uint32_t chart_mover(const struct chart *chart, uint32_t node)
{
	return node - flow_node(chart->flow, node)->is_delay_slot;
}

static inline const struct flow_block *chart_span(const struct chart *chart, uint32_t block)
{
	return &chart->flow->blocks.items[block];
}

static inline bool chart_has_return(const struct chart *chart)
{
	return site_is_given_at_boot(&chart->waypoints.items[RETURN_WAYPOINT].site);
}

/* The name of the field that a waypoint's first, second or further gauge has. */
static inline char gauge_letter(size_t index)
{
	return (char)('a' + index);
}

static inline bool call_keeps_cell(const struct chart *chart, unsigned cell)
{
	const struct arch *arch = chart_arch(chart);

	return cell == arch->stack_pointer ||
	       (cell < GENERAL_CELLS && arch->replay.kept_by_calls >> cell & 1);
}

#define deed_each(deed, node)                                                                    \
	for (const struct deed *deed = (node)->deeds; deed < (node)->deeds + (node)->deed_count; \
	     deed++)
