/*
 * From an image to probe points. A resolver answers for one image, to any number of threads at
 * once. Its numbers for functions, definitions and files depend on the image alone.
 */
#pragma once

#include "resolver/kernel/rules.h"
#include "resolver/locate/sources.h"
#include "resolver/locate/text_lines.h"
#include "resolver/point.h"
#include "resolver/request.h"

/* Numbers of functions, definitions, symbols, files and markers are below this. */
enum {
	MAX_SUBJECTS = 1 << 22
};

struct resolver_options {
	struct rules_options rules;
	struct sources *sources;
	const struct dialect *dialect;
	bool no_inlines;
	bool unchecked;
};

struct resolver;

/* Takes over the image, even on failure. `kernel` is a module's, or NULL, and must outlive it. */
struct resolver *resolver_create(struct image *image, const struct resolver *kernel,
				 const struct resolver_options *options, struct error *error);
void resolver_destroy(struct resolver *resolver);

const struct image *resolver_image(const struct resolver *resolver);
const struct abilities *resolver_abilities(const struct resolver *resolver);
/* What the user should hear at mount: no DWARF, no kprobe events. */
const string_vec *resolver_warnings(const struct resolver *resolver);

/*
 * Fills a zeroed point, whose arena the caller releases in any case. Fails with ENOENT if the
 * request names nothing, or makes no sense; the text is then what `why` should say.
 */
bool resolver_resolve(struct resolver *resolver, const struct request *request, struct point *point,
		      struct error *error);

/* Functions, by source name, in no useful order. A name is any text but the empty one. */
uint32_t resolver_function_count(const struct resolver *resolver);
const char *resolver_function_name(const struct resolver *resolver, uint32_t function);
uint32_t resolver_function_named(const struct resolver *resolver, const char *name);
/* The same, or else the function that a clone, an alias or a system call of that name stands for.
 */
uint32_t resolver_function_called(const struct resolver *resolver, const char *name);
/*
 * In a program, a name may select code that is not just one of those functions: it is qualified, is
 * the mangled name of one among namesakes, or is that of an indirect function.
 */
bool resolver_name_is_unlisted(struct resolver *resolver, const char *name);
/*
 * A number for such a name, above those of the functions; NO_INDEX if too many have one. Only
 * resolver_function_name() takes it, and gives NULL for one that it does not know.
 */
uint32_t resolver_unlisted_function(struct resolver *resolver, const char *name);
bool resolver_function_is_out_of_line(const struct resolver *resolver, uint32_t function);

/* One of several functions that share a name. */
struct definition {
	uint32_t number;
	const char *path;
	const char *file; /* the shortest suffix of that which tells it from the others */
};
typedef VEC(struct definition) definition_vec;

/* Empty unless the name is defined in several files. */
definition_vec resolver_definitions(struct resolver *resolver, uint32_t function,
				    struct arena *arena);
/* Whether a suffix of its path is long enough to mean it alone. */
bool definition_is_in(const struct definition *definition, const char *suffix);
/* The function that a definition's number belongs to, or NO_INDEX. */
uint32_t resolver_function_of_definition(const struct resolver *resolver, uint32_t number);

struct listed_line {
	uint32_t line;	  /* in the file */
	bool may_mislead; /* it can fire though it has not run; known at DETAIL_FULL */
};

/* The lines with points of one function, or of one file. */
struct listing {
	const char *function; /* NULL for a file */
	const char *path;     /* below the root of the source tree */
	const char *compiled_path;
	uint32_t first_line;
	uint32_t last_line;	       /* the last with any code */
	VEC(struct listed_line) lines; /* in order */
};
typedef VEC(struct listing) listing_vec;

/* One for each function that a request's function and file select, or for its file alone. */
bool resolver_listings(struct resolver *resolver, const struct request *request,
		       listing_vec *listings, struct arena *arena, struct error *error);

/* Whether those listings hold the line that a request asks for. */
bool resolver_has_line(struct resolver *resolver, const struct request *request);

enum source_fit {
	SOURCE_FITS,
	SOURCE_DOUBTFUL, /* the file differs, but these lines seem to be in their places */
	SOURCE_WRONG,
};

struct source_verdict {
	enum source_fit fit;
	const char *reason; /* a sentence that begins with the file's path; NULL if it fits */
};

/* A listing's text, and whether the image was built from it. Fails as sources_read() does. */
bool resolver_source(struct resolver *resolver, const struct listing *listing, text_line_vec *lines,
		     struct source_verdict *verdict, struct arena *arena, struct error *error);

struct call {
	uint32_t relative_line;
	const char *callee; /* NULL for a call through a pointer */
	bool is_inlined;
};
typedef VEC(struct call) call_vec;

/* What the selected function calls, by line. */
bool resolver_calls(struct resolver *resolver, const struct request *request, call_vec *calls,
		    struct arena *arena, struct error *error);

/* What a name means in the unit that has the code at an address. It has no name if nothing. */
struct enumerator resolver_enumerator_at(struct resolver *resolver, uint64_t address,
					 const char *name);
/* The one value that it has in all units, or else in all of a module's kernel. This reads them all.
 */
bool resolver_enumerator(struct resolver *resolver, const char *name, struct enumerator *enumerator,
			 struct error *error);

/*
 * Source files that have code, in strcmp order of their paths. A path is relative, and has no
 * empty, "." or ".." part. The first call reads all line tables.
 */
uint32_t resolver_file_count(struct resolver *resolver);
const char *resolver_file_path(struct resolver *resolver, uint32_t file);

/* A program's static markers, once each, by provider and then name. */
struct marker_name {
	const char *provider;
	const char *name;
};

uint32_t resolver_marker_count(const struct resolver *resolver);
struct marker_name resolver_marker(const struct resolver *resolver, uint32_t marker);
