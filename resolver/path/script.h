/*
 * A chart's script says at which instructions the lines of the source begin. They are the sites of
 * lines/, which are known not to mislead, whether or not the kernel would take a probe there.
 */
#pragma once

#include "resolver/path/recipes.h"
#include "resolver/path/terms.h"
#include "resolver/site/outline.h"
#include "resolver/site/positions.h"

enum cue_demand {
	DEMANDS_NOTHING,
	DEMANDS_FALLING_IN, /* it lies before the label at its address */
	DEMANDS_CONDITION,  /* that of its instruction, which is a conditional one */
};

/* How an `if` went, given the line that came next. */
struct known_way {
	uint32_t next_line;
	enum answer_kind way;
	bool is_by_absence; /* all that shows it is that the statement after the `if` did not come
			     */
};

/* One place where a line begins. */
struct cue {
	struct copy_line place;
	struct position position;
	bool is_entry;
	enum cue_demand demand;
	uint32_t node;
	uint64_t rank; /* among those of its node */
	struct spot spot;
	struct move move;
	bool has_recipes;
	recipe_vec recipes;
	const struct assignments **assignments; /* for each recipe that has been asked about */
	VEC(struct known_way) ways;		/* for branching.c */
	const char *as_text, *as_json;		/* for whoever prints it, in the chart's arena */
};

/* The text of the source, which settles some things that the code leaves open. */
struct source_access {
	/* NULL unless the source is at hand, and fits the image. */
	const char *(*line)(void *context, const struct position *position);
	const char *(*error_name)(void *context, uint32_t error);
	void *context;
};

struct script {
	uint32_t asked; /* a function, or NO_INDEX */
	struct source_access source;
	VEC(struct cue) cues;
	uint32_t *first_cue;		  /* for each node, and one more */
	VEC(struct copy_line) sure_lines; /* in order */
	struct assignments *assignments;  /* for assignments.c */
	bool has_result;
	struct recipe result;
};

/* Functions from headers have no cues, unless one is the routine or the function `asked`. */
void script_write(struct chart *chart, uint32_t asked, struct source_access source);
/* The text of a line, or NULL. */
const char *script_text(struct chart *chart, struct copy_line place);
bool script_shows(struct chart *chart, struct copy *whole);
const recipe_vec *cue_recipes(struct chart *chart, struct cue *cue);
/* The cue that stands for the site of a line or of an entry; or NULL. */
struct cue *script_find(struct chart *chart, const struct site *site);
/* Whether a path that runs a statement is sure to show it. */
bool script_always_shows(const struct chart *chart, struct copy *whole, uint32_t line);
