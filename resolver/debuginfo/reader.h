/*
 * The seam between debug info and all that uses it. A reader is a folder beside this file that
 * defines one `struct debug_reader`, and a row in debuginfo.c. Any number of threads call it at
 * once. What cannot be read is simply absent.
 *
 * The calls below the table take any ref, even that of a function which only a symbol tells of.
 */
#pragma once

#include "resolver/debuginfo/records.h"
#include "resolver/image/image.h"

/* What a reader has opened. It puts this first in its own struct. */
struct debug_store {
	const struct debug_reader *reader;
	uint32_t unit_count;
	bool is_damaged;     /* there were more units, which cannot be found */
	char *limit;	     /* as a unit's, of those that are not counted; or NULL */
	bool has_only_types; /* and prototypes: no lines, no places and no local variables */
	/* What the user should hear, or NULL. Without units, it is why there are none. */
	char *warning;
};

/* Returns false to end the visit. */
typedef bool global_visitor(void *context, const struct global *global);

struct debug_reader {
	/*
	 * Quick. The symbols are loaded by then only if the image has no DWARF. `kernel` is a
	 * module's, or NULL. With nothing of its kind, it has no units.
	 */
	struct debug_store *(*open)(const struct image *image, const struct image *kernel);
	void (*close)(struct debug_store *store);
	const struct debug_unit *(*unit)(struct debug_store *store, uint32_t number);
	/* False if there is no rule, or the frame is no register plus a constant. May be NULL. */
	bool (*frame_at)(struct debug_store *store, uint64_t address, struct frame *frame);

	/*
	 * Appends, on the heap, each routine and then what is inlined into it. False after damage.
	 */
	bool (*scan)(const struct debug_unit *unit, found_vec *finds);
	void (*globals)(const struct debug_unit *unit, global_visitor *visit, void *context);
	range_vec (*unit_ranges)(const struct debug_unit *unit, struct arena *arena);
	/* Appends the rows whose address is in a range, in the table's order. */
	void (*rows)(const struct debug_unit *unit, struct range range, row_vec *rows,
		     struct arena *arena);
	/* The MD5 of the file with that path below the source's root, or NULL. */
	const uint8_t *(*checksum)(const struct debug_unit *unit, const char *path);

	const char *(*name)(struct debug_ref ref);
	/* These two may be NULL, where no language has scopes. The first may give NULL too. */
	const char *(*linkage_name)(struct debug_ref ref);
	const char *(*qualified_name)(struct debug_ref ref, struct arena *arena);
	/* What all copies of a function or a variable share. It may be the record itself. */
	struct debug_ref (*origin)(struct debug_ref ref);
	bool (*has_trait)(struct debug_ref ref, enum trait trait);
	/* Quicker than `declared_at`. */
	const struct source_file *(*declared_in)(struct debug_ref ref);
	struct source_position (*declared_at)(struct debug_ref ref);
	struct source_position (*called_at)(struct debug_ref inlined);
	/* One may be empty: GCC writes those for scopes whose statements left no instruction. */
	range_vec (*ranges)(struct debug_ref scope, struct arena *arena);
	bool (*entry)(struct debug_ref function, struct moment *entry);
	void (*scope)(struct scope *scope, struct arena *arena);
	call_site_vec (*calls)(struct debug_ref function, struct arena *arena);

	struct location (*location)(struct debug_ref variable);
	/* What OP_SLOT counts from. */
	struct location (*frame_base)(struct debug_ref function);
	/* These two are for a LOCATION_LIST. */
	stay_vec (*stays)(const struct location *location, struct arena *arena);
	bool (*stay_at)(const struct location *location, struct moment moment, struct stay *stay);
	operation_vec (*operations)(const struct location *location, const struct stay *stay,
				    struct arena *arena);

