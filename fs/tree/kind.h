/* A kind of directory. Lookup, stat, listing and reading all go by the one table of these. */
#pragma once

#include "fs/catalog.h"
#include "fs/format/format.h"
#include "fs/tree/cache.h"
#include "fs/tree/content.h"

/* One operation on the nodes of one image. */
struct visit {
	struct catalog *catalog;
	struct cache *points;
	const struct open_image *image;
	const struct target *target;
	struct resolver *resolver;
	struct arena arena;
	struct error *error;
};

/* A file that is no format of a point. */
struct file_type {
	const char *name;
	/* May be NULL, for a file that is always there. */
	bool (*exists)(const struct visit *visit, struct node directory);
	bool (*render)(struct visit *visit, struct node directory, struct text *text);
	bool is_executable;
	bool is_unlisted; /* it is there only for who knows its name */
	bool may_change;  /* while the build stays the same */
};

/* Any member may be left out. */
struct kind {
	/*
	 * A kind with a name is in each directory of the kind `parent` for which it `exists`, and
	 * has the same numbers.
	 */
	const char *name;
	enum node_kind parent;
	bool (*exists)(const struct visit *visit, struct node parent);
	/*
	 * For any other kind: turns a node into its parent, or fails if its numbers name nothing.
	 * This is how an id from a client is checked, and it resolves nothing.
	 */
	bool (*climb)(struct visit *visit, struct node *node);

	/* The children that have no kind to themselves. `find` turns the node into the child. */
	bool (*find)(struct visit *visit, struct node *node, const char *name);
	void (*list)(struct visit *visit, struct node directory, struct content *listing);
	/* What a name that `find` does not know would have asked for. */
	bool (*guess)(struct visit *visit, struct node directory, const char *name,
		      struct request *request);
	/* Or else: sets the visit's error to what can be said of that name. */
	void (*miss)(struct visit *visit, struct node directory, const char *name);
	/* Makes it a point, with a file for each format. */
	struct request (*request)(struct visit *visit, struct node directory);
	const struct file_type *files; /* ends with a NULL name */
	bool (*render_unlisted)(struct visit *visit, struct node directory, const char *name,
				struct text *text);
	/* For a symlink. */
	const char *(*target)(struct visit *visit, struct node link);
};

extern const struct kind root_kind, all_kind, modules_kind, module_link_kind;
extern const struct kind functions_kind, function_kind, function_link_kind, return_kind, lines_kind,
	path_kind, line_list_kind, line_kind;
extern const struct kind files_kind, folder_kind, file_kind, file_line_list_kind, file_line_kind;
extern const struct kind queries_kind, query_kind, source_query_kind;
extern const struct kind markers_kind, provider_kind, marker_kind;

const struct kind *kind_of(enum node_kind kind);

static inline struct node with_kind(struct node node, enum node_kind kind)
{
	node.kind = kind;
	return node;
}
