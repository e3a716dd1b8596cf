/* Flow graphs, of a few instructions each. */
#include "resolver/flow/effects.h"
#include "resolver/flow/loops.h"
#include "resolver/flow/stack_slots.h"
#include "resolver/flow/walk.h"
#include "tests/unit/mock_kernel.h"

static uint64_t panic_address;

static bool is_panic(void *context, uint64_t callee)
{
	(void)context;
	return callee == panic_address;
}

static const struct flow_graph *graph_with_starts(struct range code, u64_vec starts)
{
	struct flow_source source = {
		.image = &mock.image,
		.rules = mock.rules,
		.symbol = symbol_at(&mock.image.symbols, code.start),
		.ranges = {&code, 1, 1},
		.starts = starts,
		.entry = code.start,
		.never_returns = is_panic,
	};

	return flow_build(&source, &mock.arena);
}

static const struct flow_graph *graph_of(struct range code)
{
	return graph_with_starts(code, (u64_vec){0});
}

/* Each block as FIRST-LAST, with '>' and the nodes that it leads to; '?' if it is not reached. */
static const char *sketch(const struct flow_graph *flow)
{
	AUTO_TEXT struct text text = {0};

	vec_each(block, &flow->blocks) {
		const struct flow_node *last = flow_node(flow, block->last);

		text_printf(&text, "%s%s%u-%u", text.length ? " " : "", last->is_reached ? "" : "?",
			    block->first, block->last);
		vec_each(next, &last->successors)
			text_printf(&text, ">%u", *next);
	}
	return arena_strdup(&mock.arena, text_string(&text));
}

static void an_if_and_a_loop_make_blocks(void **state)
{
	struct range choice = CODE("choice", CBZ(0, 3), MOV(1, 1), B(2), MOV(1, 2), NOP, RET);
	struct range loop = CODE("loop", MOV(1, 0), ADD(1, 1, 1), CBZ(0, -1), RET);

	(void)state;
	mock_open();
	assert_string_equal(sketch(graph_of(choice)), "0-0>1>3 1-2>4 3-3>4 4-5");
	assert_string_equal(sketch(graph_of(loop)), "0-0>1 1-2>3>1 3-3");
	assert_false(flow_reaches(graph_of(choice), 1, 3));
	assert_true(flow_reaches(graph_of(loop), 1, 1));
	assert_false(flow_reaches(graph_of(loop), 0, 0));
}

static void only_a_call_that_returns_goes_on(void **state)
{
	struct range helper = CODE("helper", RET);
	struct range panic = CODE("panic", B(0));
	struct range caller = CODE("caller", BL(-2), CBZ(0, 2), BL(-3), B(-5));

	(void)state;
	panic_address = panic.start;
	mock_open();
	assert_int_equal(flow_node(graph_of(caller), 0)->instruction.target, helper.start);
	assert_string_equal(sketch(graph_of(caller)), "0-1>2>3 2-2 3-3");
}

static void a_warn_goes_on_and_a_bug_does_not(void **state)
{
	struct range code = CODE("check", BRK, NOP, BRK, RET);

	(void)state;
	/* Each entry ends with a line and the flags. */
	TABLE("__bug_table", nth(code, 0), 0, 1 << 16 | 77, nth(code, 2), 0, 78);
	mock_open();
	assert_string_equal(sketch(graph_of(code)), "0-2 ?3-3");
}

static void the_kernels_tables_add_edges(void **state)
{
	struct range keyed = CODE("keyed", NOP, RET, MOV(0, 1), RET);
	struct range copier = CODE("copier", LDR(0, 1, 0), RET, MOV(0, 14), RET);

	(void)state;
	TABLE("__jump_table", nth(keyed, 0), nth(keyed, 2), 0, 0);
	TABLE("__ex_table", nth(copier, 0), nth(copier, 2));
	mock_open();
	assert_string_equal(sketch(graph_of(keyed)), "0-0>1>2 1-1 2-3");
	assert_true(flow_node(graph_of(keyed), 0)->is_jump_label);
	assert_string_equal(sketch(graph_of(copier)), "0-0>1>2 1-1 2-3");
	assert_int_equal(flow_node(graph_of(copier), 0)->instruction.writes, ALL_REGISTERS);
}

