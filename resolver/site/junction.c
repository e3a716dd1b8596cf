#include "resolver/site/junction.h"

#include "resolver/site/marks.h"
#include "resolver/site/outline.h"
#include "resolver/site/whereabouts.h"

enum {
	MAX_JUMPS = 8
};

struct reading {
	struct junction *junction;
	struct body *body;
	const struct flow_graph *flow;
	uint32_t node;
	uint64_t address;
	struct history of_fall;
	struct history of_jumps;
	uint64_t jumps[MAX_JUMPS];
	size_t jump_count;
};

static void note(struct reading *reading, size_t place, enum sign sign, bool is_seen)
{
	reading->junction->signs[place] |= (uint32_t)is_seen << sign;
}

static void read_statements(struct reading *reading)
{
	struct body *body = reading->body;
	struct junction *junction = reading->junction;
	uint64_t end = flow_node(reading->flow, flow_block_of(reading->flow, reading->node)->last)
			       ->address;

	for (size_t i = body_row_from(body, (struct moment){reading->address, 0});
	     i < body->rows.count && body->rows.items[i].at.address <= end; i++) {
		struct statement statement = statement_of(body, &body->rows.items[i]);

		if (!statement.row)
			continue;
		junction->statements[junction->count] = statement;
		if (statement.row->at.address != reading->address ||
		    junction->count == MAX_JUNCTION_STATEMENTS)
			return;
		junction->count++;
	}
}

static void read_ways(struct reading *reading, const struct history_search *search)
{
	vec_each(from, &flow_node(reading->flow, reading->node)->predecessors) {
		if (*from + 1 != reading->node && reading->jump_count < MAX_JUMPS) {
			reading->jumps[reading->jump_count++] =
				flow_node(reading->flow, *from)->address;
			history_add(&reading->of_jumps, search, *from, LAST_VIEW);
		}
	}
	history_add(&reading->of_fall, search, reading->node - 1, LAST_VIEW);
}

static bool is_entry(struct statement statement)
{
	return statement.copy->parent && !statement.copy->is_part &&
	       statement.row->line == statement.copy->line &&
	       statement.row->column == statement.copy->column;
}

/* The statement of `whole` that another is, or that it was inlined through; or NULL. */
static const struct outline_line *line_in(struct body *body, struct copy *whole,
					  struct statement statement)
{
	return statement.row ? outline_find(copy_outline(body, whole),
					    line_within(whole, statement.copy, statement.row))
			     : NULL;
}

static enum succession succession(struct body *body, struct statement earlier,
				  struct statement later)
{
	struct copy *whole = later.copy->whole;

	if (!earlier.row)
		return SUCCEEDS_BY_GAP;
	const struct outline_line *from = line_in(body, whole, earlier);

	if (from && !(is_entry(later) && whole->line + 1 < vec_last(&whole->outline->lines)->line))
		return outline_succession(whole->outline, from, line_in(body, whole, later));
	if (!is_entry(later))
		return earlier.copy->function == whole->function ? SUCCEEDS_BY_GAP : CANNOT_SUCCEED;
	/* A call is made by its own statement, whose start would lie between. */
	struct copy *caller = whole->parent->whole;
	const struct outline_line *call = line_in(body, caller, later);

	if (from || !call || !(from = line_in(body, caller, earlier)))
		return CANNOT_SUCCEED;
	return from == call ? SUCCEEDS
			    : MAX(SUCCEEDS_BY_GAP, outline_succession(caller->outline, from, call));
}

static bool is_same_position(struct statement one, struct statement other)
{
	return one.row && other.row && one.copy->whole == other.copy->whole &&
	       one.row->line == other.row->line && one.row->column == other.row->column;
}

static bool is_in_line(struct body *body, const struct history *history, struct statement statement)
{
	struct copy *whole = statement.copy->whole;

	for (size_t i = 0; i < history->count; i++) {
		if (line_in(body, whole, history->last[i]) == line_in(body, whole, statement))
			return true;
	}
	return false;
}

/* Whether control that falls in has begun a statement's line already. */
static bool continues_line(const struct reading *reading, size_t index)
{
	struct statement statement = reading->junction->statements[index];
	struct copy *whole = statement.copy->whole;

	return index ? line_in(reading->body, whole, reading->junction->statements[index - 1]) ==
			       line_in(reading->body, whole, statement)
		     : is_in_line(reading->body, &reading->of_fall, statement);
}

/* Whether the statements from a place on leave the body of another before any instruction. */
static bool is_left_at_once(const struct reading *reading, size_t place,
			    const struct outline_line *head)
{
	const struct junction *junction = reading->junction;
	struct copy *whole = junction->statements[place].copy->whole;

	for (size_t i = place + 1; i < junction->count; i++) {
		const struct outline_line *line =
			line_in(reading->body, whole, junction->statements[i]);

		if (!line || !outline_encloses(head, line))
			return true;
	}
	return false;
}

