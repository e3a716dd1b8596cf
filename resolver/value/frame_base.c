#include "resolver/value/frame_base.h"

enum {
	MAX_FRAME_SHAPES = 32,
	MAX_FRAME_ROWS = 4096
};

#define REASON_NO_FRAME \
	"it is in the frame, and the image does not say where that is at this instruction"

struct shape {
	struct frame frame;
	uint64_t bytes;
};

/* On several architectures, clang's rules lag behind a prologue and ignore an epilogue. */
static bool is_outdated(const struct vantage *vantage, const struct frame *frame)
{
	struct body *body = vantage->body;

	if (!body || !body->unit || body->unit->is_gcc || vantage_is_at_routine_entry(vantage))
		return false;
	const struct flow_graph *flow = body_flow(body);
	uint32_t index = flow_find(flow, vantage->address);

	for (; index != NO_INDEX && index && flow->nodes.items[index].predecessors.count == 1;
	     index--) {
		const struct flow_node *before = &flow->nodes.items[index - 1];
		uint64_t writes = before->instruction.writes;

		if (before->address < frame->start || before->instruction.flow != FLOW_NEXT)
			break;
		if (writes != ALL_REGISTERS && frame->base_register < 64 &&
		    (writes >> frame->base_register & 1))
			return true;
	}
	return false;
}

bool frame_address(const struct vantage *vantage, struct value *value, struct frame *rules)
{
	struct frame frame;

	if (!debuginfo_frame_at(vantage->debug, vantage->address, &frame) ||
	    is_outdated(vantage, &frame))
		return vantage_fail(vantage, REASON_NO_FRAME);
	if (rules)
		*rules = frame;
	*value = value_register(frame.base_register);
	return value_add(vantage, value, frame.base_offset);
}

static bool same_shape(const struct frame *left, const struct frame *right)
{
	return left->base_register == right->base_register &&
	       left->base_offset == right->base_offset;
}

static bool find_settled_frame(const struct vantage *vantage, struct frame *settled)
{
	const struct copy *routine = body_routine(vantage->body);
	struct shape shapes[MAX_FRAME_SHAPES] = {0};
	size_t count = 1;
	size_t rows = 0;
	struct frame frame;

	if (!debuginfo_frame_at(vantage->debug, routine->entry.address, &shapes[0].frame))
		return false;
	vec_each(range, &routine->ranges) {
		for (uint64_t address = range->start; address < range->end; address = frame.end) {
			size_t i = 0;

			if (rows++ == MAX_FRAME_ROWS ||
			    !debuginfo_frame_at(vantage->debug, address, &frame) ||
			    frame.end <= address)
				return false;
			while (i < count && !same_shape(&shapes[i].frame, &frame))
				i++;
			if (i == MAX_FRAME_SHAPES)
				return false;
			count = MAX(count, i + 1);
			shapes[i] = (struct shape){frame, shapes[i].bytes + frame.end - address};
		}
	}
	size_t widest = count > 1;

	for (size_t i = 2; i < count; i++) {
		if (shapes[i].bytes > shapes[widest].bytes)
			widest = i;
	}
	*settled = shapes[widest].frame;
	return true;
}

bool settled_frame(const struct vantage *vantage, struct frame *settled)
{
	struct body *body = vantage->body;

	if (!body->settled_frame.end && !find_settled_frame(vantage, &body->settled_frame))
		return false;
	*settled = body->settled_frame;
	return true;
}

/*
 * clang names a register as the frame base, which is right only between the prologue and the
 * epilogue. Its distance from the canonical frame address holds everywhere.
 */
static bool register_base(const struct vantage *vantage, uint64_t base_register,
			  struct value *value)
{
	struct frame settled;
	struct frame here;

	if (!settled_frame(vantage, &settled) || !frame_address(vantage, value, &here))
		return vantage_fail(vantage, REASON_NO_FRAME);
	if (settled.base_register == base_register)
		return value_add(vantage, value, (int64_t) - (uint64_t)settled.base_offset);
	*value = value_register(base_register);
	return (same_shape(&settled, &here) && !vantage_is_at_routine_entry(vantage)) ||
	       vantage_fail(vantage, REASON_NO_FRAME);
}

bool frame_base(const struct vantage *vantage, struct value *value)
{
	if (!vantage->body)
		return vantage_fail(vantage, REASON_NO_FRAME);
	struct location base = debug_frame_base(body_routine(vantage->body)->ref);
	struct operation op = location_sole_operation(
		&base, (struct moment){vantage->address, LAST_VIEW}, vantage->scratch);

	switch (op.kind) {
	case OP_FRAME:
		return frame_address(vantage, value, NULL);
	case OP_IN_REGISTER:
		return register_base(vantage, op.number, value);
	case OP_REGISTER_PLUS:
		*value = value_register(op.number);
		return value_add(vantage, value, op.offset);
	default:
		return vantage_fail(vantage, REASON_NO_FRAME);
	}
}
