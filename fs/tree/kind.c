#include "fs/tree/kind.h"

static const struct kind *const kinds[NODE_KIND_COUNT] = {
	[NODE_ROOT] = &root_kind,
	[NODE_FUNCTIONS] = &functions_kind,
	[NODE_FUNCTION] = &function_kind,
	[NODE_FUNCTION_LINK] = &function_link_kind,
	[NODE_RETURN] = &return_kind,
	[NODE_LINES] = &lines_kind,
	[NODE_LINE_LIST] = &line_list_kind,
	[NODE_LINE] = &line_kind,
	[NODE_FILES] = &files_kind,
	[NODE_FOLDER] = &folder_kind,
	[NODE_FILE] = &file_kind,
	[NODE_FILE_LINE_LIST] = &file_line_list_kind,
	[NODE_FILE_LINE] = &file_line_kind,
	[NODE_MODULES] = &modules_kind,
	[NODE_MODULE_LINK] = &module_link_kind,
	[NODE_QUERIES] = &queries_kind,
	[NODE_QUERY] = &query_kind,
	[NODE_SOURCE_QUERY] = &source_query_kind,
	[NODE_ALL] = &all_kind,
	[NODE_MARKERS] = &markers_kind,
	[NODE_PROVIDER] = &provider_kind,
	[NODE_MARKER] = &marker_kind,
	[NODE_PATH] = &path_kind,
};

const struct kind *kind_of(enum node_kind kind)
{
	return kinds[kind];
}