	/* The TAG_FUNCTION of a function whose parameters have a LOCATION_PASSED. */
	struct debug_ref (*prototype)(struct debug_ref function);
	/* Of a variable, or of a function's result. */
	struct debug_ref (*type_of)(struct debug_ref typed);
	struct type_link (*type_link)(struct debug_ref type);
	type_part_vec (*type_parts)(struct debug_ref type, struct arena *arena);
	/* Of a TAG_ENUM, in their declared order. */
	enumerator_vec (*enumerators)(struct debug_ref type, struct arena *arena);
};

static inline const char *debug_name(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->name(ref) : NULL;
}

static inline const char *debug_linkage_name(struct debug_ref ref)
{
	return ref.unit && ref.unit->reader->linkage_name ? ref.unit->reader->linkage_name(ref)
							  : NULL;
}

/* With its namespaces and classes: "shop::Shelf::add". */
static inline const char *debug_qualified_name(struct debug_ref ref, struct arena *arena)
{
	return ref.unit && ref.unit->reader->qualified_name
		       ? ref.unit->reader->qualified_name(ref, arena)
		       : debug_name(ref);
}

static inline struct debug_ref debug_origin(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->origin(ref) : ref;
}

static inline bool debug_has_trait(struct debug_ref ref, enum trait trait)
{
	return ref.unit && ref.unit->reader->has_trait(ref, trait);
}

static inline struct source_position debug_declared_at(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->declared_at(ref) : (struct source_position){0};
}

static inline struct source_position debug_called_at(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->called_at(ref) : (struct source_position){0};
}

static inline range_vec debug_ranges(struct debug_ref ref, struct arena *arena)
{
	return ref.unit ? ref.unit->reader->ranges(ref, arena) : (range_vec){0};
}

static inline bool debug_entry(struct debug_ref ref, struct moment *entry)
{
	return ref.unit && ref.unit->reader->entry(ref, entry);
}

static inline call_site_vec debug_calls(struct debug_ref ref, struct arena *arena)
{
	return ref.unit ? ref.unit->reader->calls(ref, arena) : (call_site_vec){0};
}

static inline struct location debug_location(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->location(ref) : (struct location){0};
}

static inline struct location debug_frame_base(struct debug_ref ref)
{
	return ref.unit ? ref.unit->reader->frame_base(ref) : (struct location){0};
}

static inline struct type_link debug_type_link(struct debug_ref type)
{
	return type.unit ? type.unit->reader->type_link(type) : (struct type_link){0};
}

enum {
	/* Of blocks, inlined calls and namespaces together. A routine with more is left out. */
	MAX_NESTING = 512,
	MAX_BLOCK_DEPTH = MAX_NESTING,
};

/* Reads it once. Its blocks are not read yet. */
static inline struct scope *scope_read(struct scope *scope, struct arena *arena)
{
	if (!scope->is_read && scope->ref.unit)
		scope->ref.unit->reader->scope(scope, arena);
	scope->is_read = true;
	return scope;
}

/* False if the variable is nowhere then. What is no list is one stay, without start or end. */
static inline bool location_stay_at(const struct location *location, struct moment moment,
				    struct stay *stay)
{
	if (location->kind == LOCATION_LIST)
		return location->owner.unit->reader->stay_at(location, moment, stay);
	*stay = (struct stay){.end = {UINT64_MAX, LAST_VIEW}, .expression = location->bytes};
	return location->kind == LOCATION_CONSTANT || stay->expression.size;
}

static inline operation_vec location_operations(const struct location *location,
						const struct stay *stay, struct arena *arena)
{
	return location->owner.unit->reader->operations(location, stay, arena);
}

/* The one operation that says where it is at a moment; OP_UNKNOWN if that takes more, or none. */
static inline struct operation location_sole_operation(const struct location *location,
						       struct moment moment, struct arena *arena)
{
	struct stay stay;
	operation_vec operations = {0};

	if (location_stay_at(location, moment, &stay))
		operations = location_operations(location, &stay, arena);
	return operations.count == 1 ? operations.items[0] : (struct operation){.kind = OP_UNKNOWN};
}
