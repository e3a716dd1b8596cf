/* The index of ranges, against a look at each. */
#include "resolver/base/range_index.h"
#include "tests/unit/testing.h"

static void note(void *visited, const struct indexed_range *found)
{
	*(uint64_t *)visited += UINT64_C(1) << found->number;
}

static void each_range_that_touches_an_address_is_visited_once(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (uint32_t round = 0; round < 640; round++) {
		AUTO_ARENA struct arena arena = {0};
		uint64_t address = random_below(&seed, 120);
		range_index index = {0};
		uint64_t expected = 0;
		uint64_t visited = 0;

		for (uint32_t i = 0; i < round % 64; i++) {
			struct range range = {.start = random_below(&seed, 100)};

			range.end = range.start + random_below(&seed, i % 8 ? 5 : 100);
			vec_push(&arena, &index, {range, .number = i});
			expected |= (uint64_t)(range.start <= address && address <= range.end) << i;
		}
		range_index_seal(&index);
		range_index_visit(&index, address, note, &visited);
		assert_int_equal(visited, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_range_that_touches_an_address_is_visited_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
