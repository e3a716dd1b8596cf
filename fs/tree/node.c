#include "fs/tree/node.h"

#include "fs/format/format.h"
#include "resolver/base/hash.h"
#include "resolver/resolver.h"

enum form {
	FORM_OTHER,
	FORM_FUNCTION_LINE,
	FORM_DEFINITION_LINE,
	FORM_FILE_LINE,
};

enum {
	DEPTH_SHIFT = 6,
	DEFINITION_SHIFT = 16,
	LEAF_SHIFT = 17,
	LINE_LEAF_SHIFT = 18,
	SUBJECT_SHIFT = 22,
	IMAGE_SHIFT = 44,
	FORM_SHIFT = 62,
};

_Static_assert(NODE_KIND_COUNT <= NODE_BY_ID && NODE_UNLISTED == (1 << DEPTH_SHIFT) - 1,
	       "the kinds fit their bits");
_Static_assert(MAX_FOLDER_DEPTH + 1 == 1 << (DEFINITION_SHIFT - DEPTH_SHIFT),
	       "a depth fills its bits");
_Static_assert(MAX_LEAVES + 1 == 1 << (SUBJECT_SHIFT - LEAF_SHIFT), "a leaf fills its bits");
_Static_assert(MAX_LINES == 1 << LINE_LEAF_SHIFT, "a line fills its bits");
_Static_assert(MAX_LINE_LEAVES + 1 == 1 << (SUBJECT_SHIFT - LINE_LEAF_SHIFT),
	       "a line's leaf fills its bits");
_Static_assert((int)MAX_FORMATS <= (int)MAX_LINE_LEAVES, "a line has a leaf for each format");
_Static_assert(MAX_SUBJECTS == 1 << (IMAGE_SHIFT - SUBJECT_SHIFT), "a subject fills its bits");
_Static_assert(MAX_IMAGES < 1 << (FORM_SHIFT - IMAGE_SHIFT),
	       "no id is all ones, which would wrap to 0");

node_id node_pack(struct node node)
{
	uint64_t bits = (uint64_t)node.image << IMAGE_SHIFT | (uint64_t)node.subject
								      << SUBJECT_SHIFT;
	enum form form = FORM_OTHER;

	if (node.kind == NODE_FILE_LINE)
		form = FORM_FILE_LINE;
	else if (node.kind == NODE_LINE)
		form = node.is_definition ? FORM_DEFINITION_LINE : FORM_FUNCTION_LINE;
	if (form == FORM_OTHER)
		bits |= node.leaf << LEAF_SHIFT | (uint32_t)node.is_definition << DEFINITION_SHIFT |
			node.line << DEPTH_SHIFT | node.kind;
	else
		bits |= (uint64_t)form << FORM_SHIFT | node.leaf << LINE_LEAF_SHIFT | node.line;
	return ROOT_ID + bits;
}

struct node node_unpack(node_id id)
{
	uint64_t bits = id - ROOT_ID;
	enum form form = (enum form)(bits >> FORM_SHIFT);
	struct node node = {
		.image = (uint32_t)(bits >> IMAGE_SHIFT & MAX_IMAGES),
		.subject = (uint32_t)(bits >> SUBJECT_SHIFT & (MAX_SUBJECTS - 1)),
	};

	if (form == FORM_OTHER) {
		node.kind = (enum node_kind)(bits & NODE_UNLISTED);
		node.leaf = (uint32_t)(bits >> LEAF_SHIFT & MAX_LEAVES);
		node.is_definition = bits >> DEFINITION_SHIFT & 1;
		node.line = (uint32_t)(bits >> DEPTH_SHIFT & MAX_FOLDER_DEPTH);
	} else {
		node.kind = form == FORM_FILE_LINE ? NODE_FILE_LINE : NODE_LINE;
		node.leaf = (uint32_t)(bits >> LINE_LEAF_SHIFT & MAX_LINE_LEAVES);
		node.is_definition = form == FORM_DEFINITION_LINE;
		node.line = (uint32_t)(bits & (MAX_LINES - 1));
	}
	return node;
}

node_id unlisted_id(node_id parent, const char *name)
{
	return ROOT_ID +
	       (low_bits(hash_string(hash_number(0, parent), name), FORM_SHIFT) | NODE_UNLISTED);
}

enum node_type node_type(node_id id)
{
	struct node node = node_unpack(id);

	if (node.kind == NODE_UNLISTED || node.leaf)
		return NODE_IS_FILE;
	if (node.kind == NODE_FUNCTION_LINK || node.kind == NODE_MODULE_LINK ||
	    node.kind == NODE_RELEASE_LINK)
		return NODE_IS_LINK;
	return NODE_IS_DIRECTORY;
}
