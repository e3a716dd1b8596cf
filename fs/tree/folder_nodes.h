/* What a mount of a folder has above its kernels' own trees. These nodes belong to image 0. */
#pragma once

#include "fs/shelf/shelf.h"
#include "fs/tree/content.h"

#define BY_ID ((struct node){.kind = NODE_BY_ID})

/* Fails with ESTALE if there is no such node. */
bool folder_render(struct shelf *shelf, struct node node, struct content *content,
		   struct error *error);
/* Turns a directory into its child, or its parent for "..". */
bool folder_find(struct shelf *shelf, struct node *node, const char *name, struct error *error);
bool folder_node_is_executable(struct node node);
