/* The lines of traces and backtraces, in each layout that is printed. */
#include "fs/explain/frame_line.h"
#include "fs/explain/trace_line.h"
#include "resolver/base/text.h"
#include "tests/unit/testing.h"

#define CONTEXT "             cat-212     [001] d..1.    12.345678: "
#define EVENT "rd: (vfs_read+0x4c/0x1a0) count=7"

static struct trace_line line;
static const struct trace_event *const event = &line.event;

static void every_layout_gives_its_context(void **state)
{
	static const struct {
		const char *before, *task;
		int32_t pid, cpu;
		uint64_t nanoseconds;
	} cases[] = {
		{CONTEXT, "cat", 212, 1, 12345678000},
		{"  cat-212     [001]     12.345678: ", "cat", 212, 1, 12345678000},
		{"cat-212 (    200) [001] .N... 12.345678: ", "cat", 212, 1, 12345678000},
		{"<idle>-0 (-------) [011] dNh2. 0.000000001: ", "<idle>", 0, 11, 1},
		{"   cat-212   [001] .....        4711: ", "cat", 212, 1, 0},
		{"     cat-212      12d..1. 1500us+: ", "cat", 212, 12, 1500000},
		{"[   16.8]      cat-212       0..... 15us : ", "cat", 212, 0, 15000},
		{"   cat 212 3 0 00000000 0000000a [00f5c79e] 1.5ms (+0.015ms): ", "cat", 212, 3,
		 1500000},
		{"inst:     kworker/u2:1-9 [000] 1.5:   ", "kworker/u2:1", 9, 0, 1500000000},
		{"     a b-1 [2]-c-7       [001] ..... 1.0: ", "a b-1 [2]-c", 7, 1, 1000000000},
		{"  x-1 [000] 1: y-7       [001] ..... 1.0: ", "x-1 [000] 1: y", 7, 1, 1000000000},
		{"Dec 26 08:51:56 board kernel: cat-2 [001] 1.0: ", "cat", 2, 1, 1000000000},
		{"2026-12-26T08:51:56+01:00 cat-2 [001] 1.0: ", "cat", 2, 1, 1000000000},
		{"<4>[    2.500000][  T212] ", "", 212, -1, 2500000000},
		{"[Sat Dec 26 08:51:56 2026] ", "", -1, -1, 0},
		{"4,512,9876543,-;", "", -1, -1, 0},
		{"", "", -1, -1, 0},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = xprintf("%s" EVENT, cases[i].before);

		assert_int_equal(trace_line_parse(text, &line), LINE_EVENT);
		assert_string_equal(event->task, cases[i].task);
		assert_int_equal(event->pid, cases[i].pid);
		assert_int_equal(event->cpu, cases[i].cpu);
		assert_int_equal(event->nanoseconds, cases[i].nanoseconds);
		assert_int_equal(event->has_time, cases[i].nanoseconds != 0);
		assert_string_equal(event->name, "rd");
		assert_int_equal(event->at.offset, 0x4c);
		assert_string_equal(event->fields[0].text, "7");
	}
}

static void addresses_are_symbols_or_numbers(void **state)
{
	(void)state;
	trace_line_parse(CONTEXT "e: (f.isra.0+0x8/0x20 [loop] <ffffffffc0001008>)", &line);
	assert_string_equal(event->at.symbol, "f.isra.0");
	assert_string_equal(event->at.module, "loop");
	assert_int_equal(event->at.size, 0x20);
	assert_int_equal(event->at.loaded, 0xffffffffc0001008);

	trace_line_parse(CONTEXT "e: (outer+0x8/0x20 <- add) ret=0", &line);
	assert_true(event->is_return);
	assert_string_equal(event->caller.symbol, "outer");
	assert_string_equal(event->at.symbol, "add");

	trace_line_parse(CONTEXT "e:       (c0101234 <- c0105678) ret=0", &line);
	assert_null(event->at.symbol);
	assert_int_equal(event->at.offset, 0xc0101234);
	trace_line_parse(CONTEXT "e: (0x401234 <- 0x405678) ret=0", &line);
	assert_int_equal(event->at.offset, 0x405678);

	trace_line_parse(CONTEXT "e: ([unknown/kretprobe'd] <- f) ret=0", &line);
	assert_string_equal(event->at.symbol, "f");

	assert_int_equal(trace_line_parse(CONTEXT "sched_waking: comm=a pid=1", &line), LINE_EVENT);
	assert_false(event->is_probe);
}

static void assert_fields(const char *printed, const char *expected)
{
	AUTO_FREE char *text = xprintf(CONTEXT "e: (0x401000) %s", printed);
	AUTO_TEXT struct text fields = {0};

	assert_int_equal(trace_line_parse(text, &line), LINE_EVENT);
	for (size_t i = 0; i < event->field_count; i++)
		text_printf(&fields, "<%s|%s>", event->fields[i].name, event->fields[i].text);
	assert_string_equal(text_string(&fields), expected);
}

static void values_end_where_the_next_field_begins(void **state)
{
	(void)state;
	assert_fields("a=-1 b={1,0x2} c=' ' d=(fault) e=f+0x1/0x2 [m] g=''",
		      "<a|-1><b|{1,0x2}><c|' '><d|(fault)><e|f+0x1/0x2 [m]><g|''>");
	assert_fields("a={(fault),\"x} y\",(fault)} b=\"\" c=\"p q\"",
		      "<a|{(fault),\"x} y\",(fault)}><b|\"\"><c|\"p q\">");
}

