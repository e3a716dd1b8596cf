/* What the witnesses say of the line that decided on an error. For blame.c, which weighs them. */
#pragma once

#include "resolver/path/replay.h"

/* By steps of a replay. */
struct decision {
	int32_t constant;
	uint32_t made;	/* which loaded that */
	uint32_t step;	/* the branch or the conditional move; NO_INDEX if nothing could have
			   differed */
	uint32_t facts; /* the term that it went by, or NO_TERM */
	u32_vec unseen; /* nodes of later branches, in detours, that may have decided instead */
	uint32_t after_unseen; /* the step that follows those */
};

/* The witnesses, as one function sees them. */
struct hearing {
	struct replayer *replayer;
	const struct decision *decision;
	uint32_t step;	      /* of the branch; or of the constant, if there is none */
	size_t scenes_before; /* that step */
	struct copy *copy;
	const struct outline *outline;
	uint32_t test_line;   /* of the branch */
	uint32_t made_line;   /* of the constant; 0 if its row says nothing here */
	bool is_inner;	      /* the branch is in a function that is inlined at `test_line` */
	bool is_called_first; /* and that call stands where the first word of a condition would */
	/* NULL for the function's name and braces, and for a line of 0. */
	const struct outline_line *test, *made;
	const struct outline_line
		*head; /* the test whose body the constant's line is in; or NULL */
};

struct copy_line place_of_step(struct replayer *replayer, uint32_t step);
/* For the function that `test` is in. */
struct hearing hearing_open(struct replayer *replayer, const struct decision *decision,
			    struct copy_line test);

const struct outline_line *statement_at(const struct hearing *hearing, uint32_t line);
/* The next that is not in its body, or NULL. */
const struct outline_line *statement_after(const struct hearing *hearing,
					   const struct outline_line *statement);
bool statement_has_body(const struct outline *outline, const struct outline_line *statement);

/* The last statement of the function before a scene, in the same call of it; or NULL. */
const struct scene *hearing_line_before(const struct hearing *hearing, const struct scene *scene);
/* The first line of a function from a scene on, in the same call; or 0. */
uint32_t hearing_line_from(const struct hearing *hearing, const struct scene *scene,
			   const struct copy *copy);
/* The last scene of a statement, near the decision; or NULL. */
const struct scene *hearing_passed(const struct hearing *hearing,
				   const struct outline_line *statement);

/* Whether the path bears out that the branch is its row's. `last` is the line before the branch. */
bool hearing_came_to_test(const struct hearing *hearing, const struct scene *last);

enum naming_verdict {
	SOURCE_IS_ABSENT,
	SOURCE_NAMES_IT,
	SOURCE_LACKS_IT,
};

/* Whether the text of a function names the error. */
enum naming_verdict source_names_error(const struct hearing *hearing);
/* Whether the line of the constant, or that of the test or the next, has it as more than a
 * comparand. */
enum naming_verdict decision_is_written(struct replayer *replayer, const struct decision *decision);
/* The only line of the `switch` at `test` that does; else 0. */
uint32_t source_case_of_error(const struct hearing *hearing);

static inline const struct scene *hearing_scene(const struct hearing *hearing, size_t index)
{
	return &hearing->replayer->scenes.items[index];
}
