/*
 * solve IMAGE: runs the functions of fixtures/puzzles.c by their instructions' deeds. It prints
 * each result that comes out wrong, and fails then. Its last line is the percentage that came out
 * at all.
 */
#include "resolver/path/processor.h"
#include "resolver/point/find_path.h"
#include "tests/tools/tool.h"

#pragma GCC diagnostic ignored "-Wtype-limits"
#include "tests/fixtures/puzzles.c" /* NOLINT(bugprone-suspicious-include) */

enum {
	STACK = 0x70000000,
	MOST_STEPS = 1000,
};

#define ROW(name, ...) {#name, name},

static const struct puzzle {
	const char *name;
	int (*truth)(int, int);
} puzzles[] = {PUZZLES(ROW)};

static const int numbers[] = {0,    1,	 2,	 4,	  6,	   -1,	      -100,
			      -101, 200, 0x8000, 0x20000, 0x30006, INT32_MAX, INT32_MIN};

/* The node after a jump, or its delay slot; NO_INDEX if there is no telling. */
static uint32_t next_node(const struct chart *chart, uint32_t index, enum answer_kind moves)
{
	const struct flow_node *node = flow_node(chart->flow, index);
	const struct instruction *mover =
		&flow_node(chart->flow, chart_mover(chart, index))->instruction;

	if (mover->flow == FLOW_NEXT || node->instruction.has_delay_slot || moves == ANSWER_NO)
		return index + 1;
	return moves && mover->flow == FLOW_JUMP && mover->has_target
		       ? flow_find(chart->flow, mover->target)
		       : NO_INDEX;
}

/* NULL if the way or the result is not known. */
static const struct term *solve(struct chart *chart, struct terms *terms, int a, int b)
{
	const struct arch *arch = chart_arch(chart);
	enum answer_kind moves = ANSWER_UNKNOWN;
	struct processor processor;
	uint32_t index = chart->flow->entry;

	processor_start(&processor, chart, terms);
	processor.stack_at_entry = STACK;
	processor_learn(&processor, (struct gauge){.cell = (uint8_t)arch->stack_pointer}, STACK);
	processor_learn(&processor, (struct gauge){.cell = (uint8_t)arch->argument_registers[0]},
			(uint64_t)a);
	processor_learn(&processor, (struct gauge){.cell = (uint8_t)arch->argument_registers[1]},
			(uint64_t)b);
	for (int step = 0; step < MOST_STEPS && index < chart->flow->nodes.count; step++) {
		const struct chart_node *node = &chart->nodes[index];

		processor_run(&processor, node);
		if (!flow_node(chart->flow, index)->is_delay_slot)
			moves = processor_judge(&processor, node->moves_if);
		if (node->transfer == TRANSFER_RETURN && moves == ANSWER_YES) {
			uint32_t result = processor_read(&processor, arch->result_registers[0]);

			return term_is_known(term_at(terms, result), 32) ? term_at(terms, result)
									 : NULL;
		}
		index = next_node(chart, index, moves);
	}
	return NULL;
}

int main(int count, char **arguments)
{
	struct resolver *resolver = open_or_exit(count == 2, arguments, "solve IMAGE");
	const size_t pairs = COUNT_OF(numbers) * COUNT_OF(numbers);
	struct terms terms = {0};
	size_t known = 0;
	size_t wrong = 0;

	for (const struct puzzle *puzzle = puzzles; puzzle < puzzles + COUNT_OF(puzzles);
	     puzzle++) {
		const struct symbol *symbol = symbol_named(&resolver->image->symbols, puzzle->name);
		struct chart *chart =
			symbol ? resolver_chart(resolver, routine_at(&resolver->debug->functions,
								     symbol->address))
			       : NULL;

		for (size_t i = 0; chart && i < pairs; i++) {
			int a = numbers[i / COUNT_OF(numbers)];
			int b = numbers[i % COUNT_OF(numbers)];
			const struct term *result = solve(chart, &terms, a, b);

			known += result != NULL;
			if (result && (int)result->bits != puzzle->truth(a, b)) {
				printf("%s(%d, %d) is %d, not %d\n", puzzle->name, a, b,
				       puzzle->truth(a, b), (int)result->bits);
				wrong++;
				break;
			}
		}
		if (chart)
			chart_destroy(chart);
	}
	printf("%zu\n", 100 * known / (pairs * COUNT_OF(puzzles)));
	free(terms.all.items);
	resolver_destroy(resolver);
	return wrong != 0;
}
