/* What the deeds of any instruction must be like, whatever its bytes. The fuzzer asks this too. */
#pragma once

#include "arch/arch.h"

static inline bool is_cell_or_none(unsigned cell)
{
	return cell < CELL_COUNT || cell == NO_CELL;
}

static inline const char *deed_fault(const struct deed *deed)
{
	if (deed->kind == DEED_STORE ? deed->result != NO_CELL : deed->result >= CELL_COUNT)
		return "has a result that is no cell";
	if (!is_cell_or_none(deed->left.cell) || !is_cell_or_none(deed->right.cell) ||
	    deed->when.cell >= CELL_COUNT || deed->tested.cell >= CELL_COUNT)
		return "reads what is no cell";
	return deed->bits % 8 || !deed->bits || deed->bits > 64 ? "has an impossible width" : NULL;
}

/* For an instruction that `decode` takes. NULL if all is well. */
static inline const char *deeds_fault(const struct arch *arch, const struct code *code,
				      size_t offset, struct deeds *deeds)
{
	*deeds = (struct deeds){.target = NO_CELL};
	arch->replay.describe(code, offset, deeds);
	if (deeds->count > MAX_DEEDS)
		return "has too many deeds";
	for (size_t i = 0; i < deeds->count; i++) {
		if (deed_fault(&deeds->items[i]))
			return deed_fault(&deeds->items[i]);
	}
	return is_cell_or_none(deeds->target) && deeds->moves_if.cell < CELL_COUNT
		       ? NULL
		       : "jumps by what is no cell";
}
