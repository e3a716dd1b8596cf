#include "resolver/site/enclosures.h"

/* Rows at one address share the list of the first. */
static void enclose(struct body *body, struct copy *copy, uint64_t first, uint64_t last)
{
	const struct row *rows = body->rows.items;

	for (size_t i = body_row_from(body, (struct moment){first, 0});
	     i < body->rows.count && rows[i].at.address <= last; i++) {
		const struct enclosure *next = body->enclosures[i];

		if ((i && rows[i - 1].at.address == rows[i].at.address) ||
		    (next && next->copy == copy))
			continue;
		struct enclosure *enclosure = arena_new(&body->arena, struct enclosure);

		*enclosure = (struct enclosure){copy, next};
		body->enclosures[i] = enclosure;
	}
}

static void find_enclosures(struct body *body)
{
	body->enclosures =
		arena_alloc(&body->arena, body_rows(body)->count, sizeof(struct enclosure *));
	for (uint32_t i = body->copy_count; i-- > 1;) {
		struct copy *copy = body_copy(body, body->routine + i);

		vec_each(range, &copy->ranges)
			enclose(body, copy, range->start, range->end);
		enclose(body, copy, copy->entry.address, copy->entry.address);
	}
	enclose(body, body_routine(body), 0, UINT64_MAX);
}

const struct enclosure *row_enclosures(struct body *body, const struct row *row)
{
	if (!body->enclosures)
		find_enclosures(body);
	while (row > body->rows.items && row[-1].at.address == row->at.address)
		row--;
	return body->enclosures[row - body->rows.items];
}
