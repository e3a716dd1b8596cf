/*
 * Judges whether a probe on a spot fires only when its line runs. Each appends the spot with its
 * flaw, or instead the spots on stand-ins that are free of it.
 */
#pragma once

#include "resolver/site/spot.h"

/* For where a statement begins. */
void judge_statement(struct body *body, struct spot spot, spot_vec *spots);
/* For where an inlined copy is entered. */
void judge_entry(struct body *body, struct spot spot, spot_vec *spots);
/* For an instruction, or an inlined call, of a line on which no statement is known to begin. */
void judge_fragment(struct body *body, struct spot spot, spot_vec *spots);
