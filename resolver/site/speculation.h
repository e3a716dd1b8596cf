/*
 * To save a branch, the compiler runs a statement before it knows whether it should, or makes its
 * instructions conditional. The mark where the statement begins is then passed either way.
 */
#pragma once

#include "resolver/site/spot.h"

/* Whether the test that guards a statement is made only after the statement has begun. */
bool precedes_its_guard(struct body *body, const struct spot *spot);
/*
 * Whether the statement that begins at a row comes straight after one that only tests, with no
 * branch between. Then the compiler may have joined two tests into one.
 */
bool follows_bare_test(struct body *body, struct copy *whole, const struct row *row);
/* Whether that is so for a test, and there are signs that the other still has its effect. */
bool is_joined_test(struct body *body, const struct spot *spot);
/* Whether the body of an `if` is run either way, and a select keeps or drops its result. */
bool is_selected_branch(struct body *body, const struct spot *spot);
/* Whether a branch has no code, and its mark was kept although its test was not. */
bool is_emptied_branch(struct body *body, const struct spot *spot);
/*
 * Whether a statement is in a branch of an `if` that became conditional instructions. If so,
 * `stand_in` gets one of those of its own branch, or 0.
 */
bool is_in_predicated_branch(struct body *body, const struct spot *spot, uint64_t *stand_in);