/* Returns whether the first can follow every jump. */
static bool weigh_first(struct reading *reading, size_t place)
{
	struct body *body = reading->body;
	struct statement first = reading->junction->statements[place];
	const struct outline_line *own = line_in(body, first.copy->whole, first);
	bool continues = continues_line(reading, place);
	enum succession worst = SUCCEEDS;
	enum succession best = CANNOT_SUCCEED;

	for (size_t i = 0; i < reading->of_jumps.count; i++) {
		struct statement last = reading->of_jumps.last[i];
		const struct outline_line *line = line_in(body, first.copy->whole, last);
		enum succession one = succession(body, last, first);
		bool is_body = line && outline_encloses(line, own);

		worst = MAX(worst, one);
		best = MIN(best, one);
		note(reading, place, SIGN_FIRST_REPEATED,
		     !continues && is_same_position(last, first));
		note(reading, place, SIGN_FIRST_CONTINUES,
		     continues && line != own && !(line && outline_encloses(own, line)));
		note(reading, place, SIGN_FIRST_IS_BODY, is_body);
		note(reading, place, SIGN_BODY_IS_EMPTY,
		     is_body && is_left_at_once(reading, place, line));
	}
	note(reading, place, SIGN_NEEDS_GOTO, worst == SUCCEEDS_BY_LABEL);
	note(reading, place, SIGN_NEEDS_GAP, worst == SUCCEEDS_BY_GAP);
	note(reading, place, SIGN_CANNOT_FOLLOW, worst == CANNOT_SUCCEED);
	note(reading, place, SIGN_NONE_CAN_FOLLOW, worst == CANNOT_SUCCEED && best == worst);
	return worst == SUCCEEDS;
}

static void weigh_step(struct reading *reading, size_t place)
{
	struct statement before = reading->junction->statements[place - 1];
	struct statement first = reading->junction->statements[place];
	const struct outline_line *line = line_in(reading->body, first.copy->whole, before);
	const struct outline_line *own = line_in(reading->body, first.copy->whole, first);

	note(reading, place, SIGN_ENTERS_CALL, !line);
	note(reading, place, SIGN_LEAVES_CALL, line && before.copy->whole != first.copy->whole);
	note(reading, place, SIGN_LEAVES_BLOCK, line && line->depth > own->depth);
	note(reading, place, SIGN_SPLITS_LINE, line == own);
}

static bool has_code_in(struct body *body, const struct flow_block *block,
			struct statement statement)
{
	const struct flow_graph *flow = body_flow(body);
	struct moment start = {flow_node(flow, block->first)->address, 0};
	uint64_t end = flow_node(flow, block->last)->address;

	for (size_t i = body_row_from(body, start);
	     i < body->rows.count && body->rows.items[i].at.address <= end; i++) {
		const struct row *row = &body->rows.items[i];
		/* An instruction without a position of its own repeats that of the row before. */
		bool is_repeat = i && row[-1].line == row->line && row[-1].column == row->column;

		if (row_has_instruction(body, row) && !row->is_statement && !is_repeat &&
		    line_within(statement.copy->whole, row_owner(body, row).copy, row) ==
			    statement.row->line)
			return true;
	}
	return false;
}

static void weigh_code(struct reading *reading, size_t index)
{
	struct statement statement = reading->junction->statements[index];

	if (statement.row->line == statement.copy->line || continues_line(reading, index))
		return;
	bool is_above = has_code_in(reading->body, flow_block_of(reading->flow, reading->node - 1),
				    statement);
	bool is_below =
		has_code_in(reading->body, flow_block_of(reading->flow, reading->node), statement);

	for (size_t place = 0; place <= reading->junction->count && is_above != is_below; place++)
		note(reading, place, is_above ? SIGN_CODE_ABOVE : SIGN_CODE_BELOW,
		     is_above == (place <= index));
}

/* The place that a change of location at a view lies in. */
static size_t place_of(const struct junction *junction, uint32_t view)
{
	return partition_point(junction->statements, junction->count, statement,
			       statement->row->at.view < view);
}

