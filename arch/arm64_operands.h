/* What arm64's operands say: where an instruction stores, and which table a jump goes through. */
#pragma once

#include "arch/arch.h"

struct store arm64_store(const struct code *code, size_t offset);
bool arm64_jump_table(const struct code *code, const struct lead_up *jump,
		      struct jump_table *table);
void arm64_describe(const struct code *code, size_t offset, struct deeds *deeds);
