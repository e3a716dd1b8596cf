/* The ways into a basic block that several lines share, and which of them are one line's own. */
#pragma once

#include "resolver/site/history.h"
#include "resolver/site/spot.h"

/* The last statements of a spot's function, or of its callers, before a view at a node. */
struct history history_before(struct body *body, const struct spot *spot, uint32_t node,
			      uint32_t view);

/* Whether the spot's line can be what comes after the statements of a history. */
typedef bool history_test(struct body *body, const struct spot *spot,
			  const struct history *history);

/*
 * Appends a spot for each of its own ways into its block that an instruction can stand in for, and
 * the spot itself as FLAW_MERGED unless that was all of them.
 */
void add_own_ways(struct body *body, struct spot spot, history_test *is_own, spot_vec *spots);
/* Appends a spot that lies before the label at its address. */
void add_before_label(struct body *body, struct spot spot, spot_vec *spots);
bool is_before_label(struct body *body, struct moment at);
/* Whether a node has a call before it in its block. */
bool has_call_before(const struct flow_graph *flow, uint32_t node);
