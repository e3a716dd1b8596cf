/* What is done to a node, by the table of kinds. */
#pragma once

#include "fs/tree/kind.h"

/* Checks a node that a client has named. All that follows takes only one that exists. */
bool node_exists(struct visit *visit, struct node node);
bool is_module_root(struct node node);
bool node_is_executable(struct node node);
bool node_may_change(struct node node);

/* Turns a directory into its child, or its parent for "..". A format may yet prove absent. */
bool find_child(struct visit *visit, struct node *node, const char *name);
bool render_node(struct visit *visit, struct node node, struct content *content);
bool render_unlisted(struct visit *visit, struct node directory, const char *name,
		     struct text *text);
void explain_absence(struct visit *visit, struct node directory, const char *name,
		     struct text *why);
