/* sdt/: a program's static markers, by provider. */
#include "fs/tree/entry_names.h"
#include "fs/tree/kind.h"

static bool is_program(const struct visit *visit, struct node root)
{
	(void)root;
	return visit->target->image->kind == IMAGE_PROGRAM;
}

static uint32_t first_of_provider(const struct visit *visit, uint32_t marker)
{
	const char *provider = resolver_marker(visit->resolver, marker).provider;

	while (marker && str_equal(resolver_marker(visit->resolver, marker - 1).provider, provider))
		marker--;
	return marker;
}

static bool climb(struct visit *visit, struct node *node)
{
	if (node->subject >= resolver_marker_count(visit->resolver))
		return false;
	uint32_t first = first_of_provider(visit, node->subject);

	if (node->kind == NODE_MARKER) {
		node->kind = NODE_PROVIDER;
		node->subject = first;
		return true;
	}
	node->kind = NODE_MARKERS;
	node->subject -= first;
	return true;
}

static void list(struct visit *visit, struct node directory, struct content *listing)
{
	bool lists_providers = directory.kind == NODE_MARKERS;
	struct node child = with_kind(directory, lists_providers ? NODE_PROVIDER : NODE_MARKER);
	const char *provider = NULL;

	for (; child.subject < resolver_marker_count(visit->resolver); child.subject++) {
		struct marker_name marker = resolver_marker(visit->resolver, child.subject);
		bool is_same = provider && str_equal(provider, marker.provider);

		if (!lists_providers && provider && !is_same)
			return;
		if (!lists_providers || !is_same)
			add_entry(listing,
				  listed_name(lists_providers ? marker.provider : marker.name,
					      child.subject, &visit->arena),
				  child);
		provider = marker.provider;
	}
}

static bool find(struct visit *visit, struct node *node, const char *name)
{
	struct content listing = {0};
	bool is_found = false;

	list(visit, *node, &listing);
	vec_each(entry, &listing.entries) {
		if (str_equal(listing.text.bytes + entry->name, name)) {
			*node = node_unpack(entry->id);
			is_found = true;
		}
	}
	content_release(&listing);
	return is_found;
}

static struct request marker_request(struct visit *visit, struct node node)
{
	struct marker_name marker = resolver_marker(visit->resolver, node.subject);

	return (struct request){
		.kind = POINT_MARKER, .provider = marker.provider, .function = marker.name};
}

const struct kind markers_kind = {
	.name = "sdt",
	.parent = NODE_ROOT,
	.exists = is_program,
	.find = find,
	.list = list,
};

const struct kind provider_kind = {.climb = climb, .find = find, .list = list};
const struct kind marker_kind = {.climb = climb, .request = marker_request};
