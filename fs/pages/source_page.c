/* `source`: numbered lines, with a mark on those that have a point. */
#include "fs/pages/pages.h"
#include "resolver/base/escaping.h"

/* How far past a function's last line with code its closing brace is looked for. */
enum {
	MAX_TRAILING_LINES = 200
};

/* The DWARF does not say where a function ends, so braces do. One made by a macro has none. */
static uint32_t closing_line(const struct listing *listing, const text_line_vec *lines)
{
	int64_t depth = 0;

	for (uint32_t number = MAX(listing->first_line, 1);
	     number <= lines->count && number <= listing->last_line + MAX_TRAILING_LINES;
	     number++) {
		const struct text_line *line = &lines->items[number - 1];

		for (size_t i = 0; i < line->length; i++)
			depth += (line->code[i] == '{') - (line->code[i] == '}');
		if (number >= listing->last_line && (depth <= 0 || *line->code == '}'))
			return number;
	}
	return listing->last_line;
}

static void add_comment(struct text *text, const char *comment)
{
	text_add(text, "# ");
	text_add_clean(text, comment);
	text_add(text, "\n");
}

static void add_line_text(struct text *text, struct text_line line)
{
	line.length -= line.length && line.text[line.length - 1] == '\r';
	if (line.length)
		text_add(text, "\t");
	add_harmless_bytes(text, line.text, line.length);
}

static void add_rows(const struct listing *listing, const text_line_vec *lines,
		     struct line_range range, struct text *text)
{
	uint32_t base = listing->function ? listing->first_line : 0;
	uint64_t end = listing->function ? closing_line(listing, lines) : lines->count;
	uint64_t first = MAX((uint64_t)base + range.first, 1);
	uint64_t last = MAX(end, listing->last_line);
	size_t next = partition_point(listing->lines.items, listing->lines.count, listed,
				      listed->line < first);
	bool has_misleading_line = false;

	if (!range.is_open_ended)
		last = MIN(last, (uint64_t)base + range.last);
	for (uint64_t number = first; number <= last; number++) {
		bool has_point =
			next < listing->lines.count && listing->lines.items[next].line == number;
		bool may_mislead = has_point && listing->lines.items[next].may_mislead;
		struct text_line line = {"", "", 0};

		next += has_point;
		has_misleading_line |= may_mislead;
		if (number <= lines->count)
			line = lines->items[number - 1];
		else if (!has_point)
			continue;
		text_printf(text, "%5u%s", (uint32_t)number - base,
			    may_mislead ? " *!"
			    : has_point ? " *"
					: "");
		add_line_text(text, line);
		text_add(text, "\n");
	}
	if (has_misleading_line)
		add_comment(text,
			    "! a probe here can fire though the line has not run: see its why");
}

static bool add_listing(const struct target *target, const struct listing *listing,
			struct line_range range, struct text *text, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	struct source_verdict verdict = {0};
	text_line_vec lines = {0};

	add_comment(text, listing->function ? arena_printf(&arena, "%s at %s:%u", listing->function,
							   listing->path, listing->first_line)
					    : listing->path);
	if (!resolver_source(target->resolver, listing, &lines, &verdict, &arena, error)) {
		if (error->code != ENOENT)
			return false;
		add_comment(text, error->text);
	}
	if (verdict.reason)
		add_comment(text, verdict.reason);
	if (verdict.fit == SOURCE_WRONG)
		lines.count = 0;
	add_rows(listing, &lines, range, text);
	return true;
}

bool add_source(const struct target *target, const struct request *request, struct line_range range,
		struct text *text, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	struct request detailed = *request;
	listing_vec listings = {0};

	detailed.detail = DETAIL_FULL;
	if (!resolver_listings(target->resolver, &detailed, &listings, &arena, error))
		return false;
	if (!listings.count)
		add_comment(text, arena_printf(&arena, "the image has no line numbers for %s",
					       request->function));
	vec_each(listing, &listings) {
		if (!add_listing(target, listing, range, text, error))
			return false;
	}
	return true;
}
