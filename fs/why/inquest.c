/*
 * Probes are slow to add and remove, so only a few hundred are used at once. Three runs narrow the
 * kernel down to that:
 *
 *   1. The system calls show which one failed. The function tracer, if the kernel has it, shows
 *      what that one called, through pointers and into modules.
 *   2. Each function whose result could have become the system call's gets a return probe.
 *   3. Those that returned the error get their paths, which lead to its origin.
 *
 * If all the suspects' paths are few enough, the second run is the last. Without the function
 * tracer, each run gets past one call through a pointer. Without code there is no third step, and
 * the second is repeated further in.
 */
#include "fs/why/inquest.h"

#include <ctype.h>
#include <inttypes.h>

#include "fs/explain/calls.h"
#include "fs/explain/errnos.h"
#include "fs/explain/story_output.h"
#include "fs/why/finding.h"
#include "fs/why/probe_plan.h"
#include "fs/why/trail.h"

enum {
	MOST_SUSPECTS = 160,
	MOST_PROBES = 600, /* for paths that are known to be needed */
	FEW_PROBES = 240,  /* for those that only may be */
};

struct inquest {
	struct reading_room *room;
	const struct arch *arch;
	struct casebook casebook;
	struct suspects suspects;
	struct calls *calls;
	struct arena arena;

	uint32_t error; /* 0 until it is known */
	failure_vec failures;
	const struct failure *failure; /* of the latest run, or NULL */
	struct suspect *system_call;
	suspect_vec failed;	   /* in the order of their last returns */
	const struct story *story; /* of the latest run's last call that failed so, or NULL */
	bool has_paths;		   /* that run had some */
	trail returns;		   /* of that run, in a kernel without code */
};

static bool has_episode_in_question(const struct inquest *inquest, const struct story *story)
{
	const char *function = inquest->casebook.question.function;

	function = strrchr(function, ':') ? strrchr(function, ':') + 1 : function;
	vec_each(episode, &story->episodes) {
		if (episode->has_origin && (str_equal(episode->function, function) ||
					    str_equal(story->chart->body.symbol->name, function)))
			return true;
	}
	return false;
}

static void note_failed(struct inquest *inquest, struct suspect *suspect)
{
	if (!suspect || suspect->has_failed)
		return;
	vec_push(&inquest->arena, &inquest->failed, suspect);
	suspect->has_failed = true;
}

static void note_story(struct inquest *inquest, const struct story *story)
{
	bool is_in_function = inquest->casebook.question.function;
	const struct target *target = story->facts->followed->target;

	inquest->has_paths |= story->has_entry;
	vec_each(scene, &story->scenes) {
		if (scene->kind == SCENE_CALL)
			note_story(inquest, scene->story);
	}
	if (!story->error || (inquest->error && story->error != inquest->error))
		return;
	note_failed(inquest,
		    suspect_numbered(&inquest->suspects, target, story->chart->body.routine));
	if (story->has_entry && (!is_in_function || has_episode_in_question(inquest, story)))
		inquest->story = story;
}

static void on_story(void *context, const struct story *story, struct arena *arena)
{
	struct inquest *inquest = context;

	arena_adopt(&inquest->arena, arena);
	note_story(inquest, story);
}

static void read_events(struct inquest *inquest, const struct run *run,
			const struct failure *failure)
{
	AUTO_FREE struct trace_line *line = xcalloc(1, sizeof(*line));

	for (size_t i = failure ? failure->first_line : 0;
	     i < (failure ? failure->end_line : run->trace.count); i++) {
		enum line_kind kind = trace_line_parse(run->trace.items[i], line);

		if (kind == LINE_LOSS || kind == LINE_GARBLED)
			calls_note_loss(inquest->calls);
		if (kind != LINE_EVENT || (failure && line->event.pid != failure->pid))
			continue;
		if (str_starts_with(line->event.name, CALLEE_EVENT))
			suspects_learn_callee(&inquest->suspects, &line->event);
		else if (str_starts_with(line->event.name, RETURN_EVENT))
			note_failed(inquest, trail_take(&inquest->returns, &inquest->suspects,
							&line->event, inquest->error));
		else if (line->event.is_probe)
			calls_take(inquest->calls, &line->event);
	}
	calls_note_loss(inquest->calls);
}

