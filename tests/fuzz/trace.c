/* Any text as a trace or a log, explained as text and as JSON. */
#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fs/explain/explain.h"
#include "tests/fuzz/fuzz.h"

static void check_line(const char *line, size_t length, bool is_json)
{
	for (size_t i = 0; i < length; i++) {
		if (((uint8_t)line[i] < ' ' && line[i] != '\t') || line[i] == '\x7f')
			abort();
	}
	if (!is_json)
		return;
	json_t *object = json_loadb(line, length, JSON_DECODE_INT_AS_REAL, NULL);

	if (!json_is_string(json_object_get(object, "kind")))
		abort();
	json_decref(object);
}

static void explain(struct catalog *catalog, int descriptor, bool is_json)
{
	struct reading_room room = room_open(catalog, is_json);
	struct error error;

	lseek(descriptor, 0, SEEK_SET);
	explain_stream(&room, descriptor, "input", NULL, &error);
	for (const char *line = text_string(&room.output), *end; *line; line = end + 1) {
		end = strchr(line, '\n');
		if (!end)
			abort();
		check_line(line, (size_t)(end - line), is_json);
	}
	room_close(&room, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings = {.group = "probe"};
	static struct catalog *catalog;
	int descriptor = memfd_create("trace", 0);
	struct error error;

	if (!catalog)
		catalog = catalog_open(sample_image(), &settings, MAX_IMAGES, &error);
	if (!catalog || write(descriptor, data, size) != (ssize_t)size)
		abort();
	explain(catalog, descriptor, false);
	explain(catalog, descriptor, true);
	close(descriptor);
	return 0;
}
