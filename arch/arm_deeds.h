/* The deeds that arm's two instruction sets spell in different ways. */
#pragma once

#include "arch/arm.h"

/* As A32 numbers them. It lacks the last. */
enum opcode {
	AND,
	EOR,
	SUB,
	RSB,
	ADD,
	ADC,
	SBC,
	RSC,
	TST,
	TEQ,
	CMP,
	CMN,
	ORR,
	MOV,
	BIC,
	MVN,
	ORN,
};

/* What a load or a store moves. */
struct transfer {
	bool is_load;
	bool is_pair;
	bool is_indexed;
	enum extension extension;
	unsigned bits;
	int64_t distance;
};

/* Its registers, and how it finds its address. */
struct access {
	unsigned base;
	unsigned cells[2];
	unsigned index;
	bool goes_up;
	bool steps_first;
	bool moves_base;
};

/* The program counter is no cell: what is read from it is unknown, and what is written a jump. */
struct operand arm_source_at(uint32_t word, unsigned low, struct deeds *deeds);
void arm_describe_data(enum opcode opcode, unsigned cell, struct operand left, struct operand right,
		       bool sets_flags, struct deeds *deeds);
void arm_describe_transfer(struct transfer transfer, struct access access, struct deeds *deeds);
/* ldm and stm, which have the same bits in both sets. */
void arm_describe_multiple(uint32_t word, struct deeds *deeds);
/* Makes all that has been described so far depend on a condition code. */
void arm_set_condition(uint32_t code, struct deeds *deeds);
