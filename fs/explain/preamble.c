#include "fs/explain/preamble.h"

#include "resolver/base/hash.h"
#include "resolver/base/log.h"

#define BLANKS " \t"

enum {
	MAX_KEPT_BYTES = 64 << 20
};

/* What follows the word and its blanks; or NULL. */
static const char *after_word(const char *at, const char *word)
{
	if (!str_starts_with(at, word))
		return NULL;
	at += strlen(word);
	return skip_blanks(at) > at ? skip_blanks(at) : NULL;
}

static char *without_last_blanks(const char *text, struct arena *arena)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return arena_strndup(arena, text, length);
}

static bool take_build_id(struct preamble *preamble, const char *words)
{
	AUTO_ARENA struct arena arena = {0};
	size_t length = strspn(words, "0123456789abcdefABCDEF");
	const char *module = skip_blanks(words + length);

	if (!length || (*module && module == words + length))
		return false;
	module += *module == '[';
	module = *module ? arena_strndup(&arena, module, strcspn(module, "]" BLANKS)) : NULL;
	/* The kernel's begins a saved trace, which may be of another boot than the one before. */
	if (!module)
		room_forget_boot(preamble->room);
	room_check_build_id(preamble->room, module, arena_strndup(&arena, words, length));
	return true;
}

static bool take_point(struct preamble *preamble, const char *words)
{
	AUTO_ARENA struct arena arena = {0};
	const char *path = without_last_blanks(words, &arena);
	struct error error;

	if (!strchr(path, '/'))
		return false;
	if (!known_points_add_path(preamble->points, path, &error))
		log_line("the trace names the point %s: %s", path, error.text);
	return true;
}

static size_t count_words(const char *at)
{
	size_t count = 0;

	for (at = skip_blanks(at); *at; at = skip_blanks(at + strcspn(at, BLANKS)))
		count++;
	return count;
}

/* [MODULE:]SYMBOL[+OFFSET]. False for a program's PATH:OFFSET. */
static bool read_place(const char *word, struct printed_address *place, struct arena *arena)
{
	char *symbol = arena_strndup(arena, word, strcspn(word, BLANKS));
	char *sign = strchr(symbol, '+');

	*place = (struct printed_address){.has_offset = true};
	if (strchr(symbol, '/') || (sign && !printed_number(sign + 1, &place->offset)))
		return false;
	symbol[strcspn(symbol, "+%")] = '\0';
	if (strchr(symbol, ':'))
		place->module = strsep(&symbol, ":");
	place->symbol = symbol;
	return true;
}

static bool take_probe(struct preamble *preamble, const char *line)
{
	struct arena *arena = &preamble->arena;
	const char *name = line + 1 + strspn(line + 1, "0123456789");
	const char *end = name + strcspn(name, BLANKS);
	struct printed_address place;

	if (*name++ != ':' || !count_words(end))
		return false;
	const char *slash = memchr(name, '/', (size_t)(end - name));

	if (!slash)
		return false;
	if (arena->size > MAX_KEPT_BYTES)
		preamble_release(preamble);
	uint64_t key = hash_bytes(0, slash + 1, (size_t)(end - slash - 1));
	struct defined_event *event =
		memo_find(&preamble->events, key) ?: arena_new(arena, struct defined_event);

	memo_keep(&preamble->events, key, event);
	event->field_count = count_words(end) - 1;
	if (read_place(skip_blanks(end), &place, arena))
		vec_push(arena, &event->places, place);
	return true;
}

bool preamble_take(struct preamble *preamble, const char *line)
{
	struct log_prefix prefix;
	const char *words;
	bool is_taken = false;

	line = skip_blanks(read_log_prefix(line, &prefix));
	if (*line == 'p' || *line == 'r')
		is_taken = take_probe(preamble, line);
	else if (*line == '#' && (words = after_word(skip_blanks(line + 1), "build-id")))
		is_taken = take_build_id(preamble, words);
	else if (*line == '#' && (words = after_word(skip_blanks(line + 1), "point")))
		is_taken = take_point(preamble, words);
	preamble->count += is_taken;
	return is_taken;
}

const struct defined_event *preamble_find(const struct preamble *preamble, const char *name)
{
	return memo_find(&preamble->events, hash_bytes(0, name, strlen(name)));
}

void preamble_release(struct preamble *preamble)
{
	memo_release(&preamble->events);
	arena_release(&preamble->arena);
}
