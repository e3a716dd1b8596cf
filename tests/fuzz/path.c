/* Any path in the tree of a sound image; or, from eight bytes, any node id. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings = {.group = "probe"};
	static struct tree *tree;
	AUTO_ARENA struct arena arena = {0};
	AUTO_TEXT struct text why = {0};
	struct attributes attributes;
	struct error error;
	node_id id;

	if (!tree && !(tree = tree_create(sample_image(), &settings, &error)))
		abort();
	if (size == sizeof(id))
		memcpy(&id, data, sizeof(id));
	else if (!walk_path(tree, as_string(data, size, &arena), &id, &why, &error))
		return 0;
	const struct content *content = tree_open(tree, id, &error);

	if (content)
		tree_close(tree, content);
	tree_lookup(tree, id, "..", &attributes, &error);
	return 0;
}
