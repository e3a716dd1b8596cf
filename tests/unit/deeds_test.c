/*
 * Each port says twice which registers an instruction writes: in its decoder, which is held against
 * disassemblers, and in its deeds. tests/tools/solve checks the values that they get.
 */
#include "resolver/base/vec.h"
#include "tests/unit/deeds_rules.h"
#include "tests/unit/testing.h"

enum {
	TRIES = 100000
};

static uint32_t registers_written(const struct deeds *deeds, enum deed_kind last_kind)
{
	uint32_t written = 0;

	for (size_t i = 0; i < deeds->count; i++) {
		if (deeds->items[i].result < GENERAL_CELLS && deeds->items[i].kind <= last_kind)
			written |= UINT32_C(1) << deeds->items[i].result;
	}
	return written;
}

static const char *disagreement(const struct arch *arch, const struct instruction *instruction,
				const struct deeds *deeds)
{
	const struct register_name *counter =
		arch->kernel.program_counter
			? arch_register_named(arch, arch->kernel.program_counter)
			: NULL;
	uint32_t followed = counter && counter->dwarf < GENERAL_CELLS
				    ? ~(UINT32_C(1) << counter->dwarf)
				    : UINT32_MAX;
	uint32_t described = registers_written(deeds, DEED_OTHER) & followed;
	uint32_t decoded = (uint32_t)instruction->writes & followed;

	if (instruction->flow != FLOW_NEXT || instruction->writes == ALL_REGISTERS)
		return NULL;
	/* To forget too much does no harm. */
	if (registers_written(deeds, DEED_LOAD) & followed & ~decoded)
		return "writes a register that the decoder does not name";
	return deeds->is_whole && decoded & ~described ? "leaves out a register" : NULL;
}

static void try_random_bytes(const struct arch *arch, bool is_compact)
{
	uint64_t seed = 1;
	size_t whole = 0;

	for (size_t i = 0; i < TRIES; i++) {
		uint8_t bytes[8];
		struct code code = {bytes, sizeof(bytes), .word_size = arch->word_size,
				    .is_compact = is_compact};
		struct instruction instruction;
		struct deeds deeds;

		for (size_t at = 0; at < sizeof(bytes); at++)
			bytes[at] = (uint8_t)random_below(&seed, 256);
		if (!arch->decode(&code, 0, &instruction))
			continue;
		const char *fault = deeds_fault(arch, &code, 0, &deeds)
					    ?: disagreement(arch, &instruction, &deeds);

		whole += deeds.is_whole;
		if (fault)
			print_error("on %s, %02x %02x %02x %02x %02x %02x %s\n", arch->name,
				    bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5],
				    fault);
		assert_null(fault);
	}
	assert_true(whole > TRIES / 10);
}

static void deeds_write_what_the_decoder_says(void **state)
{
	const struct arch *arch;

	(void)state;
	for (size_t i = 0; (arch = arch_at(i)); i++) {
		if (arch->replay.describe)
			try_random_bytes(arch, false);
		if (arch->replay.describe && arch->has_mode_bit)
			try_random_bytes(arch, true);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(deeds_write_what_the_decoder_says)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