/* Behind a label, GCC gives only locations that hold for every way in. */
static void weigh_stay(struct reading *reading, struct itinerary *itinerary,
		       const struct stay *stay)
{
	const struct junction *junction = reading->junction;
	bool starts = stay->start.address == reading->address;
	bool is_old = !starts || !stay->start.view;
	bool is_unknown = false;
	bool is_shared = true;

	for (size_t i = 0; i < reading->jump_count; i++) {
		const struct stay *jumps = itinerary_find(
			reading->body, itinerary, (struct moment){reading->jumps[i], LAST_VIEW});

		is_unknown |= !jumps;
		is_shared &= jumps && stays_agree(jumps, stay);
	}
	if (starts)
		note(reading, place_of(junction, stay->start.view), SIGN_VARIABLE_AGREES,
		     is_shared);
	if (stay->end.address != reading->address)
		return;
	size_t end = place_of(junction, stay->end.view);

	note(reading, end, is_unknown ? SIGN_VARIABLE_LOST : SIGN_VARIABLE_LEFT, !is_shared);
	for (size_t place = 0; place <= junction->count && is_old; place++) {
		note(reading, place, SIGN_VARIABLE_DROPPED, is_shared && place > end);
		note(reading, place, is_unknown ? SIGN_VARIABLE_UNKNOWN : SIGN_VARIABLE_DIFFERS,
		     !is_shared && place < end);
	}
}

static void weigh_variables(struct reading *reading, struct copy *copy)
{
	change_vec changes =
		changes_between(reading->body, copy, reading->address, reading->address);

	vec_each(change, &changes) {
		if (change->stay->expression.size)
			weigh_stay(reading, change->itinerary, change->stay);
	}
}

static bool is_around_earlier(const struct junction *junction, size_t index,
			      const struct copy *copy)
{
	for (size_t i = 0; i < index; i++) {
		if (copy_is_inside(junction->statements[i].copy, copy))
			return true;
	}
	return false;
}

/* Whether a jump comes from a statement that is followed by lines without marks. */
static bool may_return_unmarked(const struct reading *reading)
{
	struct copy *routine = body_routine(reading->body);

	for (size_t i = 0; i < reading->of_jumps.count; i++) {
		const struct outline_line *line =
			line_in(reading->body, routine, reading->of_jumps.last[i]);

		if (line && line < vec_last(&routine->outline->lines) &&
		    line[1].line > line->line + 1 &&
		    (line->is_if || outline_encloses(line, line + 1)))
			return true;
	}
	return false;
}

static void weigh_position(struct reading *reading, size_t place)
{
	const struct junction *junction = reading->junction;
	const struct flow_node *before = flow_node(reading->flow, reading->node - 1);
	bool is_last = place == junction->count;
	bool is_epilogue = is_last && body_row_at(reading->body, reading->address)->column == 1;
	bool is_loop = false;

	for (size_t i = 0; i < reading->of_jumps.count; i++)
		is_loop |= reading->of_jumps.last[i].row == junction->statements[place - 1].row;
	note(reading, place, SIGN_NOT_AT_START, true);
	note(reading, place, SIGN_AT_END, is_last);
	note(reading, place, SIGN_NO_ROW_LEFT,
	     is_last && row_has_instruction(reading->body, junction->statements[place - 1].row));
	note(reading, place, SIGN_AT_EPILOGUE, is_epilogue);
	note(reading, place, SIGN_AT_SHARED_EPILOGUE, is_epilogue && may_return_unmarked(reading));
	note(reading, place, SIGN_EMPTY_BLOCK, flow_branches(before));
	note(reading, place, SIGN_AFTER_CALL, before->instruction.flow == FLOW_CALL);
	note(reading, place, SIGN_AFTER_BUG,
	     before->instruction.flow == FLOW_TRAP && continues_line(reading, place - 1) &&
		     (is_last || !continues_line(reading, place)));
	note(reading, place, SIGN_BEFORE_LOOP, is_loop);
}

void junction_read(struct junction *junction, const struct history_search *search, uint32_t node)
{
	const struct flow_graph *flow = body_flow(search->body);
	struct reading reading = {junction, search->body, flow, node,
				  .address = flow_node(flow, node)->address};
	bool follows = false;

	*junction = (struct junction){.count = 0};
	read_statements(&reading);
	if (!junction->count)
		return;
	read_ways(&reading, search);
	for (size_t place = 0; place <= junction->count; place++) {
		struct statement first = junction->statements[place];

		note(&reading, place, SIGN_SKIPS_SUCCESSOR, follows);
		note(&reading, place, SIGN_NO_FIRST, !first.row);
		follows = first.row && weigh_first(&reading, place);
		if (place)
			weigh_position(&reading, place);
		if (place && first.row)
			weigh_step(&reading, place);
	}
	for (size_t i = 0; i < junction->count; i++) {
		weigh_code(&reading, i);
		for (struct copy *copy = junction->statements[i].copy;
		     copy && !is_around_earlier(junction, i, copy); copy = copy->parent)
			weigh_variables(&reading, copy);
	}
}
