#include "fs/why/casebook.h"

#include <stdio.h>

/* What follows a word and a blank; NULL if the line begins otherwise. */
static char *after(char *line, const char *word)
{
	return str_starts_with(line, word) && line[strlen(word)] == ' ' ? line + strlen(word) + 1
									: NULL;
}

static void take_question(struct casebook *casebook, char *line)
{
	struct question *question = &casebook->question;
	struct arena *arena = &casebook->arena;
	const char *rest;

	if ((rest = after(line, "#runs")))
		question->runs = (uint32_t)strtoul(rest, NULL, 10);
	else if ((rest = after(line, "#errno")))
		question->error = arena_strdup(arena, rest);
	else if ((rest = after(line, "#in")))
		question->function = arena_strdup(arena, rest);
	else if ((rest = after(line, "#word")))
		vec_push(arena, &question->words, arena_strdup(arena, rest));
}

static void take_section(struct run *run, char *rest, struct arena *arena)
{
	const char *module = strsep(&rest, " ");
	const char *name = strsep(&rest, " ");
	uint64_t address;

	if (rest && read_hex(rest, &address) && address)
		vec_push(arena, &run->sections,
			 {str_equal(module, "-") ? NULL : arena_strdup(arena, module),
			  arena_strdup(arena, name), address});
}

/* As the tracer prints it with the option `raw`, which spares the target the names. */
static bool take_call(struct run *run, const char *at, struct arena *arena)
{
	struct traced_call call;
	uint64_t pid;
	uint64_t cpu;

	if (!(at = read_decimal(at, &pid)) || !(at = read_decimal(skip_blanks(at), &cpu)) ||
	    !(at = read_decimal(skip_blanks(at), &call.nanoseconds)) ||
	    !(at = read_hex(skip_blanks(at), &call.function)) ||
	    !read_hex(skip_blanks(at), &call.caller))
		return false;
	call.pid = (int32_t)pid;
	vec_push(arena, &run->calls, call);
	return true;
}

enum part {
	PART_NOTES,
	PART_CALLS,
	PART_TRACE,
};

static void take_record(struct run *run, char *line, enum part *part, struct arena *arena)
{
	char *rest;

	if (*part == PART_TRACE)
		vec_push(arena, &run->trace, arena_strdup(arena, line));
	else if (str_equal(line, "#calls") || str_equal(line, "#trace"))
		*part = str_equal(line, "#calls") ? PART_CALLS : PART_TRACE;
	else if (*part == PART_CALLS)
		take_call(run, line, arena);
	else if ((rest = after(line, "#status")))
		run->status = (int)strtol(rest, NULL, 10);
	else if ((rest = after(line, "#said")))
		vec_push(arena, &run->said, arena_strdup(arena, rest));
	else if ((rest = after(line, "#loaded")))
		take_section(run, rest, arena);
	else if ((rest = after(line, "#watch")))
		vec_push(arena, &run->watched, arena_strdup(arena, rest));
}

bool casebook_read(const char *path, struct casebook *casebook, struct error *error)
{
	FILE *file = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	enum part part = PART_NOTES;
	size_t room = 0;

	if (!file)
		return error_fail(error, errno, "%s: %s", path, strerror(errno));
	bool is_known = getline(&line, &room, file) > 0 && str_equal(line, "#casebook 1\n");

	while (is_known && getline(&line, &room, file) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		if (str_equal(line, "#run")) {
			vec_push(&casebook->arena, &casebook->runs, {.status = -1});
			part = PART_NOTES;
		} else if (casebook->runs.count) {
			take_record(vec_last(&casebook->runs), line, &part, &casebook->arena);
		} else {
			take_question(casebook, line);
		}
	}
	fclose(file);
	return is_known ||
	       error_fail(error, EINVAL,
			  "%s is not from this version of `apply why`, which --why serves", path);
}
