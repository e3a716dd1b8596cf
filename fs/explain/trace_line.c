/*
 * An event is "CONTEXT: NAME: (ADDRESS) FIELD=VALUE...". The context begins with the task's name,
 * which may hold anything, and anything may stand before that. So it is read backwards from its
 * colon: the time, the flags, the CPU, the group's id and the pid, in one of two layouts.
 *
 *      cat-212     (    212) [001] d..1.    12.345678:
 *      cat-212       1d..1. 12345us+:
 *
 * The kernel escapes nothing in a string, so a file's name can pose as further fields. The real
 * ones are printed as well, though. If a name then comes twice, or the rest makes no sense, all
 * from the first quote to the last is taken as one string.
 */
#include "fs/explain/trace_line.h"

#include <inttypes.h>
#include <stdio.h>

#include "resolver/base/str.h"

#define LATENCY_MARKS " +!#*@$"
#define NO_CALLER "[unknown/kretprobe'd]"
#define FAULT "(fault)"

enum {
	TASK_WIDTH = 16,
	LATENCY_TASK_WIDTH = 8,
	MAX_CONTEXT_LENGTH = 200,
	MAX_TIME_LENGTH = 32,
	MAX_FLAGS = 8,
	NANOSECOND_DIGITS = 9,
};

struct span {
	const char *start;
	const char *end;
};

struct context {
	struct span task, time;
	const char *dash;
	int32_t pid, cpu;
	bool is_in_microseconds;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool is_time_char(char c)
{
	return is_digit(c) || c == '.';
}

static bool is_flag(char c)
{
	return is_word_char(c) || c == '.';
}

static bool is_group_char(char c)
{
	return is_digit(c) || c == ' ' || c == '-';
}

/* Takes characters off the end of a span. Returns those. */
static inline struct span take_last(struct span *span, bool (*is_wanted)(char c))
{
	const char *end = span->end;

	while (span->end > span->start && is_wanted(span->end[-1]))
		span->end--;
	return (struct span){span->end, end};
}

static inline bool take_last_char(struct span *span, char c)
{
	bool is_there = span->end > span->start && span->end[-1] == c;

	span->end -= is_there;
	return is_there;
}

static size_t length_of(struct span span)
{
	return (size_t)(span.end - span.start);
}

static bool read_id(struct span digits, int32_t *id)
{
	uint64_t number;

	if (!length_of(digits) || !read_decimal(digits.start, &number) || number > INT32_MAX)
		return false;
	*id = (int32_t)number;
	return true;
}

static bool take_time(struct span *left, struct context *context)
{
	struct span marked = *left;

	if (length_of(marked) && strchr(LATENCY_MARKS, marked.end[-1]))
		marked.end--;
	context->is_in_microseconds = take_last_char(&marked, 's') && take_last_char(&marked, 'u');
	if (context->is_in_microseconds)
		*left = marked;
	context->time = take_last(left, is_time_char);
	return length_of(context->time) && length_of(context->time) <= MAX_TIME_LENGTH &&
	       is_digit(*context->time.start) && length_of(take_last(left, is_blank));
}

static bool take_task(struct span *left, size_t width, struct context *context)
{
	take_last(left, is_blank);
	if (take_last_char(left, ')')) {
		take_last(left, is_group_char);
		if (!take_last_char(left, '('))
			return false;
		take_last(left, is_blank);
	}
	if (!read_id(take_last(left, is_digit), &context->pid) || !take_last_char(left, '-'))
		return false;
	context->dash = left->end;
	context->task =
		(struct span){skip_blanks(left->end - MIN(width, length_of(*left))), left->end};
	return true;
}

static bool is_not_blank(char c)
{
	return !is_blank(c);
}

/* With the option verbose: "cat 212 1 0 00000000 0000000a [00f5c79e] 150.432ms (+0.015ms)". */
static bool read_verbose_context(struct span left, struct context *context)
{
	struct span words[8];

	for (size_t i = COUNT_OF(words); i--;) {
		words[i] = take_last(&left, is_not_blank);
		take_last(&left, is_blank);
	}
	if (!str_starts_with(words[7].start, "(+") || *words[5].start != '[')
		return false;
	*context = (struct context){
		.task = {skip_blanks(left.end - MIN(TASK_WIDTH, length_of(left))), left.end},
		.time = words[6],
		.dash = left.end,
	};
	return length_of(left) && length_of(words[6]) <= MAX_TIME_LENGTH &&
	       read_id(words[0], &context->pid) && read_id(words[1], &context->cpu);
}

static bool read_context(struct span left, struct context *context)
{
	if (length_of(left) && left.end[-1] == ')')
		return read_verbose_context(left, context);
	if (!take_time(&left, context))
		return false;
	struct span flags = take_last(&left, is_flag);
	bool is_apart = length_of(take_last(&left, is_blank));

	if (length_of(flags) > MAX_FLAGS)
		return false;
	if (take_last_char(&left, ']'))
		return read_id(take_last(&left, is_digit), &context->cpu) &&
		       take_last_char(&left, '[') && take_task(&left, TASK_WIDTH, context);
	return is_apart && length_of(flags) > strlen("0...") && read_id(flags, &context->cpu) &&
	       take_task(&left, LATENCY_TASK_WIDTH, context);
}

/* Returns its colon. One that is short enough to be in a task's name yields to the next. */
static const char *find_context(const char *text, struct context *context)
{
	const char *found = NULL;

	for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
		struct context candidate;

		if (!read_context(
			    (struct span){colon - MIN(colon - text, MAX_CONTEXT_LENGTH), colon},
			    &candidate))
			continue;
		if (found && candidate.dash - context->dash >= TASK_WIDTH)
			break;
		*context = candidate;
		found = colon;
		if (colon - context->dash >= TASK_WIDTH)
			break;
	}
	return found;
}

