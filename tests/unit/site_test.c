/* From rows to spots, and from a spot to the instruction that is probed. */
#include <inttypes.h>

#include "resolver/site/marks.h"
#include "resolver/site/placing.h"
#include "resolver/site/scope.h"
#include "tests/unit/mock_kernel.h"

/* Columns, as a tab counts for one. */
enum {
	TOP = 2,
	NESTED = 3
};

static struct debug_ref add_function(const char *name, struct range code, uint32_t line)
{
	mock_row(code.start, line, 5, true);
	return RECORD(.name = name, .code = code, .line = line);
}

static spot_vec spots_of(struct copy *copy, uint32_t line)
{
	spot_vec spots = {0};

	line_spots(&mock.body, copy_locate(&mock.body, copy), line, &spots);
	return spots;
}

/* Each spot as INSTRUCTION.VIEW, then '@' and its stand-in, and '!' if it has a flaw. */
static const char *sketch(uint32_t line)
{
	spot_vec spots = spots_of(body_routine(&mock.body), line);
	uint64_t start = mock.body.symbol->address;
	AUTO_TEXT struct text text = {0};

	vec_each(spot, &spots) {
		text_printf(&text, "%s%" PRIu64 ".%u", text.length ? " " : "",
			    (spot->at.address - start) / 4, spot->at.view);
		if (spot->stand_in)
			text_printf(&text, "@%" PRIu64, (spot->stand_in - start) / 4);
		text_add(&text, spot->flaw ? "!" : "");
	}
	return arena_strdup(&mock.arena, text_string(&text));
}

static void lines_at_one_address_differ_in_their_view(void **state)
{
	struct range code = CODE("f", MOV(1, 0), MOV(0, 1), RET);

	(void)state;
	add_function("f", code, 10);
	mock_statement(nth(code, 0), 12, TOP);
	mock_row(nth(code, 1), 13, TOP, true);
	mock_statement(nth(code, 1), 15, TOP);
	mock_open();
	struct body *body = mock_body(code);
	u32_vec lines = lines_with_spots(body, copy_locate(body, body_routine(body)));

	assert_string_equal(sketch(10), "0.0");
	assert_string_equal(sketch(12), "0.1");
	assert_string_equal(sketch(13), "1.0");
	assert_string_equal(sketch(14), "");
	assert_string_equal(sketch(15), "1.1");
	assert_int_equal(lines.count, 4);
	assert_memory_equal(lines.items, ((uint32_t[]){10, 12, 13, 15}), 4 * sizeof(uint32_t));
}

static void one_pass_over_a_line_has_one_spot(void **state)
{
	struct range code = CODE("f", NOP, MOV(1, 0), MOV(2, 0), MOV(3, 0), RET);

	(void)state;
	add_function("f", code, 10);
	mock_statement(nth(code, 1), 12, TOP);
	mock_statement(nth(code, 2), 12, 20);
	mock_statement(nth(code, 3), 13, TOP);
	mock_open();
	mock_body(code);
	assert_string_equal(sketch(12), "1.0");
}

/* 12 if (a)   13 b = 1;   15 else b = 2;   16 return 0; of which each branch has its own copy. */
static void a_duplicated_line_has_a_spot_in_each_branch(void **state)
{
	struct range code =
		CODE("f", CBZ(0, 4), STR(1, 2, 0), MOV(0, 0), RET, STR(3, 2, 0), MOV(0, 0), RET);

	(void)state;
	add_function("f", code, 10);
	mock_statement(nth(code, 0), 12, TOP);
	mock_statement(nth(code, 1), 13, NESTED);
	mock_statement(nth(code, 2), 16, TOP);
	mock_statement(nth(code, 4), 15, NESTED);
	mock_statement(nth(code, 5), 16, TOP);
	mock_open();
	mock_body(code);
	assert_string_equal(sketch(13), "1.0");
	assert_string_equal(sketch(16), "2.0 5.0");
}

/* 12 if (a)   13 return -1;   14 if (b)   15 return -1;   16 return 0; */
static void merged_tails_never_pass_for_one_line(void **state)
{
	struct range code = CODE("f", CBZ(0, 4), CBZ(1, 3), MOV(0, 0), RET, MOV(0, 1), RET);

	(void)state;
	add_function("f", code, 10);
	mock_statement(nth(code, 0), 12, TOP);
	mock_statement(nth(code, 1), 14, TOP);
	mock_statement(nth(code, 2), 16, TOP);
	mock_statement(nth(code, 4), 13, NESTED);
	mock_open();
	struct body *body = mock_body(code);

	assert_string_equal(sketch(16), "2.0");
	assert_string_equal(sketch(13), "4.0!");
	assert_int_equal(spots_of(body_routine(body), 13).items->flaw, FLAW_MERGED);
}

