/*
 * A checksum in the line table settles whether a file is the right one, but GCC writes none. The
 * table's rows are evidence too: each names a line and a column where a token was. In another
 * version of the file, some fall on a blank line, a comment or the indentation, which proves that
 * it differs. A row that falls inside a token or behind the last only hints at it, since code that
 * was compiled from preprocessed text has such columns too.
 *
 * A file that differs may still have a given function in its place. That is taken to be so if the
 * function's name is on its first line, and all of its rows are on tokens.
 */
#include "resolver/browse/checked_source.h"

#include <md5.h>

#include "resolver/browse/selection.h"
#include "resolver/debuginfo/addresses.h"

enum {
	/* A header is in thousands of units, and the first few that use it tell enough. */
	MAX_UNITS = 4,
};

/* Of the rows of one line, the worst. */
enum landing {
	NO_ROWS,
	ON_TOKEN,
	OFF_TOKEN,
	ON_NOTHING,
};

struct evidence {
	struct bytes text;
	VEC(const struct debug_unit *) units;
	uint8_t *landings;	  /* for each line from 1, and one for all that are past the end */
	uint32_t first_void_line; /* with a row ON_NOTHING; or 0 */
	bool checksum_agrees, checksum_differs;
	bool is_assembly; /* whose functions begin at an instruction, and not at their name */
};

bool source_open(struct resolver *resolver, const char *compiled_path, const char *path,
		 struct checked_source *source, struct arena *arena, struct error *error)
{
	AUTO_TEXT struct text text = {0};

	if (!sources_read(resolver->options.sources, resolver->image, compiled_path, path, &text,
			  error))
		return false;
	const char *kept = arena_strdup(arena, text_string(&text));

	*source = (struct checked_source){path, text_lines_split(kept, arena),
					  arena_new(arena, struct evidence), arena};
	source->evidence->text = (struct bytes){(const uint8_t *)kept, text.length};
	source->evidence->landings = arena_alloc(arena, source->lines.count + 2, 1);
	return true;
}

static bool has_checksum(struct bytes text, const uint8_t *checksum)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, text.data, text.size);
	MD5Final(digest, &context);
	return !memcmp(digest, checksum, sizeof(digest));
}

/* A checkout may have other line ends than the build had. */
static bool has_checksum_with_ends(const struct checked_source *source, const char *line_end,
				   const uint8_t *checksum)
{
	AUTO_TEXT struct text text = {0};

	vec_each(line, &source->lines) {
		bool has_return = line->length && line->text[line->length - 1] == '\r';

		text_add_bytes(&text, line->text, line->length - has_return);
		text_add(&text, line->text[line->length] ? line_end : "");
	}
	return has_checksum((struct bytes){(const uint8_t *)text_string(&text), text.length},
			    checksum);
}

static bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static size_t indentation_of(const struct text_line *line)
{
	size_t count = 0;

	while (count < line->length && is_blank(line->code[count]))
		count++;
	return count;
}

/* `column` counts bytes from 1, and is 0 if it is not known. */
static enum landing land_on(const struct text_line *line, uint32_t column)
{
	size_t indentation = indentation_of(line);

	if (indentation == line->length || (column && column <= indentation))
		return ON_NOTHING;
	if (column > line->length)
		return OFF_TOKEN;
	if (column <= 1)
		return ON_TOKEN;
	const char *at = &line->code[column - 1];

	return is_blank(*at) || (is_word_char(*at) && is_word_char(at[-1])) ? OFF_TOKEN : ON_TOKEN;
}

static void compare_rows(struct checked_source *source, const struct debug_unit *unit)
{
	struct evidence *evidence = source->evidence;
	AUTO_ARENA struct arena arena = {0};
	row_vec rows = {0};

	unit->reader->rows(unit, (struct range){0, UINT64_MAX}, &rows, &arena);
	vec_each(row, &rows) {
		if (!row->line || !row->file || !str_equal(row->file->path, source->path))
			continue;
		enum landing landing =
			row->line <= source->lines.count
				? land_on(&source->lines.items[row->line - 1], row->column)
				: ON_NOTHING;
		uint8_t *worst = &evidence->landings[MIN(row->line, source->lines.count + 1)];

		*worst = MAX(*worst, (uint8_t)landing);
		if (landing == ON_NOTHING)
			evidence->first_void_line =
				MIN(evidence->first_void_line ?: UINT32_MAX, row->line);
	}
}

void source_compare(struct checked_source *source, const struct debug_unit *unit)
{
	struct evidence *evidence = source->evidence;

	if (!unit || evidence->checksum_agrees || evidence->units.count == MAX_UNITS)
		return;
	vec_each(known, &evidence->units) {
		if (*known == unit)
			return;
	}
	vec_push(source->arena, &evidence->units, unit);
	evidence->is_assembly |= unit->language == LANGUAGE_ASSEMBLY;
	const uint8_t *checksum = unit->reader->checksum(unit, source->path);

	if (checksum) {
		evidence->checksum_agrees = has_checksum(evidence->text, checksum) ||
					    has_checksum_with_ends(source, "\n", checksum) ||
					    has_checksum_with_ends(source, "\r\n", checksum);
		evidence->checksum_differs = !evidence->checksum_agrees;
	}
	if (!evidence->checksum_agrees)
		compare_rows(source, unit);
}