/* A later run must fail as the first did. */
static const struct failure *same_failure(struct inquest *inquest, const struct run *run)
{
	const struct failure *first = inquest->failure;
	failure_vec alike = {0};

	inquest->failures = failures_of(run, inquest->arch, &inquest->arena);
	vec_each(failure, &inquest->failures) {
		if (!first || failure->number == first->number)
			vec_push(&inquest->arena, &alike, *failure);
	}
	return failure_that_mattered(&alike, run, &inquest->casebook.question, inquest->arch,
				     inquest->error);
}

/* False if it has not failed in the way that is asked about. */
static bool read_run(struct inquest *inquest, const struct run *run)
{
	const struct failure *failure = NULL;

	inquest->story = NULL;
	inquest->has_paths = false;
	inquest->returns.count = 0;
	if (!inquest->casebook.question.function) {
		failure = same_failure(inquest, run);
		if (!failure)
			return false;
		inquest->failure = failure;
		inquest->error = failure->error;
	}
	struct suspect *system_call = suspects_learn_calls(&inquest->suspects, run, failure);

	if (failure && !inquest->system_call)
		inquest->system_call =
			system_call ?: suspect_of_system_call(&inquest->suspects, failure->number);
	vec_each(watched, &run->watched)
		plan_recall(&inquest->suspects, *watched);
	read_events(inquest, run, failure);
	return failure || inquest->story;
}

static void add_failure(struct inquest *inquest, const struct failure *failure,
			const struct suspect *routine)
{
	struct text *output = &inquest->room->output;
	const char *name = routine ? strstr(routine->symbol->name, "sys_") : NULL;

	if (name)
		add_harmless(output, name + strlen("sys_"));
	else
		text_printf(output, "system call %" PRIu64, failure->number);
	text_add(output, "(");
	vec_each(file, &failure->files) {
		text_add(output, file == failure->files.items ? "\"" : ", \"");
		add_harmless(output, *file);
		text_add(output, "\"");
	}
	text_add(output, ") = ");
	add_error(output, room_target(inquest->room, NULL), failure->error);
	text_add(output, ", in ");
	add_harmless(output, failure->task);
	text_printf(output, "-%" PRId32 "\n", failure->pid);
}

static void add_failed_functions(struct inquest *inquest)
{
	struct text *output = &inquest->room->output;

	vec_each(suspect, &inquest->failed) {
		text_add(output, suspect == inquest->failed.items
					 ? "these functions returned it, the first of them first: "
					 : ", ");
		add_harmless(output, (*suspect)->symbol->name);
	}
	text_add(output, inquest->failed.count ? "\n" : "");
}

static enum inquest_outcome report(struct inquest *inquest, const char *shortfall)
{
	struct text *output = &inquest->room->output;
	link_vec chain = finding_chain(inquest->story, &inquest->arena);
	bool is_found = chain.count && finding_is_origin(&chain);
	bool has_chain = chain.count || inquest->returns.count;

	if (chain.count)
		finding_print(inquest->room, &chain);
	else if (has_chain)
		trail_print(inquest->room, &inquest->returns, inquest->error);
	if (inquest->failure) {
		text_add(output, has_chain ? "  returned by " : "the call that failed is ");
		add_failure(inquest, inquest->failure, inquest->system_call);
	}
	if (!has_chain)
		add_failed_functions(inquest);
	if (!is_found && *shortfall) {
		add_harmless(output, shortfall);
		text_add(output, "\n");
	}
	return is_found ? INQUEST_FOUND : INQUEST_INCOMPLETE;
}

static enum inquest_outcome report_no_failure(struct inquest *inquest, const struct run *run)
{
	enum {
		LISTED = 8
	};
	const struct question *question = &inquest->casebook.question;
	struct text *output = &inquest->room->output;
	size_t count = inquest->failures.count;