static const char *keep(char **strings, struct span span)
{
	char *copy = *strings;

	*strings = mempcpy(copy, span.start, length_of(span));
	*(*strings)++ = '\0';
	return copy;
}

static void set_time(struct trace_event *event, struct span time, bool is_in_microseconds,
		     char **strings)
{
	uint64_t whole = 0;
	const char *at = read_decimal(time.start, &whole);

	event->has_time = at && (is_in_microseconds || *at == '.');
	time.end += is_in_microseconds ? strlen("us") : 0;
	event->time = keep(strings, time);
	if (!event->has_time)
		return;
	event->nanoseconds = is_in_microseconds ? whole * 1000 : whole;
	for (int i = 0; !is_in_microseconds && i < NANOSECOND_DIGITS; i++)
		event->nanoseconds =
			event->nanoseconds * 10 + (is_digit(at[1]) ? (uint64_t)(*++at - '0') : 0);
	if (!is_in_microseconds && str_ends_with(event->time, "ms"))
		event->nanoseconds /= 1000;
}

static const char *skip_word(const char *at)
{
	while (is_word_char(*at))
		at++;
	return at;
}

static bool ends_value(const char *at)
{
	const char *next = skip_blanks(at);

	return !*next || (next > at && is_word_char(*next) && *skip_word(next) == '=');
}

/* `last_quote` is the line's, if all up to it is to be one string; else NULL. */
static const char *find_string_end(const char *at, const char *last_quote)
{
	bool is_array = *at == '{';

	for (at = strchr(at, '"') + 1; (at = strchr(at, '"')); at++) {
		const char *end = at + 1;

		if (last_quote && at != last_quote)
			continue;
		while (is_array && str_starts_with(end, "," FAULT))
			end += strlen("," FAULT);
		end += (is_array || last_quote) && *end == '}';
		if (ends_value(end))
			return end;
	}
	return NULL;
}

static const char *find_plain_value_end(const char *at)
{
	const char *digits = at + (*at == '-');
	char scratch[ADDRESS_ROOM];
	struct printed_address address;
	uint64_t number;

	if (is_digit(*digits))
		return digits[1] == 'x' ? read_hex(digits, &number) : read_decimal(digits, &number);
	if (*at == '\'')
		return at[1] == '\'' && at[2] != '\'' ? at + 2
		       : at[1] && at[2] == '\''	      ? at + 3
						      : NULL;
	if (*at == '(')
		return str_starts_with(at, FAULT) ? at + strlen(FAULT) : NULL;
	if (*at != '{')
		return read_address(at, &address, &(char *){scratch});
	while ((at = strchr(at, '}')) && !ends_value(at + 1))
		at++;
	return at ? at + 1 : NULL;
}

static bool starts_string(const char *at)
{
	if (*at == '{') {
		for (at++; str_starts_with(at, FAULT ",");)
			at += strlen(FAULT ",");
	}
	return *at == '"';
}

static bool has_twin(const struct trace_event *event)
{
	for (size_t i = 0; i < event->field_count; i++) {
		for (size_t j = 0; j < i; j++) {
			if (str_equal(event->fields[i].name, event->fields[j].name))
				return true;
		}
	}
	return false;
}

/* The fields are cut out of one copy of the text, so that they can be joined again. */
static enum line_kind read_fields(const char *text, const char *last_quote,
				  struct trace_event *event, char *copy)
{
	size_t length = strlen(text);