/* A macro that makes a function is mostly given a part of its name: SYSCALL_DEFINE1(close, ...). */
static bool names_function(const struct text_line *line, const char *function)
{
	const char *parenthesis = memchr(line->code, '(', line->length);

	for (size_t at = 0, length; at < line->length; at += length + 1) {
		const char *word = line->code + at;

		for (length = 0; at + length < line->length && is_word_char(word[length]);)
			length++;
		if (length && memmem(function, strlen(function), word, length) &&
		    (length == strlen(function) || (at && word - 1 == parenthesis)))
			return true;
	}
	return false;
}

/* A declaration, and a macro that makes one, begin with a word. */
static bool may_begin_function(const struct text_line *line)
{
	size_t start = indentation_of(line);

	return start < line->length && is_word_char(line->code[start]);
}

static struct source_verdict verdict_of(const struct checked_source *source, enum source_fit fit,
					const char *sign)
{
	return (struct source_verdict){
		fit, arena_printf(source->arena,
				  "%s is not the file that the image was built from: %s; %s",
				  source->path, sign,
				  fit == SOURCE_WRONG
					  ? "give the matching tree with -o source=DIR"
					  : "these lines seem to be in their places, but may "
					    "have been changed")};
}

struct source_verdict source_verdict(const struct checked_source *source, const char *function,
				     uint32_t first_line, uint32_t last_line)
{
	const struct evidence *evidence = source->evidence;
	size_t past_end = source->lines.count + 1;
	size_t counts[ON_NOTHING + 1] = {0};

	if (evidence->checksum_agrees)
		return (struct source_verdict){SOURCE_FITS, NULL};
	for (size_t line = MIN(first_line, past_end); line <= MIN(last_line, past_end); line++)
		counts[evidence->landings[line]]++;
	const struct text_line *first = first_line && first_line < past_end
						? &source->lines.items[first_line - 1]
						: &(struct text_line){"", "", 0};
	bool is_misplaced = function && str_is_identifier(function) && !evidence->is_assembly &&
			    !names_function(first, function);
	/* A macro may have renamed the function, so it takes two hints to make a proof. */
	bool differs = evidence->checksum_differs || evidence->first_void_line ||
		       (is_misplaced && (!may_begin_function(first) ||
					 counts[OFF_TOKEN] > MAX(counts[ON_TOKEN], 1)));

	if (!differs)
		return (struct source_verdict){SOURCE_FITS, NULL};
	if (is_misplaced)
		return verdict_of(source, SOURCE_WRONG,
				  arena_printf(source->arena, "%s is not declared at its line %u",
					       function, first_line));
	const char *sign = evidence->checksum_differs
				   ? "its checksum differs"
				   : arena_printf(source->arena,
						  "the image has code where its line %u has none",
						  evidence->first_void_line);

	return verdict_of(source,
			  counts[ON_NOTHING] || counts[OFF_TOKEN] ? SOURCE_WRONG : SOURCE_DOUBTFUL,
			  sign);
}

static void compare_with_unit_of(struct resolver *resolver, struct checked_source *source,
				 uint32_t copy_id)
{
	struct functions *functions = &resolver->debug->functions;

	source_compare(source, routine_unit(functions, indexed_copy_routine(functions, copy_id)));
}

bool resolver_source(struct resolver *resolver, const struct listing *listing, text_line_vec *lines,
		     struct source_verdict *verdict, struct arena *arena, struct error *error)
{
	const struct indexed_file *file;
	struct checked_source source;

	if (!source_open(resolver, listing->compiled_path, listing->path, &source, arena, error))
		return false;
	if (listing->function) {
		struct copy_id_list copies =
			function_copy_ids(&resolver->debug->functions,
					  resolver_function_named(resolver, listing->function));

		for (size_t i = 0; i < copies.count && source.evidence->units.count < MAX_UNITS;
		     i++) {
			const struct source_file *home =
				indexed_copy_file(resolver, copies.items[i]);

			if (home && str_equal(home->path, listing->path))
				compare_with_unit_of(resolver, &source, copies.items[i]);
		}
	} else if (select_file(resolver, listing->path, &file, error)) {
		for (size_t i = 0; i < file->count; i++)
			compare_with_unit_of(resolver, &source, file->items[i].routine);
	}
	*lines = source.lines;
	*verdict = source_verdict(&source, listing->function, listing->first_line,
				  listing->function ? listing->last_line : UINT32_MAX);
	return true;
}
