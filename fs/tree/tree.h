/*
 * The tree, as the FUSE and the --cat front ends both see it. Any number of threads may use it.
 * An id that names nothing fails with ESTALE, and a name with ENOENT. Each call is made within a
 * job, and fails with it.
 */
#pragma once

#include "fs/settings.h"
#include "fs/tree/content.h"

struct attributes {
	node_id id;
	uint64_t size;
	uint64_t stamp; /* differs if the id has come to mean other content */
	bool is_executable;
};

struct tree;

/* Logs what the user should know of the image. The settings must outlive the tree. */
struct tree *tree_create(const char *image, const struct settings *settings, struct error *error);
void tree_destroy(struct tree *tree);

/* The name may be "." for any node, and ".." for a directory. */
bool tree_lookup(struct tree *tree, node_id parent, const char *name, struct attributes *attributes,
		 struct error *error);
bool tree_stat(struct tree *tree, node_id id, struct attributes *attributes, struct error *error);
/* A file's bytes, a link's target, or a directory's entries, of which "." and ".." come first. */
const struct content *tree_open(struct tree *tree, node_id id, struct error *error);
void tree_close(struct tree *tree, const struct content *content);

/* Adds the `why` that goes with a name that a directory lacks, if there is one. */
void tree_explain(struct tree *tree, node_id parent, const char *name, struct text *why);
/* Gives back what is only kept in case it is needed again soon. */
void tree_rest(struct tree *tree);
