/* What the rules say of an address, and how they name it. */
#include <inttypes.h>

#include "tests/unit/mock_kernel.h"

static void assert_verdict(uint64_t address, enum probe_kind probe, enum verdict_kind kind,
			   const char *rule)
{
	struct verdict verdict = rules_verdict(mock.rules, address, probe, 0, &mock.arena);

	assert_string_equal(verdict.rule ?: "", rule);
	assert_int_equal(verdict.kind, kind);
	assert_int_equal(!verdict.reason, kind == VERDICT_ACCEPTED);
}

static const char *place_of(uint64_t address)
{
	struct place place;
	struct error error;

	assert_true(rules_place(mock.rules, address, &place, &mock.arena, &error));
	return arena_printf(&mock.arena, "%s+%" PRIu64, place.base, place.offset);
}

static void the_section_decides_first(void **state)
{
	struct range lasting = CODE("lasting", NOP, RET);
	struct range setup = mock_code(IN_INIT_TEXT, "setup", ARRAY_OF(uint32_t, NOP, RET));

	(void)state;
	mock_open();
	assert_verdict(lasting.start, PROBE_INSTRUCTION, VERDICT_ACCEPTED, "");
	assert_verdict(setup.start, PROBE_INSTRUCTION, VERDICT_BOOT_ONLY, "init");
	assert_verdict(mock.sections[IN_DATA].address, PROBE_INSTRUCTION, VERDICT_REFUSED,
		       "not-text");
}

static void a_kernel_without_kprobe_events_takes_nothing(void **state)
{
	struct range code = CODE("lasting", NOP, RET);

	(void)state;
	mock_symbol("init_task", IN_DATA, STT_OBJECT, mock_end_of(IN_DATA), 0);
	mock_open();
	assert_verdict(code.start, PROBE_INSTRUCTION, VERDICT_REFUSED, "no-kprobe-events");
}

static void the_blacklist_covers_whole_functions_and_their_parts(void **state)
{
	struct range listed = CODE("listed", NOP, RET);
	struct range neighbour = CODE("neighbour", NOP, RET);
	struct range part = CODE("listed.part.0", NOP, RET);
	struct range quiet = CODE("quiet", NOP, RET);

	(void)state;
	TABLE("kprobe_blacklist", (uint32_t)listed.start, listed.start >> 32);
	mock_symbol("__noinstr_text_start", IN_TEXT, STT_NOTYPE, quiet.start, 0);
	mock_symbol("__noinstr_text_end", IN_TEXT, STT_NOTYPE, quiet.end, 0);
	mock_open();
	assert_verdict(nth(listed, 1), PROBE_INSTRUCTION, VERDICT_REFUSED, "blacklist");
	assert_verdict(neighbour.start, PROBE_INSTRUCTION, VERDICT_ACCEPTED, "");
	assert_verdict(part.start, PROBE_INSTRUCTION, VERDICT_REFUSED, "blacklist");
	assert_verdict(quiet.start, PROBE_RETURN, VERDICT_REFUSED, "blacklist");
}

static void a_bad_instruction_spoils_only_itself(void **state)
{
	struct range code = CODE("mixed", NOP, BRK, LDR(0, 1, 0), MOV(0, 0), LDXR(0, 1), RET);

	(void)state;
	TABLE("__jump_table", nth(code, 0), nth(code, 3), 0, 0);
	TABLE("__bug_table", nth(code, 1), 0, 1 << 16);
	TABLE("__ex_table", nth(code, 2), nth(code, 3));
	mock_open();
	assert_verdict(nth(code, 0), PROBE_INSTRUCTION, VERDICT_BAD_INSTRUCTION, "jump-label");
	assert_verdict(nth(code, 1), PROBE_INSTRUCTION, VERDICT_BAD_INSTRUCTION, "bug");
	assert_verdict(nth(code, 2), PROBE_INSTRUCTION, VERDICT_BAD_INSTRUCTION, "exception-table");
	assert_verdict(nth(code, 3), PROBE_INSTRUCTION, VERDICT_ACCEPTED, "");
	assert_verdict(nth(code, 4), PROBE_INSTRUCTION, VERDICT_BAD_INSTRUCTION, "instruction");
	/* A return probe has no neighbour to go to. */
	assert_verdict(nth(code, 0), PROBE_RETURN, VERDICT_REFUSED, "jump-label");
}

static void a_return_probe_needs_a_functions_entry(void **state)
{
	struct range code = CODE("whole", NOP, RET);
	struct range cold = CODE("whole.cold", NOP, RET);

	(void)state;
	mock_open();
	assert_verdict(code.start, PROBE_RETURN, VERDICT_ACCEPTED, "");
	assert_verdict(nth(code, 1), PROBE_RETURN, VERDICT_REFUSED, "not-entry");
	assert_verdict(cold.start, PROBE_RETURN, VERDICT_REFUSED, "not-entry");
}

static void assert_notrace_verdict(const char *release, enum verdict_kind kind, const char *rule)
{
	struct range traced = CODE("traced", NOP, NOP, MOV(0, 0), RET);
	struct range untraced = CODE("untraced", MOV(0, 0), RET);

	TABLE("mcount_loc", (uint32_t)traced.start, traced.start >> 32);
	mock_open_as(release);
	assert_verdict(nth(traced, 2), PROBE_INSTRUCTION, VERDICT_ACCEPTED, "");
	assert_verdict(untraced.start, PROBE_INSTRUCTION, kind, rule);
}

static void a_notrace_function_is_refused(void **state)
{
	(void)state;
	assert_notrace_verdict("4.19.0", VERDICT_REFUSED, "notrace");
}

static void an_old_kernel_takes_a_notrace_function(void **state)
{
	(void)state;
	assert_notrace_verdict("4.18.0", VERDICT_ACCEPTED, "");
}

static void namesakes_are_placed_from_the_start_of_text(void **state)
{
	struct range unique = CODE("unique", NOP, RET);

	(void)state;
	CODE("show", NOP, RET);
	struct range second = CODE("show", NOP, RET);

	mock_open();
	assert_string_equal(place_of(nth(unique, 1)), "unique+4");
	assert_string_equal(place_of(second.start), "_stext+20");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mock_test(the_section_decides_first),
		mock_test(a_kernel_without_kprobe_events_takes_nothing),
		mock_test(the_blacklist_covers_whole_functions_and_their_parts),
		mock_test(a_bad_instruction_spoils_only_itself),
		mock_test(a_return_probe_needs_a_functions_entry),
		mock_test(a_notrace_function_is_refused),
		mock_test(an_old_kernel_takes_a_notrace_function),
		mock_test(namesakes_are_placed_from_the_start_of_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