static void a_string_cannot_give_a_field_another_value(void **state)
{
	(void)state;
	assert_fields("s=\"a x=1\" x=2", "<s|\"a x=1\"><x|2>");
	assert_fields("s=\"a\" x=1\" x=2", "<s|\"a\" x=1\"><x|2>");
	assert_fields("s=\"a\" x=1 t=\"b\" x=2", "<s|\"a\" x=1 t=\"b\"><x|2>");
	assert_fields("s=\"CPU:0 [LOST 1 EVENTS]\"", "<s|\"CPU:0 [LOST 1 EVENTS]\">");

	assert_fields("s=\"a\" y=1 t=\"b\" x=2", "<s|\"a\"><y|1><t|\"b\"><x|2>");
	trace_event_join_fields(&line.event, 0, 2);
	assert_int_equal(event->field_count, 2);
	assert_string_equal(event->fields[0].text, "\"a\" y=1 t=\"b\"");
	assert_string_equal(event->fields[1].name, "x");
}

static void an_event_cut_before_its_fields_is_never_taken_for_other_text(void **state)
{
	const char *whole = CONTEXT EVENT;

	(void)state;
	for (size_t length = strlen("             cat-2"); whole[length - 1] != ')'; length++) {
		AUTO_FREE char *text = xprintf("%.*s", (int)length, whole);

		assert_int_equal(trace_line_parse(text, &line), LINE_GARBLED);
	}
	assert_int_equal(trace_line_parse(strstr(whole, "1] d"), &line), LINE_GARBLED);
	assert_int_equal(trace_line_parse(CONTEXT EVENT "[ 3.1] eth0: up", &line), LINE_GARBLED);
	assert_int_equal(trace_line_parse(CONTEXT EVENT " s=\"a", &line), LINE_UNFINISHED);
}

static void losses_are_told_from_other_lines(void **state)
{
	static const char *const losses[][2] = {
		{"CPU:1 [LOST 20 EVENTS]", "CPU 1 lost 20 events"},
		{"[ 1.0] CPU:1 [LOST EVENTS]", "CPU 1 lost events"},
		{"CPU:2 [1 EVENTS DROPPED]", "CPU 2 lost 1 event"},
		{"##### CPU 3 buffer started ####", "CPU 3"},
		{"# entries-in-buffer/entries-written: 10/25   #P:2", "15 events"},
		{"# latency: 0 us, #10/12, CPU#0 | (M:desktop)", "2 events"},
	};
	static const char *const others[] = {
		"# entries-in-buffer/entries-written: 25/25   #P:2",
		"[ 1.0] Stack: (0xf0975f28 to 0xf0976000)",
		"[ 1.0]  #0: (____ptrval____) (&lock){+.+.}, at: f+0x1/0x2",
		"[ 1.0] usb 1-1: new device number 2",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(losses); i++) {
		assert_int_equal(trace_line_parse(losses[i][0], &line), LINE_LOSS);
		assert_contains(line.loss, losses[i][1]);
	}
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_int_equal(trace_line_parse(others[i], &line), LINE_OTHER);
}

static void every_architecture_s_frames_have_their_role(void **state)
{
	static const struct {
		const char *before, *after;
		enum frame_role role;
		bool is_doubtful;
	} cases[] = {
		{" ", "", ROLE_STACK, false},
		{"[<0>] ", " [loop]", ROLE_STACK, false},
		{" => ", " <ffffffff81000004>", ROLE_STACK, false},
		{" ? ", "", ROLE_STACK, true},
		{"([<00000000001004>] ", ")", ROLE_STACK, true},
		{"[c0000000a3db] [c00000001004] ", " (unreliable)", ROLE_STACK, true},
		{" g from ", "", ROLE_STACK, false},
		{"[<c01>] (g+0x0/0x8) from [<c02>] (", ")", ROLE_STACK, false},
		{"RIP: 0010:", "", ROLE_PC, false},
		{"EIP: ", "", ROLE_PC, false},
		{"PC is at ", "", ROLE_PC, false},
		{"pc : ", "", ROLE_PC, false},
		{"Krnl PSW : 0704c00180000000 0000000000001004 (", ")", ROLE_PC, false},
		{"NIP [c000000000001004] ", "", ROLE_PC, false},
		{"epc   : 80101004 ", "", ROLE_PC, false},
		{"LR is at ", "", ROLE_LINK, true},
		{" ra : ", "", ROLE_LINK, true},
		{"WARNING: CPU: 0 PID: 1 at mm/a.c:5 ", "", ROLE_MENTION, false},
	};
	struct frame_line frame;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = xprintf("%sf+0x4/0x10%s", cases[i].before, cases[i].after);

		assert_true(frame_line_parse(text, &frame));
		assert_string_equal(frame.at.symbol, "f");
		assert_int_equal(frame.role, cases[i].role);
		assert_int_equal(frame.is_doubtful, cases[i].is_doubtful);
	}
	assert_false(frame_line_parse(" f+0x4", &frame));
	assert_false(frame_line_parse(" f+0x4/0x10 [lo", &frame));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_gives_its_context),
		cmocka_unit_test(addresses_are_symbols_or_numbers),
		cmocka_unit_test(values_end_where_the_next_field_begins),
		cmocka_unit_test(a_string_cannot_give_a_field_another_value),
		cmocka_unit_test(an_event_cut_before_its_fields_is_never_taken_for_other_text),
		cmocka_unit_test(losses_are_told_from_other_lines),
		cmocka_unit_test(every_architecture_s_frames_have_their_role),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
