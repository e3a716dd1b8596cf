#include "fs/explain/explain.h"

#include <poll.h>

#include "fs/explain/backtraces.h"
#include "fs/explain/event_output.h"
#include "fs/explain/events.h"
#include "fs/explain/line_reader.h"

enum {
	OUTPUT_BATCH = 1 << 16,
	/* Of an event whose strings hold newlines. */
	MAX_EVENT_LINES = 16,
	/* A serial line pauses within a report, but not for this long. */
	REPORT_PAUSE_MS = 500,
};

struct explainer {
	struct reading_room *room;
	FILE *output;
	struct events events;
	struct backtraces *backtraces;
	struct text unfinished; /* the lines so far of an event that ends within a string */
	size_t unfinished_lines;
	struct trace_line line;
	struct line_reader reader;
};

static bool write_output(struct explainer *explainer)
{
	struct text *text = &explainer->room->output;

	if (!explainer->output)
		return true;
	fwrite(text_string(text), 1, text->length, explainer->output);
	text_truncate(text, 0);
	return !fflush(explainer->output);
}

static bool before_read(void *context)
{
	struct explainer *explainer = context;
	struct pollfd input = {.fd = explainer->reader.descriptor, .events = POLLIN};

	if (backtraces_are_held(explainer->backtraces) && write_output(explainer) &&
	    !poll(&input, 1, REPORT_PAUSE_MS))
		backtraces_flush(explainer->backtraces);
	return write_output(explainer);
}

static void pass_on(struct explainer *explainer, const char *text, bool ends_line)
{
	if (explainer->room->is_json)
		return;
	add_harmless(&explainer->room->output, text);
	text_add_bytes(&explainer->room->output, "\n", ends_line);
}

static void take_garbled(struct explainer *explainer, const char *text)
{
	pass_on(explainer, text, true);
	events_note_loss(&explainer->events, "an event is cut short or garbled");
}

/* Returns LINE_EVENT, or what the line has proved to be instead. */
static enum line_kind take_event(struct explainer *explainer, const char *text)
{
	struct trace_event *event = &explainer->line.event;
	bool starts_stack = !event->is_probe && (strstr(event->rest, "<stack trace") ||
						 str_equal(event->name, "kernel_stack"));

	backtraces_expect(explainer->backtraces, starts_stack ? event->pid : -1);
	if (event->is_probe) {
		if (!events_take(&explainer->events, event))
			return strchr(event->rest, '"') ? LINE_UNFINISHED : LINE_GARBLED;
	} else if (explainer->room->is_json && *event->name && !starts_stack) {
		add_other_event_as_json(&explainer->room->output, event);
	} else if (starts_stack && str_starts_with(event->rest, "=>")) {
		AUTO_FREE char *heading = xprintf("%.*s", (int)(event->rest - text), text);

		/* trace-cmd has the first frame on the same line. */
		pass_on(explainer, heading, true);
		if (!backtraces_take(explainer->backtraces, event->rest))
			pass_on(explainer, event->rest, true);
	} else {
		pass_on(explainer, text, true);
	}
	return LINE_EVENT;
}

static void take_other(struct explainer *explainer, const char *text)
{
	if (*skip_blanks(text) == '#')
		backtraces_flush(explainer->backtraces);
	if (!preamble_take(&explainer->events.preamble, text) &&
	    !backtraces_take(explainer->backtraces, text))
		pass_on(explainer, text, true);
}

static void give_up_unfinished(struct explainer *explainer)
{
	char *rest = explainer->unfinished.bytes;

	if (!explainer->unfinished_lines)
		return;
	take_garbled(explainer, strsep(&rest, "\n"));
	while (rest)
		take_other(explainer, strsep(&rest, "\n"));
	text_truncate(&explainer->unfinished, 0);
	explainer->unfinished_lines = 0;
}

static void continue_unfinished(struct explainer *explainer, const char *text)
{
	struct text *whole = &explainer->unfinished;
	struct log_prefix prefix;

	/* A log repeats its prefix after each newline. */
	if (explainer->unfinished_lines && read_log_prefix(whole->bytes, &prefix) != whole->bytes)
		text = read_log_prefix(text, &prefix);
	text_add(whole, explainer->unfinished_lines++ ? "\n" : "");
	text_add(whole, text);
	enum line_kind kind = trace_line_parse(whole->bytes, &explainer->line);

	if (kind == LINE_EVENT)
		kind = take_event(explainer, whole->bytes);
	if (kind == LINE_EVENT) {
		text_truncate(whole, 0);
		explainer->unfinished_lines = 0;
	} else if (kind != LINE_UNFINISHED || explainer->unfinished_lines == MAX_EVENT_LINES) {
		give_up_unfinished(explainer);
	}
}

static void take_line(struct explainer *explainer, const char *text)
{
	enum line_kind kind = trace_line_parse(text, &explainer->line);

	if (kind != LINE_OTHER) {
		give_up_unfinished(explainer);
		backtraces_flush(explainer->backtraces);
	}
	if (kind == LINE_EVENT)
		kind = take_event(explainer, text);
	if (kind == LINE_UNFINISHED || explainer->unfinished_lines)
		continue_unfinished(explainer, text);
	else if (kind == LINE_LOSS)
		events_note_loss(&explainer->events, explainer->line.loss);
	else if (kind == LINE_GARBLED)
		take_garbled(explainer, text);
	else if (kind == LINE_OTHER)
		take_other(explainer, text);
}

/* Events may be in it, where their line ends were lost. */
static void take_long_line(struct explainer *explainer, const char *piece, struct error *error)
{
	bool has_event = false;

	give_up_unfinished(explainer);
	backtraces_flush(explainer->backtraces);
	for (; piece; piece = line_reader_next(&explainer->reader, error)) {
		has_event |= trace_line_parse(piece, &explainer->line) != LINE_OTHER;
		pass_on(explainer, piece, false);
		if (!explainer->reader.is_unfinished)
			break;
	}
	pass_on(explainer, "", true);
	if (has_event)
		events_note_loss(&explainer->events, "a line is too long to be one event");
}

bool explain_stream(struct reading_room *room, int descriptor, const char *name, FILE *output,
		    struct error *error)
{
	AUTO_FREE struct explainer *explainer = xcalloc(1, sizeof(*explainer));
	struct line_reader *reader = &explainer->reader;

	explainer->room = room;
	explainer->output = output;
	events_init(&explainer->events, room);
	explainer->backtraces = backtraces_create(room);
	reader->descriptor = descriptor;
	reader->name = name;
	reader->before_read = before_read;
	reader->context = explainer;
	for (const char *text; (text = line_reader_next(reader, error));) {
		if (reader->is_unfinished)
			take_long_line(explainer, text, error);
		else
			take_line(explainer, text);
		if (room->output.length >= OUTPUT_BATCH)
			write_output(explainer);
	}
	give_up_unfinished(explainer);
	backtraces_flush(explainer->backtraces);
	backtraces_destroy(explainer->backtraces);
	events_release(&explainer->events);
	text_release(&explainer->unfinished);
	write_output(explainer);
	return !reader->has_failed;
}