	memcpy(copy, text, length + 1);
	event->field_count = 0;
	for (const char *at = skip_blanks(text); *at; at = skip_blanks(at)) {
		const char *name = at;
		const char *sign = skip_word(name);

		if (sign == name || *sign != '=' || event->field_count == MAX_ARGUMENTS)
			return LINE_GARBLED;
		bool is_string = starts_string(sign + 1);

		at = is_string ? find_string_end(sign + 1, last_quote)
			       : find_plain_value_end(sign + 1);
		if (!at || (*at && !is_blank(*at)))
			return is_string ? LINE_UNFINISHED : LINE_GARBLED;
		copy[sign - text] = copy[at - text] = '\0';
		event->fields[event->field_count++] =
			(struct printed_field){copy + (name - text), copy + (sign + 1 - text)};
	}
	return LINE_EVENT;
}

void trace_event_join_fields(struct trace_event *event, size_t string, size_t last)
{
	for (size_t i = string + 1; i <= last; i++) {
		*strchr((char *)event->fields[string].text, '\0') = ' ';
		*strchr((char *)event->fields[string].text, '\0') = '=';
	}
	memmove(&event->fields[string + 1], &event->fields[last + 1],
		(event->field_count - last - 1) * sizeof(*event->fields));
	event->field_count -= last - string;
}

/* "(ADDRESS)" or "(CALLER <- FUNCTION)". trace-cmd, which writes no 0x, has the two swapped. */
static const char *read_place(const char *at, struct trace_event *event, char **strings)
{
	if (*at++ != '(')
		return NULL;
	at = str_starts_with(at, NO_CALLER) ? at + strlen(NO_CALLER)
					    : read_address(at, &event->at, strings);
	event->is_return = at && str_starts_with(at, " <- ");
	if (event->is_return) {
		event->caller = event->at;
		at += strlen(" <- ");
		bool is_swapped = !str_starts_with(at, "0x");

		at = read_address(at, &event->at, strings);
		if (is_swapped && !event->at.symbol) {
			struct printed_address function = event->caller;

			event->caller = event->at;
			event->at = function;
		}
	} else if (event->at.symbol && !event->at.has_offset) {
		return NULL;
	}
	return at && *at == ')' ? at + 1 : NULL;
}

static bool starts_place(const char *at)
{
	const char *end = at + 1;

	if (*at != '(')
		return false;
	while (is_symbol_char(*end))
		end++;
	return *end == '+' || str_starts_with(at, "(0x") || str_starts_with(at, "(" NO_CALLER);
}

static enum line_kind read_probe(struct trace_event *event, char *strings)
{
	const char *rest = event->rest;
	const char *fields = read_place(rest, event, &strings);

	if (!fields) {
		bool is_cut = !*rest || starts_place(rest) || (*rest == '(' && !strchr(rest, ')'));

		event->is_return = false;
		return is_cut ? LINE_GARBLED : LINE_EVENT;
	}
	enum line_kind kind = read_fields(fields, NULL, event, strings);
	const char *last_quote = strrchr(fields, '"');

	event->is_probe = true;
	if (last_quote && (kind != LINE_EVENT || has_twin(event)))
		kind = read_fields(fields, last_quote, event, strings);
	return kind;
}

static void start_event(struct trace_event *event, int32_t pid, int32_t cpu)
{
	memset(event, 0, offsetof(struct trace_event, fields));
	event->task = event->time = event->name = "";
	event->pid = pid;
	event->cpu = cpu;
}

static enum line_kind read_event(const struct context *context, const char *at,
				 struct trace_line *line)
{
	struct trace_event *event = &line->event;
	char *strings = line->strings;
	const char *name_end = skip_word(at);

	start_event(event, context->pid, context->cpu);
	event->task = keep(&strings, context->task);
	set_time(event, context->time, context->is_in_microseconds, &strings);
	event->rest = at;
	if (!*name_end || strnlen(at, MAX_EVENT_LENGTH) == MAX_EVENT_LENGTH)
		return LINE_GARBLED;
	if (name_end == at || *name_end != ':')
		return LINE_EVENT;
	event->name = keep(&strings, (struct span){at, name_end});
	event->rest = skip_blanks(name_end + 1);
	return read_probe(event, strings);
}

/* As tp_printk has it, or a trace without context-info: only the log's prefix says when and who. */
static enum line_kind read_bare_event(const char *text, const struct log_prefix *prefix,
				      struct trace_line *line)
{
	struct trace_event *event = &line->event;
	char *strings = line->strings;
	const char *colon = strstr(text, ": (");

