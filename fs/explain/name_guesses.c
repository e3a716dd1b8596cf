/*
 * A name is a description, such as vfs_read_L12, and often a hash of the request. A hash cannot be
 * undone, but few requests without arguments fit a description. So each of those is named anew,
 * until one gets the name in question.
 */
#include "fs/explain/name_guesses.h"

#include "fs/event/boot_plan.h"
#include "fs/event/event_name.h"
#include "fs/explain/printed.h"
#include "resolver/base/path.h"

enum {
	HASH_LENGTH = 8,
	/* Where a long name has lost its line's number, this many are tried. */
	LINES_TO_TRY = 2000,
};

static const size_t name_limits[] = {MAX_EVENT_NAME, BOOTCONFIG_NAME_LIMIT};

struct guessing {
	const struct target *target;
	const char *name;
	const char *description; /* without the module and the hash */
	bool is_hashed;
	bool may_be_cut;
	bool has_guess;
	struct guess *guess;
	struct arena *arena;
};

static bool gives_name(const struct guessing *guessing, const struct request *request,
		       uint32_t line)
{
	AUTO_ARENA struct arena arena = {0};
	struct query query = {.request = *request};
	struct answer answer = {guessing->target, &query, NULL, &arena};
	struct site site = {.function = request->function, .relative_line = line};

	for (size_t i = 0; i < COUNT_OF(name_limits); i++) {
		if (str_equal(event_stem(&answer, &site, name_limits[i]), guessing->name))
			return true;
	}
	return false;
}

static void try_request(struct guessing *guessing, struct request request, uint32_t line,
			bool is_described)
{
	if (guessing->guess->is_proven)
		return;
	bool is_proven = gives_name(guessing, &request, line);

	if (is_proven || (is_described && !guessing->has_guess)) {
		*guessing->guess = (struct guess){request, is_proven};
		guessing->has_guess = true;
	}
}

static bool read_suffix(const char *suffix, const char *mark, uint64_t *number)
{
	const char *end =
		str_starts_with(suffix, mark) ? read_decimal(suffix + strlen(mark), number) : NULL;

	return end && !*end && *number <= UINT32_MAX;
}

static void try_line(struct guessing *guessing, struct request request, uint32_t line,
		     bool is_described)
{
	request.kind = POINT_LINE;
	request.line = line;
	try_request(guessing, request, line, is_described);
	request.kind = POINT_LINES;
	request.line = 0;
	try_request(guessing, request, line, false);
}

/* `suffix` is what follows the function's name in the description. */
static void try_points(struct guessing *guessing, struct request request, const char *suffix)
{
	uint64_t number;
	bool is_whole = !guessing->may_be_cut;

	try_request(guessing, request, 0, is_whole && !*suffix);
	request.kind = POINT_RETURN;
	try_request(guessing, request, 0, str_equal(suffix, "__return"));
	if (is_whole && read_suffix(suffix, "_L", &number))
		try_line(guessing, request, (uint32_t)number, true);
	for (uint32_t line = 0; !is_whole && line < LINES_TO_TRY && !guessing->guess->is_proven;
	     line++)
		try_line(guessing, request, line, false);
	request.kind = POINT_OFFSET;
	if (read_suffix(suffix, "_", &request.offset))
		try_request(guessing, request, 0, false);
}

/* What follows the words in the description, where anything odd in them is '_'; or NULL. */
static const char *suffix_after(const struct guessing *guessing, const char *words)
{
	const char *at = guessing->description;

	at += is_digit(*words) && *at == '_' && !guessing->target->image->module_name;
	for (; *words && *at; words++, at++) {
		if (*at != (is_word_char(*words) ? *words : '_'))
			return NULL;
	}
	return !*words || guessing->may_be_cut ? at : NULL;
}

static bool may_be_suffix(const char *suffix)
{
	return !*suffix || (*suffix == '_' && (!suffix[1] || suffix[1] == 'L' || suffix[1] == '_' ||
					       is_digit(suffix[1])));
}

