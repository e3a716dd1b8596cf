/*
 * Commands survive many failures: they search paths, look for locales, and ask whether their output
 * is a terminal. The one that mattered is best known by what the command then prints, and else by
 * being the last that is not of such a kind.
 */
#include "fs/why/failures.h"

#include "fs/explain/errnos.h"

enum {
	FIRST_INTERNAL_ERRNO = 512, /* those restart a call, or are a bug if a program sees them */
	LAST_RESTART_ERRNO = 516,
	LAST_HOST_ERRNO = 255,
};

/* This machine's words for the target's error, which its C library most likely has too. */
static const char *words_of(const struct arch *arch, uint32_t error)
{
	const char *name = errno_name(arch, error);

	for (int number = 1; name && number <= LAST_HOST_ERRNO; number++) {
		if (str_equal(strerrorname_np(number) ?: "", name))
			return strerrordesc_np(number);
	}
	return NULL;
}

static bool is_in_any(const string_vec *lines, const char *words)
{
	vec_each(line, lines) {
		if (words && *words && strstr(*line, words))
			return true;
	}
	return false;
}

static struct failure *open_call_of(failure_vec *open, int32_t pid)
{
	vec_each(call, open) {
		if (call->pid == pid)
			return call;
	}
	return NULL;
}

static void take_file(struct failure *call, const struct trace_event *event, struct arena *arena)
{
	const char *text = event->field_count ? event->fields[0].text : "";

	if (*text != '"' || strlen(text) <= 2)
		return;
	const char *file = arena_strndup(arena, text + 1, strlen(text) - 2);

	/* A lookup may be tried several times. */
	if (!call->files.count || !str_equal(*vec_last(&call->files), file))
		vec_push(arena, &call->files, file);
}

/* "NR 165 (...)" at the entry, and "NR 165 = -22" at the exit. */
static void take_event(const struct trace_event *event, size_t line, failure_vec *open,
		       failure_vec *failures, struct arena *arena)
{
	struct failure *call = open_call_of(open, event->pid);
	const char *result = strstr(event->rest, " = -");
	uint64_t number;

	if (str_equal(event->name, "sys_enter") && str_starts_with(event->rest, "NR ") &&
	    read_decimal(event->rest + strlen("NR "), &number)) {
		if (!call)
			vec_push(arena, open, {.pid = event->pid});
		*(call ?: vec_last(open)) =
			(struct failure){event->pid, arena_strdup(arena, event->task), number,
					 .start = event->nanoseconds, .first_line = line};
	} else if (call && str_starts_with(event->name, FILE_NAME_EVENT)) {
		take_file(call, event, arena);
	} else if (call && str_equal(event->name, "sys_exit")) {
		call->end = event->nanoseconds;
		call->end_line = line;
		if (result && read_decimal(result + strlen(" = -"), &number) &&
		    number <= MAX_ERRNO &&
		    (number < FIRST_INTERNAL_ERRNO || number > LAST_RESTART_ERRNO)) {
			call->error = (uint32_t)number;
			vec_push(arena, failures, *call);
		}
		*call = open->items[--open->count];
	}
}

failure_vec failures_of(const struct run *run, const struct arch *arch, struct arena *arena)
{
	AUTO_FREE struct trace_line *line = xcalloc(1, sizeof(*line));
	failure_vec failures = {0};
	failure_vec open = {0};

	for (size_t i = 0; i < run->trace.count; i++) {
		if (trace_line_parse(run->trace.items[i], line) == LINE_EVENT)
			take_event(&line->event, i, &open, &failures, arena);
	}
	vec_each(failure, &failures)
		failure->is_reported = is_in_any(&run->said, words_of(arch, failure->error));
	return failures;
}

static bool is_looked_for_in_vain(const char *file)
{
	static const char *const parts[] = {"/locale",	 "/gconv",	  "/ld.so",   ".so",
					    "/nscd",	 "/glibc-hwcaps", "/selinux", "/terminfo",
					    "/etc/mtab", "/etc/fstab"};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (strstr(file, parts[i]))
			return true;
	}
	return false;
}

static bool is_often_harmless(const struct arch *arch, uint32_t error)
{
	static const char *const names[] = {"ENOTTY", "ECHILD", "EAGAIN",
					    "EINTR",  "ESPIPE", "ENOSYS"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (errno_named(arch, names[i]) == error)
			return true;
	}
	return false;
}

static int weight_of(const struct failure *failure, const struct run *run,
		     const struct question *question, const struct arch *arch)
{
	int weight = failure->is_reported ? 8 : is_often_harmless(arch, failure->error) ? -4 : 0;
	bool is_named = false;
	bool is_routine = false;

	vec_each(file, &failure->files) {
		is_named |= is_in_any(&run->said, *file) || is_in_any(&question->words, *file);
		is_routine |= is_looked_for_in_vain(*file);
	}
	/* A file that nobody has mentioned was most likely optional. */
	if (!is_named && failure->files.count && failure->error == errno_named(arch, "ENOENT"))
		weight -= is_routine ? 3 : 1;
	return weight + (is_named && failure->is_reported);
}

const struct failure *failure_that_mattered(const failure_vec *failures, const struct run *run,
					    const struct question *question,
					    const struct arch *arch, uint32_t error)
{
	const struct failure *best = NULL;
	int best_weight = 0;
	bool is_reported = false;

	for (uint32_t number = 1; number <= LAST_HOST_ERRNO; number++)
		is_reported |= is_in_any(&run->said, words_of(arch, number));
	vec_each(failure, failures) {
		int weight = weight_of(failure, run, question, arch);
		/* An error that the command prints and no call has returned came another way. */
		bool may_matter = error ? failure->error == error
					: failure->is_reported ||
						  (run->status && !is_reported && weight > -3);

		if (may_matter && (!best || weight >= best_weight)) {
			best = failure;
			best_weight = weight;
		}
	}
	return best;
}