	if (run != inquest->casebook.runs.items)
		return report(
			inquest,
			"the command did not fail in that way again, so the search ends here");
	if (question->function) {
		add_harmless(output, question->function);
		text_add(output, inquest->has_paths
					 ? " ran, and was not seen to return such an error\n"
					 : " did not run in the command's processes\n");
		return INQUEST_INCOMPLETE;
	}
	if (inquest->error || run->status)
		text_add(output, inquest->error
					 ? "no system call failed with that error"
					 : "no failed system call explains the command's failure");
	else
		text_add(output, "the command has succeeded");
	text_add(output, count ? "; --errno picks one of these, which were the last to fail:\n"
			       : "; --in FUNCTION looks at one that runs in another way\n");
	for (size_t i = count - MIN(count, LISTED); i < count; i++) {
		const struct failure *failure = &inquest->failures.items[i];

		text_add(output, "  ");
		add_failure(inquest, failure,
			    suspect_of_system_call(&inquest->suspects, failure->number));
	}
	return INQUEST_INCOMPLETE;
}

/* NULL for a function of the kernel itself, or of none. Fails if several modules have it. */
static bool find_module(struct inquest *inquest, const char *function, const char **module,
			struct error *error)
{
	struct catalog *catalog = inquest->room->catalog;

	if (resolver_function_called(room_target(inquest->room, NULL)->resolver, function) !=
	    NO_INDEX)
		return true;
	u32_vec found = catalog_modules_with_function(catalog, function, false, &inquest->arena);

	if (found.count)
		*module = catalog_modules(catalog)->files.items[found.items[0]].name;
	return found.count < 2 ||
	       error_fail(error, ENOENT, "%zu modules have a %s: say which, as in %s:%s",
			  found.count, function, *module, function);
}

/* "MODULE:FUNCTION", or a function of the kernel or of any module. */
static bool plan_function_in_question(struct inquest *inquest, struct probe_plan *plan,
				      suspect_vec *routines, struct error *error)
{
	const char *function = inquest->casebook.question.function;
	const char *colon = strchr(function, ':');
	const char *module =
		colon ? arena_strndup(&inquest->arena, function, (size_t)(colon - function)) : NULL;

	if (!colon && !find_module(inquest, function, &module, error))
		return false;
	const struct target *target = room_target(inquest->room, module);

	if (!target)
		return error_fail(error, ENOENT, "%s", room_problem(inquest->room));
	return plan_function(plan, target, colon ? colon + 1 : function, routines, error);
}

/* Returns whether all of them have fitted. */
static bool plan_paths(struct probe_plan *plan, const suspect_vec *suspects, size_t first,
		       size_t most)
{
	bool is_whole = true;

	for (size_t i = first; i < suspects->count; i++)
		is_whole &= plan_path(plan, suspects->items[i], most);
	return is_whole;
}

static void add_once(struct inquest *inquest, suspect_vec *list, struct suspect *suspect)
{
	vec_each(other, list) {
		if (*other == suspect)
			return;
	}
	if (suspect)
		vec_push(&inquest->arena, list, suspect);
}

static bool has_code(const struct inquest *inquest)
{
	return target_has_code(room_target(inquest->room, NULL));
}

static bool plan_search(struct inquest *inquest, struct probe_plan *plan, struct error *error)
{
	const struct casebook *casebook = &inquest->casebook;
	size_t runs_left = casebook->question.runs - casebook->runs.count;
	suspect_vec suspects = {0};

	plan_system_calls(plan, !casebook->runs.count && runs_left > 1);
	if (casebook->question.function &&
	    !plan_function_in_question(inquest, plan, &suspects, error))
		return false;
	size_t planned = suspects.count;

	vec_each(suspect, &inquest->failed)
		add_once(inquest, &suspects, *suspect);
	add_once(inquest, &suspects, inquest->system_call);
	size_t needed = suspects.count;
	size_t length = plan->text.length;
	size_t probe_count = plan->probe_count;

	suspects_widen(&inquest->suspects, &suspects, MAX(needed, MOST_SUSPECTS));
	if (has_code(inquest)) {
		plan_paths(plan, &(suspect_vec){suspects.items, needed, needed}, planned,
			   MOST_PROBES);
		if (plan_paths(plan, &suspects, needed,
			       MAX(FEW_PROBES, plan->probe_count + FEW_PROBES / 2)) ||
		    runs_left == 1 || planned)
			return true;
	}
	text_truncate(&plan->text, length);
	plan->probe_count = probe_count;
	vec_each(suspect, &suspects)
		plan_return(plan, *suspect);
	return true;
}