static void an_inlined_row_counts_for_the_line_of_its_call(void **state)
{
	struct range code = CODE("f", NOP, LDR(1, 0, 0), STR(1, 2, 0), MOV(0, 0), RET);
	struct debug_ref outer = add_function("f", code, 10);
	spot_vec entries = {0};

	(void)state;
	RECORD(.name = "helper", .parent = outer, .code = {nth(code, 1), nth(code, 3)}, .line = 3,
	       .call_line = 12, .entry_view = 1);
	mock_row(nth(code, 1), 12, TOP, true);
	mock_row(nth(code, 1), 3, 5, true);
	mock_statement(nth(code, 1), 5, TOP);
	mock_statement(nth(code, 3), 13, TOP);
	mock_open();
	struct body *body = mock_body(code);
	struct copy *helper = body_located_copy(body, 1);

	assert_ptr_equal(body_copy_at(body, nth(code, 2)), helper);
	assert_ptr_equal(body_copy_at(body, nth(code, 3)), body_routine(body));
	assert_int_equal(instruction_line(body, helper, nth(code, 2)), 5);
	assert_int_equal(instruction_line(body, body_routine(body), nth(code, 2)), 12);
	assert_int_equal(spots_of(helper, 5).items->at.view, 2);
	entry_spots(body, helper, &entries);
	assert_int_equal(entries.count, 1);
	assert_int_equal(moment_compare(entries.items->at, (struct moment){nth(code, 1), 1}), 0);
}

static void a_variable_is_in_scope_from_its_line(void **state)
{
	struct range code = CODE("f", NOP, MOV(1, 0), MOV(2, 0), RET);
	struct debug_ref function = add_function("f", code, 10);

	(void)state;
	RECORD(.name = "given", .parent = function, .is_parameter = true);
	RECORD(.name = "early", .parent = function, .line = 12);
	RECORD(.name = "late", .parent = function, .line = 13);
	mock_statement(nth(code, 1), 12, TOP);
	mock_statement(nth(code, 2), 13, TOP);
	mock_open();
	struct body *body = mock_body(code);
	variable_vec at_entry =
		spot_variables(body, spots_of(body_routine(body), 10).items, &body->arena);
	variable_vec at_12 =
		spot_variables(body, spots_of(body_routine(body), 12).items, &body->arena);
	variable_vec at_13 =
		spot_variables(body, spots_of(body_routine(body), 13).items, &body->arena);

	assert_int_equal(at_entry.count, 1);
	assert_null(variable_named(&at_12, "late"));
	assert_true(variable_named(&at_12, "early")->is_new);
	assert_false(variable_named(&at_13, "early")->is_new);
}

static void a_probe_moves_off_a_refused_instruction_within_its_statement(void **state)
{
	struct range code =
		CODE("f", MOV(9, 0), MRS_DAIF(3), MOV(2, 0), MRS_DAIF(4), MOV(0, 0), RET);
	struct site moved = {0};
	struct site stuck = {0};

	(void)state;
	add_function("f", code, 10);
	mock_statement(nth(code, 1), 12, TOP);
	mock_statement(nth(code, 3), 13, TOP);
	mock_statement(nth(code, 4), 14, TOP);
	mock_open();
	struct body *body = mock_body(code);
	struct move move =
		spot_place(body, spots_of(body_routine(body), 12).items, &moved, &mock.arena);

	assert_int_equal(moved.verdict.kind, VERDICT_ACCEPTED);
	assert_int_equal(moved.moved_from.offset, 4);
	assert_int_equal(moved.place.offset, 8);
	assert_true(move.is_ahead);
	assert_int_equal(move.effects.registers, 1 << 3);

	move = spot_place(body, spots_of(body_routine(body), 13).items, &stuck, &mock.arena);
	assert_int_equal(stuck.verdict.kind, VERDICT_BAD_INSTRUCTION);
	assert_int_equal(stuck.address, nth(code, 3));
	assert_false(move.is_moved);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mock_test(lines_at_one_address_differ_in_their_view),
		mock_test(one_pass_over_a_line_has_one_spot),
		mock_test(a_duplicated_line_has_a_spot_in_each_branch),
		mock_test(merged_tails_never_pass_for_one_line),
		mock_test(an_inlined_row_counts_for_the_line_of_its_call),
		mock_test(a_variable_is_in_scope_from_its_line),
		mock_test(a_probe_moves_off_a_refused_instruction_within_its_statement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
