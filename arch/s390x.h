/* What the files of the s390x port share. s390x.c says how opcodes are written. */
#pragma once

#include "arch/decoding.h"

enum {
	LINK = 14,
	SP = 15,
	ALWAYS = 15, /* as the mask of a branch */
	REGISTER_SAVE_AREA = 160,
	LONGEST_EPILOGUE = 64, /* in bytes */
};

struct operation {
	uint8_t length;
	uint16_t opcode; /* the first byte, then the rest of the opcode from wherever it lies */
	uint32_t head;	 /* the first four bytes; zeros after a shorter instruction */
	uint32_t tail;	 /* the fifth and sixth */
};

/* Of the forms that have 20 bits for it. */
static inline int64_t long_displacement(const struct operation *op)
{
	return 4096 * signed_field(op->tail, 15, 8) + field(op->head, 11, 0);
}

bool s390x_operation_at(const struct code *code, size_t offset, struct operation *op);
void s390x_describe(const struct code *code, size_t offset, struct deeds *deeds);
