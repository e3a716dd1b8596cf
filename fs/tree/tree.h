/*
 * The tree, as the FUSE and the --cat front ends both see it. Any number of threads may use it.
 * An id that names nothing fails with ESTALE, and a name with ENOENT. Each call is made within a
 * job, and fails with it. The source files behind its answer, or its ENOENT, are noted in that job.
 */
#pragma once

#include "fs/settings.h"
#include "fs/tree/content.h"

struct attributes {
	node_id id;
	uint64_t size;
	uint64_t stamp; /* differs if the id has come to mean other content */
	/* When a directory's entries last changed, in nanoseconds since 1970; 0 if they never have.
	 */
	uint64_t changed_at;
	bool is_executable;
	bool may_change; /* or go; else all of this may be remembered for good */
};

struct tree;

/* `image` may be a folder of kernels. Logs what the user should know of the image. The settings
 * must outlive the tree. */
struct tree *tree_create(const char *image, const struct settings *settings, struct error *error);
void tree_destroy(struct tree *tree);

/* The name may be "." for any node, and ".." for a directory. */
bool tree_lookup(struct tree *tree, node_id parent, const char *name, struct attributes *attributes,
		 struct error *error);
bool tree_stat(struct tree *tree, node_id id, struct attributes *attributes, struct error *error);
/* Fails if its build has gone or cannot be read. That costs less than a stat. */
bool tree_check(struct tree *tree, node_id id, struct error *error);
/* A file's bytes, a link's target, or a directory's entries, of which "." and ".." come first. */
const struct content *tree_open(struct tree *tree, node_id id, struct error *error);
void tree_close(struct tree *tree, const struct content *content);
/* The attributes of a file that is open. */
void tree_describe(const struct tree *tree, node_id id, const struct content *content,
		   struct attributes *attributes);

/* Adds the `why` that goes with a name that a directory lacks, if there is one. */
void tree_explain(struct tree *tree, node_id parent, const char *name, struct text *why);
/* Gives back what is only kept in case it is needed again soon. */
void tree_rest(struct tree *tree);

/* Whether it keeps to one build. If not, one thread must call tree_watch() each second. */
bool tree_is_fixed(const struct tree *tree);
void tree_watch(struct tree *tree);
/* Whether a name in a directory may come to mean another node, or to exist. */
bool tree_names_may_change(const struct tree *tree, node_id directory);
/* An id means no other node while a client has references to it. */
void tree_count_references(struct tree *tree, node_id id, int64_t references);