static void try_function(struct guessing *guessing, const char *function)
{
	struct resolver *resolver = guessing->target->resolver;
	const char *suffix = suffix_after(guessing, function);

	if (!suffix || !may_be_suffix(suffix))
		return;
	uint32_t number = resolver_function_named(resolver, function);

	try_points(guessing, (struct request){.function = function}, suffix);
	if (guessing->guess->is_proven || number == NO_INDEX)
		return;
	definition_vec definitions = resolver_definitions(resolver, number, guessing->arena);

	vec_each(definition, &definitions)
		try_points(guessing,
			   (struct request){.function = function, .file = definition->file},
			   suffix);
}

static void try_functions(struct guessing *guessing)
{
	const struct resolver *resolver = guessing->target->resolver;
	char *start = arena_strdup(guessing->arena, guessing->description);

	for (char *end = strchr(start, '\0'); end; end = strrchr(start, '_')) {
		*end = '\0';
		uint32_t function = resolver_function_named(resolver, start);

		if (function != NO_INDEX)
			try_function(guessing, resolver_function_name(resolver, function));
	}
	/* Only a hashed name can have been cut, or have lost characters. */
	for (uint32_t i = 0; guessing->is_hashed && !guessing->guess->is_proven &&
			     i < resolver_function_count(resolver);
	     i++)
		try_function(guessing, resolver_function_name(resolver, i));
}

static void try_files(struct guessing *guessing)
{
	struct resolver *resolver = guessing->target->resolver;
	const char *last = strrchr(guessing->description, '_');
	uint64_t line;

	if (!last || !read_suffix(last, "_L", &line))
		return;
	for (uint32_t i = 0; i < resolver_file_count(resolver); i++) {
		const char *path = resolver_file_path(resolver, i);
		struct request request = {POINT_FILE_LINE, .file = path, .line = (uint32_t)line};

		if (suffix_after(guessing, path_base(path)) != last)
			continue;
		/* A query may give any part of the path that is long enough. */
		for (const char *slash = path - 1; slash; slash = strchr(slash + 1, '/')) {
			request.file = slash + 1;
			try_request(guessing, request, 0, request.file == path);
		}
	}
}

static void try_markers(struct guessing *guessing)
{
	const struct resolver *resolver = guessing->target->resolver;

	for (uint32_t i = 0; i < resolver_marker_count(resolver); i++) {
		struct marker_name marker = resolver_marker(resolver, i);

		try_request(
			guessing,
			(struct request){POINT_MARKER, marker.name, .provider = marker.provider}, 0,
			false);
	}
}

static bool cut_hash(char *name)
{
	size_t length = strlen(name);
	char *hash = name + length - MIN(length, HASH_LENGTH + strlen("__"));

	if (hash == name || !str_starts_with(hash, "__") ||
	    strspn(hash + strlen("__"), "0123456789abcdef") != HASH_LENGTH)
		return false;
	*hash = '\0';
	return true;
}

bool guess_request(const struct target *target, const char *name, const char *symbol,
		   struct guess *guess, struct arena *arena)
{
	const char *module = target->image->module_name;
	const char *prefix = module ? arena_printf(arena, "%s__", module) : "";
	struct guessing guessing = {target, name, .guess = guess, .arena = arena};

	*guess = (struct guess){0};
	if (!str_starts_with(name, prefix))
		return false;
	char *description = arena_strdup(arena, name + strlen(prefix));

	guessing.description = description;
	guessing.is_hashed = cut_hash(description);
	try_markers(&guessing);
	try_functions(&guessing);
	if (!guess->is_proven && symbol && guessing.is_hashed)
		try_function(&guessing, arena_strdup(arena, symbol));
	if (!guessing.has_guess && guessing.is_hashed)
		try_files(&guessing);
	for (size_t i = 0; i < COUNT_OF(name_limits); i++)
		guessing.may_be_cut |= strlen(name) == name_limits[i] - ORDINAL_ROOM;
	if (!guess->is_proven && guessing.is_hashed && guessing.may_be_cut)
		try_functions(&guessing);
	return guessing.has_guess;
}
