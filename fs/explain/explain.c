#include "fs/explain/explain.h"

#include "fs/explain/line_reader.h"

enum {
	OUTPUT_BATCH = 1 << 16,
	/* Of an event whose strings hold newlines. */
	MAX_EVENT_LINES = 16,
};

struct explainer {
	struct reading_room *room;
	FILE *output;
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
	return write_output(context);
}

static void pass_on(struct explainer *explainer, const char *text, bool ends_line)
{
	if (explainer->room->is_json)
		return;
	add_harmless(&explainer->room->output, text);
	text_add_bytes(&explainer->room->output, "\n", ends_line);
}

static void note_loss(struct explainer *explainer, const char *reason)
{
	room_add_gap(explainer->room, -1, reason);
}

static void take_garbled(struct explainer *explainer, const char *text)
{
	pass_on(explainer, text, true);
	note_loss(explainer, "an event is cut short or garbled");
}

static void take_event(struct explainer *explainer, const char *text)
{
	pass_on(explainer, text, true);
}

static void give_up_unfinished(struct explainer *explainer)
{
	char *rest = explainer->unfinished.bytes;

	if (!explainer->unfinished_lines)
		return;
	take_garbled(explainer, strsep(&rest, "\n"));
	while (rest)
		pass_on(explainer, strsep(&rest, "\n"), true);
	text_truncate(&explainer->unfinished, 0);
	explainer->unfinished_lines = 0;
}

static void continue_unfinished(struct explainer *explainer, const char *text)
{
	struct text *whole = &explainer->unfinished;

	text_add(whole, explainer->unfinished_lines++ ? "\n" : "");
	text_add(whole, text);
	enum line_kind kind = trace_line_parse(whole->bytes, &explainer->line);

	if (kind == LINE_EVENT) {
		take_event(explainer, whole->bytes);
		text_truncate(whole, 0);
		explainer->unfinished_lines = 0;
	} else if (kind != LINE_UNFINISHED || explainer->unfinished_lines == MAX_EVENT_LINES) {
		give_up_unfinished(explainer);
	}
}

static void take_line(struct explainer *explainer, const char *text)
{
	enum line_kind kind = trace_line_parse(text, &explainer->line);

	if (kind != LINE_OTHER)
		give_up_unfinished(explainer);
	if (kind == LINE_UNFINISHED || explainer->unfinished_lines)
		continue_unfinished(explainer, text);
	else if (kind == LINE_EVENT)
		take_event(explainer, text);
	else if (kind == LINE_LOSS)
		note_loss(explainer, explainer->line.loss);
	else if (kind == LINE_GARBLED)
		take_garbled(explainer, text);
	else
		pass_on(explainer, text, true);
}

/* Events may be in it, where their line ends were lost. */
static void take_long_line(struct explainer *explainer, const char *piece, struct error *error)
{
	bool has_event = false;

	give_up_unfinished(explainer);
	for (; piece; piece = line_reader_next(&explainer->reader, error)) {
		has_event |= trace_line_parse(piece, &explainer->line) != LINE_OTHER;
		pass_on(explainer, piece, false);
		if (!explainer->reader.is_unfinished)
			break;
	}
	pass_on(explainer, "", true);
	if (has_event)
		note_loss(explainer, "a line is too long to be one event");
}

bool explain_stream(struct reading_room *room, int descriptor, const char *name, FILE *output,
		    struct error *error)
{
	AUTO_FREE struct explainer *explainer = xcalloc(1, sizeof(*explainer));
	struct line_reader *reader = &explainer->reader;

	explainer->room = room;
	explainer->output = output;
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
	text_release(&explainer->unfinished);
	write_output(explainer);
	return !reader->has_failed;
}
