#include "resolver/value/misplaced_slots.h"

#include "resolver/debuginfo/dwarf/operation.h"
#include "resolver/debuginfo/types.h"
#include "resolver/value/frame_base.h"

enum {
	LAST_KNOWN_GCC = 12
};

static const char REASON_MISPLACED[] =
	"GCC often gives a wrong stack slot in ARM code, and this one cannot be checked; "
	"build with frame pointers, or as Thumb-2";

/* Whether the whole expression is the slot at that offset. */
static bool is_only_slot(const struct unit *unit, struct bytes expression, int64_t offset)
{
	struct cursor cursor = cursor_at(expression, 0, unit->big_endian);
	struct operation op = read_operation(&cursor, unit);

	return op.code == DW_OP_fbreg && (int64_t)op.first == offset && !cursor_left(&cursor);
}

static bool is_incoming_slot(const struct vantage *vantage, const struct attribute *location,
			     int64_t offset)
{
	struct moment entry = {body_padding_end(vantage->body), 0};
	struct bytes expression;

	return die_tag(location->owner) == DW_TAG_formal_parameter &&
	       location_at(location, entry, &expression) &&
	       is_only_slot(location->owner.unit, expression, offset);
}

static bool is_address_taken(const struct vantage *vantage, int64_t above_stack_pointer)
{
	const struct image *image = vantage->resolver->image;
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
static const char *check_home(const struct vantage *vantage, const struct attribute *location,
			      int64_t above_stack_pointer)
{
	enum type_kind kind = type_of(location->owner).kind;

	if (kind == TYPE_RECORD || kind == TYPE_ARRAY)
		return NULL;
	return location->owner.unit->tracks_assignments && above_stack_pointer >= 0 &&
			       is_address_taken(vantage, above_stack_pointer)
		       ? NULL
		       : REASON_MISPLACED;
}

const char *correct_frame_offset(const struct vantage *vantage, const struct attribute *location,
				 int64_t *offset)
{
	const struct arch *arch = vantage->resolver->image->arch;
	const struct unit *unit = location->owner.unit;
	struct frame frame;

	if (!arch->slot_misplacement || !unit->is_gcc || vantage->body->symbol->is_compact)
		return NULL;
	if (!settled_frame(vantage, &frame))
		return REASON_MISPLACED;
	if (frame.base_register != arch->stack_pointer)
		return NULL;
	if (*offset >= 0)
		return is_incoming_slot(vantage, location, *offset) ? NULL : REASON_MISPLACED;
	if (attribute_is_block(location) && is_only_slot(unit, location->block, *offset))
		return check_home(vantage, location, frame.base_offset + *offset);
	/* The error differs where parameters were pushed above the return address. */
	if (unit->gcc_version > LAST_KNOWN_GCC ||
	    (frame.return_rule == RETURN_ADDRESS_IN_FRAME && frame.return_offset != -4))
		return REASON_MISPLACED;
	*offset += arch->slot_misplacement;
	return NULL;
}