static void a_computed_jump_may_lead_to_any_known_start(void **state)
{
	struct range code = CODE("dispatch", BR(0), MOV(0, 1), RET);
	uint64_t start = nth(code, 1);

	(void)state;
	mock_open();
	const struct flow_graph *flow = graph_with_starts(code, (u64_vec){&start, 1, 1});

	assert_true(flow->has_computed_jump);
	assert_string_equal(sketch(flow), "0-0 1-2");
	assert_true(flow_node(flow, 1)->starts_unseen);
	assert_int_equal(flow_changed_registers(flow, (struct range){0}, &mock.arena)[1],
			 ALL_REGISTERS);
}

static void a_write_counts_on_every_path_and_around_a_loop(void **state)
{
	struct range code = CODE("loop", MOV(9, 0), CBZ(0, 3), MOV(2, 1), B(-2), RET);

	(void)state;
	mock_open();
	const struct flow_graph *flow = graph_of(code);
	const uint64_t *changed = flow_changed_registers(flow, (struct range){0}, &mock.arena);
	struct range padding = {nth(code, 0), nth(code, 1)};

	assert_int_equal(changed[0], 0);
	assert_int_equal(changed[1], 1 << 9 | 1 << 2);
	assert_int_equal(changed[2], 1 << 9 | 1 << 2);
	assert_int_equal(flow_changed_registers(flow, padding, &mock.arena)[4], 1 << 2);
}

static void a_slot_holds_leftovers_until_it_is_stored_to(void **state)
{
	struct range code =
		CODE("spill", ADD(SP, SP, 0), NOP, STR(0, SP, 8), NOP, STR(1, SP, 8), RET);

	(void)state;
	mock_open();
	assert_true(flow_fills_slot_later(graph_of(code), 1, SP, 8));
	assert_false(flow_fills_slot_later(graph_of(code), 1, SP, 16));
	assert_false(flow_fills_slot_later(graph_of(code), 3, SP, 8));
}

/* Without any shortcut. */
static bool leads_to(const struct flow_graph *flow, uint32_t from, uint32_t to)
{
	AUTO_WALK struct walk walk = walk_start(flow);

	for (walk_add_successors(&walk, from); walk_next(&walk, &from);)
		walk_add_successors(&walk, from);
	return walk_has_met(&walk, to);
}

static struct range add_tangle(uint64_t *seed)
{
	uint32_t code[16];

	for (uint32_t i = 0; i < COUNT_OF(code); i++) {
		uint32_t distance = (uint32_t)random_below(seed, COUNT_OF(code)) - i;
		const uint32_t choices[] = {MOV(1, 0), NOP, NOP, CBZ(0, distance), B(distance)};

		code[i] = random_of(seed, choices);
	}
	return mock_code(IN_TEXT, "tangle", code, COUNT_OF(code));
}

static void shortcuts_agree_with_a_plain_search(void **state)
{
	struct range tangles[40];
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(tangles); i++)
		tangles[i] = add_tangle(&seed);
	mock_open();
	for (size_t i = 0; i < COUNT_OF(tangles); i++) {
		const struct flow_graph *flow = graph_of(tangles[i]);

		for (uint32_t to = 0; to < flow->nodes.count; to++) {
			size_t writers = 0;

			for (uint32_t from = 0; from < flow->nodes.count; from++) {
				assert_int_equal(flow_reaches(flow, from, to),
						 leads_to(flow, from, to));
				writers +=
					flow_writes(flow, from, 1 << 1) && leads_to(flow, from, to);
			}
			assert_int_equal(flow_has_sole_writer(flow, to, 1 << 1), writers == 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mock_test(an_if_and_a_loop_make_blocks),
		mock_test(only_a_call_that_returns_goes_on),
		mock_test(a_warn_goes_on_and_a_bug_does_not),
		mock_test(the_kernels_tables_add_edges),
		mock_test(a_computed_jump_may_lead_to_any_known_start),
		mock_test(a_write_counts_on_every_path_and_around_a_loop),
		mock_test(a_slot_holds_leftovers_until_it_is_stored_to),
		mock_test(shortcuts_agree_with_a_plain_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
