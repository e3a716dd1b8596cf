#include "fs/explain/line_reader.h"

#include <poll.h>
#include <unistd.h>

#include "resolver/base/str.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF16_ADVICE "is UTF-16; pipe it through iconv -f UTF-16 -t UTF-8"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

enum {
	ESCAPE = 0x1b,
	LONGEST_MAGIC = 6,
};

static const struct {
	const char *magic;
	size_t length;
	const char *problem;
} foreign_formats[] = {
	{MAGIC("\xff\xfe"), UTF16_ADVICE},
	{MAGIC("\xfe\xff"), UTF16_ADVICE},
	{MAGIC("\x1f\x8b"), "is compressed with gzip; pipe it through zcat"},
	{MAGIC("\xfd\x37zXZ"), "is compressed with xz; pipe it through xzcat"},
	{MAGIC("\x28\xb5\x2f\xfd"), "is compressed with zstd; pipe it through zstdcat"},
	{MAGIC("BZh9"), "is compressed with bzip2; pipe it through bzcat"},
	{MAGIC("PK\3\4"), "is a zip archive; pipe it through funzip"},
	{MAGIC("\x17\x08\x44tra"), "is a trace.dat; give the output of trace-cmd report"},
	{MAGIC("\177ELF"), "is an ELF file, and no text; IMAGE comes first, and only once"},
};

/* Why a stream that begins so cannot be read; or NULL. */
static const char *format_problem(const char *start, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
		if (length >= foreign_formats[i].length &&
		    !memcmp(start, foreign_formats[i].magic, foreign_formats[i].length))
			return foreign_formats[i].problem;
	}
	for (size_t i = 1; i < LONGEST_MAGIC; i++) {
		if (i >= length || !start[i] == !start[i - 1])
			return NULL;
	}
	return *start ? "is UTF-16; pipe it through iconv -f UTF-16LE -t UTF-8"
		      : "is UTF-16; pipe it through iconv -f UTF-16BE -t UTF-8";
}

static bool stop(struct line_reader *reader, const char *problem, struct error *error)
{
	reader->has_failed = reader->has_ended = true;
	reader->start = reader->end;
	return error_fail(error, EIO, "%s: %s", reader->name, problem);
}

static bool read_more(struct line_reader *reader, struct error *error)
{
	struct pollfd input = {.fd = reader->descriptor, .events = POLLIN};
	ssize_t count;

	memmove(reader->buffer, reader->buffer + reader->start, reader->end - reader->start);
	reader->end -= reader->start;
	reader->start = 0;
	if (!reader->before_read(reader->context))
		return false;
	while ((count = read(input.fd, reader->buffer + reader->end,
			     sizeof(reader->buffer) - 1 - reader->end)) < 0) {
		if (errno != EINTR && errno != EAGAIN)
			return stop(reader, strerror(errno), error);
		poll(&input, 1, -1);
	}
	reader->end += (size_t)count;
	reader->has_ended = !count;
	const char *problem =
		reader->has_begun ? NULL : format_problem(reader->buffer, reader->end);

	return !problem || stop(reader, problem, error);
}

/* What sets a colour or moves the cursor: ESC [ PARAMETERS LETTER. 0 if this is none. */
static size_t escape_length(const char *at, const char *end)
{
	const char *last = at + 2;

	if (last >= end || at[0] != ESCAPE || (at[1] != '[' && at[1] != '('))
		return 0;
	while (last < end && *last >= '0' && *last <= '?')
		last++;
	return last < end && *last >= '@' && *last <= '~' ? (size_t)(last + 1 - at) : 0;
}

/* Returns the new end. */
static char *drop_escapes_and_nuls(char *line, char *end)
{
	char *to = line;

	if (!memchr(line, ESCAPE, (size_t)(end - line)) && !memchr(line, 0, (size_t)(end - line)))
		return end;
	for (const char *at = line; at < end;) {
		size_t length = *at ? escape_length(at, end) : 1;

		if (length)
			at += length;
		else
			*to++ = *at++;
	}
	return to;
}

static const char *cleaned(char *line, char *end)
{
	end = drop_escapes_and_nuls(line, end);
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	/* Files that were joined have a mark each. */
	if (str_starts_with(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	while (*line == '\r')
		line++;
	return line;
}

/* A carriage return ends a line only in a stream that has no newlines. */
static char *find_line_end(struct line_reader *reader, char *line, size_t length)
{
	char *end = memchr(line, '\n', length);

	reader->has_had_newline |= end != NULL;
	if (reader->has_had_newline)
		return end;
	end = memchr(line, '\r', length);
	return end && end + 1 < line + length ? end : NULL;
}

const char *line_reader_next(struct line_reader *reader, struct error *error)
{
	for (;;) {
		char *line = reader->buffer + reader->start;
		size_t length = reader->end - reader->start;
		char *end = find_line_end(reader, line, length);

		if (!end && reader->has_ended && !length)
			return NULL;
		if (end || reader->has_ended || length >= MAX_LINE_LENGTH) {
			reader->has_begun = true;
			reader->is_unfinished = !end && !reader->has_ended;
			reader->start = end ? (size_t)(end + 1 - reader->buffer) : reader->end;
			return cleaned(line, end ?: line + length);
		}
		if (!read_more(reader, error))
			return NULL;
	}
}
