/* Argument lists and perf's syntax, without an image. */
#include "fs/parse/query.h"
#include "tests/fuzz/fuzz.h"

static bool is_function(const void *context, const char *name)
{
	(void)context;
	return strchr(name, '0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct vocabulary vocabulary = {is_function, NULL, "ext4", is_function};
	AUTO_ARENA struct arena arena = {0};
	const char *text = as_string(data, size, &arena);
	struct line_range range;
	struct error error;

	parse_argument_list(text, &(struct query){0}, &arena, &error);
	parse_probe(text, &vocabulary, &(struct query){0}, &arena, &error);
	parse_line_range(text, &vocabulary, &(struct request){0}, &range, &arena, &error);
	return 0;
}
