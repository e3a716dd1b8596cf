#include "resolver/value/misplaced_slots.h"

#include "resolver/debuginfo/types.h"
#include "resolver/value/frame_base.h"

enum {
	LAST_KNOWN_GCC = 12
};

static bool misplaced(const struct vantage *vantage)
{
	return vantage_fail(vantage, "GCC often gives a wrong stack slot in ARM code, and this one "
				     "cannot be checked; build with frame pointers, or as Thumb-2");
}

/* Whether the whole location, behind the function's padding, is the slot at that offset. */
static bool starts_in_slot(const struct vantage *vantage, const struct location *location,
			   int64_t offset)
{
	struct moment entry = {body_padding_end(vantage->body), 0};
	struct operation op = location_sole_operation(location, entry, vantage->scratch);

	return op.kind == OP_SLOT && op.offset == offset;
}

static bool is_address_taken(const struct vantage *vantage, int64_t above_stack_pointer)
{
	const struct image *image = vantage->image;
	struct code code = image_code(image, vantage->body->symbol);

	vec_each(node, &body_flow(vantage->body)->nodes) {
		if (node->is_reached &&
		    image->arch->stack_address_taken(
			    &code, (size_t)(node->address - code.address)) == above_stack_pointer)
			return true;
	}
	return false;
}

/* One place for a variable's whole life is right if it is where the variable was declared. */
static bool check_home(const struct vantage *vantage, const struct location *location,
		       int64_t above_stack_pointer)
{
	enum type_kind kind = type_of(location->owner).kind;

	if (kind == TYPE_RECORD || kind == TYPE_ARRAY)
		return true;
	return (location->owner.unit->tracks_assignments && above_stack_pointer >= 0 &&
		is_address_taken(vantage, above_stack_pointer)) ||
	       misplaced(vantage);
}

bool correct_frame_offset(const struct vantage *vantage, const struct location *location,
			  int64_t *offset)
{
	const struct arch *arch = vantage->image->arch;
	const struct debug_unit *unit = location->owner.unit;
	struct frame frame;

	if (!arch->slot_misplacement || !unit->is_gcc || vantage->body->symbol->is_compact)
		return true;
	if (!settled_frame(vantage, &frame))
		return misplaced(vantage);
	if (frame.base_register != arch->stack_pointer)
		return true;
	if (*offset >= 0)
		return (location->is_of_parameter && starts_in_slot(vantage, location, *offset)) ||
		       misplaced(vantage);
	if (location->kind == LOCATION_FIXED && starts_in_slot(vantage, location, *offset))
		return check_home(vantage, location, frame.base_offset + *offset);
	/* The error differs where parameters were pushed above the return address. */
	if (unit->gcc_version > LAST_KNOWN_GCC ||
	    (frame.return_rule == RETURN_ADDRESS_IN_FRAME && frame.return_offset != -4))
		return misplaced(vantage);
	*offset += arch->slot_misplacement;
	return true;
}
