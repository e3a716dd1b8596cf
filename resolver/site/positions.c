#include "resolver/site/positions.h"

#include "resolver/site/marks.h"

struct copy_line copy_line_at(struct body *body, uint64_t address)
{
	const struct row *row = body_row_at(body, address);
	struct copy *owner = row ? row_owner(body, row).copy : NULL;

	if (owner)
		return (struct copy_line){copy_locate(body, owner->whole), row->line};
	return (struct copy_line){copy_locate(body, body_copy_at(body, address)->whole), 0};
}

struct copy_line copy_line_of_call(struct body *body, struct copy_line inner)
{
	struct copy *caller = inner.copy->parent;

	return (struct copy_line){caller ? copy_locate(body, caller->whole) : NULL,
				  inner.copy->call_line};
}

struct position copy_line_position(struct body *body, struct copy_line place)
{
	const struct source_file *file = place.copy->file;

	return (struct position){copy_name(body, place.copy), file ? file->path : NULL, place.line};
}

position_vec copy_line_positions(struct body *body, struct copy_line place, struct arena *arena)
{
	position_vec positions = {0};

	for (; place.copy; place = copy_line_of_call(body, place))
		vec_push(arena, &positions, copy_line_position(body, place));
	return positions;
}
