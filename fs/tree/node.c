#include "fs/tree/node.h"

#include "resolver/base/hash.h"
#include "resolver/resolver.h"

enum {
	SUBJECT_SHIFT = 18,
	DEFINITION_SHIFT = 40,
	IMAGE_SHIFT = 41,
	LEAF_SHIFT = 55,
	KIND_SHIFT = 59,
};

_Static_assert(MAX_LINES == 1 << SUBJECT_SHIFT, "a line fills its bits");
_Static_assert(MAX_SUBJECTS == 1 << (DEFINITION_SHIFT - SUBJECT_SHIFT), "a subject fills its bits");
_Static_assert(MAX_IMAGES == 1 << (LEAF_SHIFT - IMAGE_SHIFT), "an image fills its bits");
_Static_assert(NODE_KIND_COUNT <= NODE_UNLISTED, "the kinds fit their bits");

node_id node_pack(struct node node)
{
	return ROOT_ID + ((uint64_t)node.kind << KIND_SHIFT | (uint64_t)node.leaf << LEAF_SHIFT |
			  (uint64_t)node.image << IMAGE_SHIFT |
			  (uint64_t)node.is_definition << DEFINITION_SHIFT |
			  (uint64_t)node.subject << SUBJECT_SHIFT | node.line);
}

struct node node_unpack(node_id id)
{
	uint64_t bits = id - ROOT_ID;

	return (struct node){
		.kind = (enum node_kind)(bits >> KIND_SHIFT),
		.leaf = (uint32_t)(bits >> LEAF_SHIFT & MAX_LEAVES),
		.image = (uint32_t)(bits >> IMAGE_SHIFT & (MAX_IMAGES - 1)),
		.is_definition = bits >> DEFINITION_SHIFT & 1,
		.subject = (uint32_t)(bits >> SUBJECT_SHIFT & (MAX_SUBJECTS - 1)),
		.line = (uint32_t)(bits & (MAX_LINES - 1)),
	};
}

node_id unlisted_id(node_id parent, const char *name)
{
	/* One value is left out, so that the sum cannot wrap to 0. */
	uint64_t hash = hash_string(hash_number(0, parent), name) % ((1ULL << KIND_SHIFT) - 1);

	return ROOT_ID + ((uint64_t)NODE_UNLISTED << KIND_SHIFT | hash);
}

enum node_type node_type(node_id id)
{
	struct node node = node_unpack(id);

	if (node.kind == NODE_UNLISTED || node.leaf)
		return TYPE_FILE;
	if (node.kind == NODE_FUNCTION_LINK || node.kind == NODE_MODULE_LINK)
		return TYPE_LINK;
	return TYPE_DIRECTORY;
}
