/*
 * One routine as a request works on it: the copies of functions in it, its rows and its flow of
 * control. Each part is read when it is first asked for, and all of it goes with the body.
 */
#pragma once

#include "resolver/base/memo.h"
#include "resolver/base/range_index.h"
#include "resolver/debuginfo/debuginfo.h"
#include "resolver/flow/graph.h"

/* The routine itself, or a function that was inlined into it. */
struct copy {
	uint32_t copy_id;
	uint32_t function;
	struct debug_ref ref; /* none, if only a symbol tells of it */
	struct scope scope;   /* for scope_read() */
	struct copy *parent;
	range_vec ranges;
	struct moment entry;
	/*
	 * GCC may split the rest of a function off as a `.part`, and inline that again. A part is
	 * never an entry. Where it was inlined into its own first half, that is its `whole`.
	 */
	bool is_part;
	struct copy *whole;

	/* Set by copy_locate(). */
	bool is_located;
	const struct source_file *file, *call_file;
	uint32_t line, column, call_line;

	struct mark_list *marks;
	struct outline *outline;
	struct whereabouts *whereabouts;
	struct availability *availability;
};

struct body {
	const struct image *image;
	struct debuginfo *debug;
	const struct rules *rules;
	uint32_t routine;
	const struct symbol *symbol;
	const struct debug_unit *unit; /* that has its rows, or NULL */
	struct arena arena;

	uint32_t copy_count;
	struct copy **copies;
	range_index inlined_ranges; /* numbered by copy_id */
	bool has_rows;
	/* GCC's optimiser marks where each statement begins; else is_stmt only says "new line". */
	bool has_markers;
	row_vec rows;
	struct owner *owners;		     /* for each row */
	const struct enclosure **enclosures; /* likewise */
	struct label_notes *labels;	     /* for each node */
	struct flow_graph *flow;
	uint64_t *changed_registers;
	string_vec *folded;
	struct call_layout *call_layout;
	struct frame settled_frame; /* its `end` is 0 until it is known */
	uint64_t padding_end;	    /* likewise */
	bool is_prologue_known;
	struct moment prologue_end;
	struct memo block_indexes; /* for scope.c */
	struct memo itineraries;   /* for whereabouts.c */
	struct memo intrusions;	   /* for value/scrutiny.c */
	struct memo pair_loads;	   /* likewise */
	struct memo rivals;	   /* for entries.c */
	struct memo sightings;	   /* for value/availability.c */
};

#define AUTO_BODY __attribute__((cleanup(body_close)))

struct body body_open(struct debuginfo *debug, const struct rules *rules, uint32_t routine);
void body_close(struct body *body);

struct copy *body_copy(struct body *body, uint32_t copy_id);
/* Reads its source positions, and those of the copies around it. */
struct copy *copy_locate(struct body *body, struct copy *copy);
const char *copy_name(const struct body *body, const struct copy *copy);
/* Whether lines are counted in it. Those of an inlined part belong to its whole. */
bool copy_has_lines(struct body *body, struct copy *copy);
/* Unoptimised code keeps each parameter in one slot of its frame, filled by the prologue. */
bool copy_is_unoptimised(const struct copy *copy);
/* What its function declares, whether or not this copy still has it. */
struct scope *copy_origin_scope(struct body *body, struct copy *copy);
/* The innermost copy that the instruction at an address belongs to. */
struct copy *body_copy_at(struct body *body, uint64_t address);

/* In order of address and view. */
const row_vec *body_rows(struct body *body);
/* The index of the first row at or after a moment. */
size_t body_row_from(struct body *body, struct moment moment);
/* The row of the instruction at an address, or NULL. */
const struct row *body_row_at(struct body *body, uint64_t address);

const struct flow_graph *body_flow(struct body *body);
/*
 * Whether a register still holds what it held at the routine's entry, on every path to an address.
 */
bool body_keeps_register(struct body *body, uint64_t address, uint64_t dwarf_register);

/* Where the landing pad and the profiling call end that the routine starts with. */
uint64_t body_padding_end(struct body *body);

/* Whether a copy is another, or was inlined into it at any depth. */
static inline bool copy_is_inside(const struct copy *inner, const struct copy *outer)
{
	while (inner && inner != outer)
		inner = inner->parent;
	return inner;
}

static inline struct copy *body_routine(struct body *body)
{
	return body_copy(body, body->routine);
}

/* The copy at an index below `copy_count`, with its source positions. */
static inline struct copy *body_located_copy(struct body *body, uint32_t index)
{
	return copy_locate(body, body_copy(body, body->routine + index));
}
