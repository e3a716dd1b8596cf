/*
 * A return probe replaces the return address on the stack with one of the kernel's. A program that
 * reads its own stack, to move it or to throw an exception, does not know that address, and dies.
 * Ordinary probes on the instructions that return do no such harm.
 */
#pragma once

#include "resolver/site/body.h"

/* Why a return probe on a program's routine could kill it, as a clause; NULL if it could not. */
const char *return_probe_hazard(struct body *body);
/* Whether it may call code of another file that throws, although its own file does not. */
bool may_call_back(struct body *body);

enum exit_kind {
	EXIT_RETURN,
	EXIT_CONDITIONAL, /* a return that is also reached by calls which go on */
	EXIT_TAIL_CALL,
	EXIT_COMPUTED, /* a jump to somewhere unknown, with no frame left */
	EXIT_UNDECODED,
};

/* An instruction at which a call may leave its routine. */
struct exit {
	enum exit_kind kind;
	uint64_t address;
	uint64_t target; /* of a tail call */
};

typedef VEC(struct exit) exit_vec;

/* By address, in the body's arena. */
exit_vec body_exits(struct body *body);
/* The instruction to probe for a return: itself, or one just before that an emulator can step. */
uint64_t exit_stand_in(struct body *body, uint64_t address);