	if (!colon || !starts_place(colon + strlen(": ")) ||
	    strnlen(text, MAX_EVENT_LENGTH) == MAX_EVENT_LENGTH)
		return LINE_OTHER;
	struct span left = {text, colon};
	struct span name = take_last(&left, is_word_char);

	start_event(event, prefix->pid, prefix->cpu);
	if (prefix->time) {
		size_t length = MIN(strspn(prefix->time, "0123456789."), MAX_TIME_LENGTH);

		set_time(event, (struct span){prefix->time, prefix->time + length}, false,
			 &strings);
	}
	event->name = keep(&strings, name);
	event->rest = colon + strlen(": ");
	enum line_kind kind = read_probe(event, strings);

	/* Such as "Stack: (0xf0975f28 to 0xf0976000)". */
	if (!event->is_probe && str_starts_with(event->rest, "(0x"))
		return LINE_OTHER;
	take_last(&left, is_blank);
	/* With the end of a context before it, the line has lost its beginning. */
	return !length_of(name) || take_last_char(&left, ':') ? LINE_GARBLED : kind;
}

/* Whether it begins as an event does: "cat-212 [001]", or a pid in its column. */
static bool has_start_of_context(const char *text)
{
	uint64_t number;

	for (const char *dash = text; (dash = strchr(dash, '-')); dash++) {
		const char *end = read_decimal(dash + 1, &number);
		const char *next = end ? skip_blanks(end) : NULL;

		if (next && *text == ' ' && dash - text == TASK_WIDTH && (!*next || next > end + 1))
			return true;
		if (next > end && *next == '[' && strspn(next + 1, "0123456789") == strlen("000") &&
		    next[strlen("[000")] == ']')
			return true;
	}
	return false;
}

/* "CPU:1 [LOST 20 EVENTS]", or trace-cmd's "CPU:1 [20 EVENTS DROPPED]". The count may be absent. */
static bool read_lost_events(const char *text, struct trace_line *line)
{
	const char *at = strstr(text, "CPU:");
	uint64_t cpu;
	uint64_t count;

	at = at ? read_decimal(at + strlen("CPU:"), &cpu) : NULL;
	if (!at || !(str_starts_with(at, " [LOST ") || strstr(at, "EVENTS DROPPED]")))
		return false;
	if (read_decimal(at + strcspn(at, "0123456789]"), &count))
		snprintf(line->loss, sizeof(line->loss), "CPU %" PRIu64 " lost %" PRIu64 " event%s",
			 cpu, count, plural(count));
	else
		snprintf(line->loss, sizeof(line->loss), "CPU %" PRIu64 " lost events", cpu);
	return true;
}

static bool read_late_start(const char *text, struct trace_line *line)
{
	const char *at = strstr(text, "#### CPU ");
	uint64_t cpu;

	at = at ? read_decimal(at + strlen("#### CPU "), &cpu) : NULL;
	if (!at || !str_starts_with(at, " buffer started"))
		return false;
	snprintf(line->loss, sizeof(line->loss),
		 "the events of CPU %" PRIu64 " before this were overwritten", cpu);
	return true;
}

/* The header of `trace` has how many events it holds, and how many were written. */
static bool read_overwritten(const char *text, struct trace_line *line)
{
	static const char *const marks[] = {"/entries-written: ", " us, #"};
	uint64_t held;
	uint64_t written;

	for (size_t i = 0; *text == '#' && i < COUNT_OF(marks); i++) {
		const char *at = strstr(text, marks[i]);

		at = at ? read_decimal(at + strlen(marks[i]), &held) : NULL;
		if (!at || *at != '/' || !read_decimal(at + 1, &written) || written <= held)
			continue;
		snprintf(line->loss, sizeof(line->loss),
			 "the buffer was full, and %" PRIu64 " event%s overwritten", written - held,
			 written - held == 1 ? " was" : "s were");
		return true;
	}
	return false;
}

enum line_kind trace_line_parse(const char *text, struct trace_line *line)
{
	struct log_prefix prefix;
	struct context context = {0};

	text = read_log_prefix(text, &prefix);
	const char *colon = find_context(text, &context);

	if (colon)
		return read_event(&context, skip_blanks(colon + 1), line);
	enum line_kind kind = read_bare_event(text, &prefix, line);

	if (kind != LINE_OTHER)
		return kind;
	if (read_lost_events(text, line) || read_late_start(text, line) ||
	    read_overwritten(skip_blanks(text), line))
		return LINE_LOSS;
	return has_start_of_context(text) ? LINE_GARBLED : LINE_OTHER;
}
