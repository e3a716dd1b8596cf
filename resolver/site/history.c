#include "resolver/site/history.h"

#include "resolver/flow/walk.h"
#include "resolver/site/marks.h"

struct statement statement_of(struct body *body, const struct row *row)
{
	struct owner owner = row->is_statement ? row_owner(body, row) : (struct owner){0};

	return owner.copy && !owner.is_unsure ? (struct statement){row, owner.copy}
					      : (struct statement){0};
}

static bool is_file_of_interest(const struct copy *whole, const struct row *row)
{
	while (whole && whole->file != row->file)
		whole = whole->parent;
	return whole;
}

static bool is_of_interest(const struct copy *whole, const struct copy *owner)
{
	if (owner->function == whole->function)
		return true;
	while (whole && whole->whole != owner->whole)
		whole = whole->parent;
	return whole;
}

static struct statement last_statement_at(const struct history_search *search, struct moment before)
{
	struct body *body = search->body;

	for (size_t i = body_row_from(body, before);
	     i-- && body->rows.items[i].at.address == before.address;) {
		const struct row *row = &body->rows.items[i];

		if (search->whole && !is_file_of_interest(search->whole, row))
			continue;
		struct statement statement = statement_of(body, row);

		if (statement.row &&
		    (!search->whole || is_of_interest(search->whole, statement.copy)))
			return statement;
	}
	return (struct statement){0};
}

static void record(struct history *history, struct statement statement)
{
	for (size_t i = 0; i < history->count; i++) {
		if (history->last[i].row == statement.row)
			return;
	}
	if (history->count < MAX_HISTORY)
		history->last[history->count++] = statement;
}

static void visit(struct history *history, const struct history_search *search, struct walk *walk,
		  uint32_t index, uint32_t view)
{
	const struct flow_node *node = flow_node(walk->flow, index);
	struct statement found = last_statement_at(search, (struct moment){node->address, view});
	bool needs_label = search->label_view && (found.row || view != LAST_VIEW);
	uint32_t label = needs_label ? search->label_view(search->body, index) : 0;
	/* What lies before the label is not on a jump's way. */
	bool jumps_go_on = label <= view && (!found.row || found.row->at.view < label);

	bool is_dead = found.row && found.row->at.view < label && !node[-1].falls_through;

	if ((found.row && !is_dead) || index == walk->flow->entry)
		record(history, found);
	vec_each(from, &node->predecessors) {
		bool falls_in = *from + 1 == index && node[-1].falls_through;

		if (falls_in ? !found.row : jumps_go_on)
			walk_add(walk, *from);
	}
}

void history_add(struct history *history, const struct history_search *search, uint32_t node,
		 uint32_t view)
{
	AUTO_WALK struct walk walk = walk_start(body_flow(search->body));

	visit(history, search, &walk, node, view);
	while (history->count < MAX_HISTORY && walk_next(&walk, &node))
		visit(history, search, &walk, node, LAST_VIEW);
}
