/* What is remembered of x86's instructions, against what Zydis says of each anew. */
#include "arch/x86.h"
#include "arch/x86_zydis.h"
#include "tests/unit/testing.h"

enum {
	ROUNDS = 60000,
	LONGEST_INSTRUCTION = 15
};

static void compare(const struct code *code)
{
	struct instruction remembered;
	struct instruction fresh;
	struct decoded decoded;
	bool is_valid = x86_decode_anew(code, 0, &decoded, &fresh);

	assert_int_equal(x86_decode(code, 0, &remembered), is_valid);
	struct store store = x86_store(code, 0);
	struct store fresh_store = x86_store_anew(code, 0);

	assert_int_equal(store.kind, fresh_store.kind);
	if (store.kind == STORE_AT_OFFSET) {
		assert_int_equal(store.base, fresh_store.base);
		assert_int_equal(store.size, fresh_store.size);
		assert_int_equal(store.offset, fresh_store.offset);
	}
	if (!is_valid)
		return;
	assert_int_equal(remembered.length, fresh.length);
	assert_int_equal(remembered.flow, fresh.flow);
	assert_int_equal(remembered.is_conditional, fresh.is_conditional);
	assert_int_equal(remembered.is_select, fresh.is_select);
	assert_int_equal(remembered.has_target, fresh.has_target);
	assert_int_equal(remembered.target, fresh.target);
	assert_int_equal(remembered.writes, fresh.writes);
}

/* Each instruction is followed by others that begin as it does, and one that is cut short. */
static void a_remembered_form_holds_whatever_follows_it(void **state)
{
	static const uint8_t beginnings[] = {0x0f, 0x48, 0x66, 0x89, 0xc7, 0xe8, 0xff};
	uint8_t bytes[LONGEST_INSTRUCTION];
	uint64_t seed = 1;

	(void)state;
	for (size_t round = 0; round < ROUNDS; round++) {
		struct code code = {bytes, sizeof(bytes), .word_size = round % 2 ? 8 : 4};

		for (size_t kept = 0; kept <= 5; kept = kept ? kept + 1 : 2) {
			for (size_t i = kept; i < sizeof(bytes); i++)
				bytes[i] = (uint8_t)random_below(&seed, 256);
			if (!kept && round % 3)
				bytes[0] = random_of(&seed, beginnings);
			code.address = random_below(&seed, UINT32_MAX);
			compare(&code);
		}
		code.size = 1 + random_below(&seed, 6);
		compare(&code);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_remembered_form_holds_whatever_follows_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