static const char *dead_end_of_trail(struct inquest *inquest)
{
	suspect_vec suspects = {0};

	if (!inquest->system_call)
		return "a snapshot has no code, and the function tracer has not shown this call: "
		       "mount the kernel's boot image or its vmlinux";
	add_once(inquest, &suspects,
		 inquest->returns.count ? trail_end(&inquest->returns) : inquest->system_call);
	suspects_widen(&inquest->suspects, &suspects, MOST_SUSPECTS);
	vec_each(suspect, &suspects) {
		if (!(*suspect)->was_watched)
			return NULL;
	}
	return "a snapshot has no code: the boot image would give the instruction, and the vmlinux "
	       "the line";
}

/* Why the search is over; "" if the answer says so itself; NULL if another run may get further. */
static const char *dead_end(struct inquest *inquest)
{
	if (!has_code(inquest))
		return dead_end_of_trail(inquest);
	link_vec chain = finding_chain(inquest->story, &inquest->arena);

	if (!chain.count && inquest->system_call && !inquest->has_paths)
		return NULL;
	if (!chain.count)
		return "no function of it that takes a probe was seen to return the error";
	const struct story *deepest = vec_last(&chain)->story;

	if (deepest->origin.kind != ORIGIN_CALLEE)
		return "";
	const struct target *target = deepest->facts->followed->target;

	if (deepest->origin.callee)
		return suspect_refusal(&inquest->suspects, target, deepest->origin.callee);
	const char *module =
		suspect_numbered(&inquest->suspects, target, deepest->chart->body.routine)
			->absent_module;

	return module ? arena_printf(
				&inquest->arena,
				"it has called into the module %s, which this tree lacks: mount "
				"with -o modules=DIR",
				module)
		      : NULL;
}

static enum inquest_outcome take_step(struct inquest *inquest, struct error *error)
{
	const struct casebook *casebook = &inquest->casebook;

	vec_each(run, &casebook->runs) {
		if (!read_run(inquest, run))
			return report_no_failure(inquest, run);
	}
	const char *end = casebook->runs.count ? dead_end(inquest) : NULL;

	if (end)
		return report(inquest, end);
	if (casebook->runs.count >= casebook->question.runs)
		return report(inquest, arena_printf(&inquest->arena, "--runs %zu may get further",
						    casebook->runs.count + 2));
	struct probe_plan plan = {.suspects = &inquest->suspects};
	bool is_planned = plan_search(inquest, &plan, error);

	text_truncate(&inquest->room->output, 0);
	text_add(&inquest->room->output, text_string(&plan.text));
	text_release(&plan.text);
	return is_planned ? INQUEST_GOES_ON : INQUEST_MISUSED;
}

/* EINVAL, -einval or 22. */
static bool read_error(struct inquest *inquest, struct error *error)
{
	const char *typed = inquest->casebook.question.error;
	uint64_t number;

	if (!typed)
		return true;
	char *name = arena_strdup(&inquest->arena, typed + (*typed == '-'));
	const char *end = read_decimal(name, &number);

	for (char *at = name; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	inquest->error = end && !*end && number <= MAX_ERRNO ? (uint32_t)number
							     : errno_named(inquest->arch, name);
	return inquest->error ||
	       error_fail(error, EINVAL,
			  "--errno takes a name such as EINVAL, or its number, not '%s'", typed);
}

enum inquest_outcome inquest_step(struct reading_room *room, const char *casebook_path,
				  struct error *error)
{
	const struct image *image = room_target(room, NULL)->image;
	struct inquest inquest = {room, image->arch, .suspects.room = room,
				  .calls = calls_create(room)};
	enum inquest_outcome outcome = INQUEST_MISUSED;

	calls_listen(inquest.calls, on_story, &inquest);
	if (image->kind != IMAGE_KERNEL)
		error_set(error, EINVAL, "%s is no kernel, and only a kernel's calls are searched",
			  image->path);
	else if (casebook_read(casebook_path, &inquest.casebook, error) &&
		 read_error(&inquest, error))
		outcome = take_step(&inquest, error);
	calls_destroy(inquest.calls);
	suspects_release(&inquest.suspects);
	arena_release(&inquest.casebook.arena);
	arena_release(&inquest.arena);
	return outcome;
}
