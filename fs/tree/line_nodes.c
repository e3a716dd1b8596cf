/* The line/ folder of a function or of a source file, and the points in it. */
#include "fs/tree/line_nodes.h"

#include "fs/tree/entry_names.h"

static struct node line_below(struct node list, uint32_t number)
{
	list.kind = list.kind == NODE_LINE_LIST ? NODE_LINE : NODE_FILE_LINE;
	list.line = number;
	return list;
}

static struct request line_request(struct visit *visit, struct node line)
{
	return kind_of(line.kind)->request(visit, line);
}

static bool find_line(struct visit *visit, struct node *node, const char *name)
{
	*node = line_below(*node, parse_index(name));

	struct request request = line_request(visit, *node);

	return node->line < MAX_LINES && resolver_has_line(visit->resolver, &request);
}

static void list_lines(struct visit *visit, struct node list, struct content *listing)
{
	struct request request = line_request(visit, line_below(list, 0));
	listing_vec listings = {0};
	u32_vec numbers = {0};

	resolver_listings(visit->resolver, &request, &listings, &visit->arena, visit->error);
	vec_each(one, &listings) {
		vec_each(listed, &one->lines)
			vec_push(&visit->arena, &numbers,
				 listed->line - (request.function ? one->first_line : 0));
	}
	vec_sort_unique(&numbers, compare_u32);
	vec_each(number, &numbers)
		add_entry(listing, arena_printf(&visit->arena, "%u", *number),
			  line_below(list, *number));
}

static bool guess_line(struct visit *visit, struct node list, const char *name,
		       struct request *request)
{
	*request = line_request(visit, line_below(list, parse_index(name)));
	return request->line != NO_INDEX;
}

bool climb_line(struct visit *visit, struct node *node)
{
	(void)visit;
	node->kind = node->kind == NODE_LINE ? NODE_LINE_LIST : NODE_FILE_LINE_LIST;
	node->line = 0;
	return true;
}

#define LINE_LIST .name = "line", .find = find_line, .list = list_lines, .guess = guess_line

const struct kind line_list_kind = {LINE_LIST, .parent = NODE_FUNCTION};
const struct kind file_line_list_kind = {LINE_LIST, .parent = NODE_FILE};
