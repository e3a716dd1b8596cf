/* BTF, given for the sample kernel without its DWARF; and then all that can be asked of it. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static void read_file(struct tree *tree, node_id folder, const char *name)
{
	struct attributes attributes;
	struct error error;
	const struct content *content = tree_lookup(tree, folder, name, &attributes, &error)
						? tree_open(tree, attributes.id, &error)
						: NULL;

	if (content)
		tree_close(tree, content);
}

static void read_function(struct tree *tree, node_id function)
{
	static const char *const files[] = {
		"json",
		"vars,item",
		"vars,file.f_path",
		"json,+item.hidden.secret,+item.row[1],+counter",
		"json,((struct pair *)item.private).left",
		"filter,a == NONESUCH,a=$arg1",
	};
	struct attributes returns;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(files); i++)
		read_file(tree, function, files[i]);
	if (tree_lookup(tree, function, "return", &returns, &error))
		read_file(tree, returns.id, "json");
}

static void read_functions(struct tree *tree)
{
	struct attributes folder;
	struct error error;

	if (!tree_lookup(tree, ROOT_ID, "func", &folder, &error))
		abort();
	const struct content *content = tree_open(tree, folder.id, &error);

	vec_each(entry, &content->entries)
		read_function(tree, entry->id);
	tree_close(tree, content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("btf", 0);
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
	AUTO_FREE char *image = xprintf("%s.bare", sample_image());
	const struct settings settings = {.group = "probe", .btf = path};
	struct error error;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	struct tree *tree = tree_create(image, &settings, &error);

	if (tree) {
		read_functions(tree);
		tree_destroy(tree);
	}
	close(fd);
	return 0;
}
