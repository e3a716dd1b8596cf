/* A whole image: its wrappers, notes, symbols, relocations, tables and DWARF, and then its tree. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

enum {
	MAX_NODES = 400
};

static bool is_worth_opening(const char *name)
{
	static const char *const dull[] = {".",		 "..",	    "README", "apply",
					   "module",	 "query",   "kprobe", "vars",
					   "bootconfig", "cmdline", "why",    "line"};

	for (size_t i = 0; i < COUNT_OF(dull); i++) {
		if (str_equal(name, dull[i]))
			return false;
	}
	return true;
}

static void open_all(struct tree *tree, node_id id, size_t *room)
{
	struct attributes attributes;
	struct error error;
	const struct content *content = tree_open(tree, id, &error);

	if (!content)
		return;
	if (node_unpack(id).kind == NODE_FUNCTION && !node_unpack(id).leaf)
		tree_lookup(tree, id,
			    "json,%caller,+file.f_path,+item.hidden.secret,+sink,+counter",
			    &attributes, &error);
	vec_each(entry, &content->entries) {
		const char *name = content->text.bytes + entry->name;

		if (!*room || !is_worth_opening(name))
			continue;
		--*room;
		/* What is listed can be looked up. */
		if (!tree_lookup(tree, id, name, &attributes, &error) || attributes.id != entry->id)
			abort();
		open_all(tree, entry->id, room);
	}
	tree_close(tree, content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings = {.group = "probe", .target_path = "/program"};
	int fd = memfd_create("image", 0);
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
	size_t room = MAX_NODES;
	struct error error;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	struct tree *tree = tree_create(path, &settings, &error);

	if (tree) {
		open_all(tree, ROOT_ID, &room);
		tree_destroy(tree);
	}
	close(fd);
	return 0;
}
