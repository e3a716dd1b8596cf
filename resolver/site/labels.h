/*
 * Statements that leave no instruction at the end of one basic block have the same address as
 * the label of the next. Control that falls through passes them, and a jump to the label does not.
 * The line table has them all as views of that address, and does not say where the label is.
 */
#pragma once

#include "resolver/site/junction.h"

/* The first view at a node that every way to it passes. */
uint32_t label_view(struct body *body, uint32_t node);
/* Whether a node can be jumped to, and the views there may begin in the block before it. */
bool node_has_label(struct body *body, uint32_t node);
/* What that is decided from, for a node that has a label. */
void label_junction(struct junction *junction, struct body *body, uint32_t node);
