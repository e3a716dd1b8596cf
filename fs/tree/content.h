/* What is made for a node. */
#pragma once

#include "fs/tree/node.h"
#include "resolver/base/provenance.h"
#include "resolver/base/text.h"
#include "resolver/base/vec.h"

struct entry {
	node_id id;
	size_t name; /* where it starts in the directory's text */
};

struct content {
	struct text text; /* a file's bytes, a link's target, or a directory's names */
	VEC(struct entry) entries;
	uint64_t stamp;	       /* changes when the text does */
	used_file_vec sources; /* that it was made of, if its job kept a provenance */
};

void content_release(struct content *content);
/* Gives back its spare room, and returns the bytes that it holds. */
size_t content_trim(struct content *content);
void add_entry(struct content *listing, const char *name, struct node child);
