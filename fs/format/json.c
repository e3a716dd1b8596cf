/* All that is known of a point. docs/json.md is the schema. */
#include <inttypes.h>
#include <jansson.h>

#include "fs/event/event_kind.h"
#include "fs/event/event_name.h"
#include "fs/event/plan.h"
#include "fs/event/spelling.h"
#include "fs/format/format.h"

enum {
	SCHEMA_VERSION = 1,
	INDENT = 2,
};

static const char *const image_kinds[] = {
	[IMAGE_KERNEL] = "kernel",
	[IMAGE_MODULE] = "module",
	[IMAGE_PROGRAM] = "program",
};

static const char *const point_kinds[] = {
	[POINT_ENTRY] = "entry",	 [POINT_RETURN] = "return",   [POINT_LINE] = "line",
	[POINT_LINES] = "lines",	 [POINT_OFFSET] = "offset",   [POINT_PATTERN] = "pattern",
	[POINT_FILE_LINE] = "file_line", [POINT_ADDRESS] = "address", [POINT_MARKER] = "marker",
	[POINT_PATH] = "path",
};

static const char *const verdict_kinds[] = {
	[VERDICT_ACCEPTED] = "accepted",
	[VERDICT_BOOT_ONLY] = "boot_only",
	[VERDICT_BAD_INSTRUCTION] = "bad_instruction",
	[VERDICT_REFUSED] = "refused",
};

static const char *const byte_orders[] = {
	[ORDER_NATIVE] = NULL,
	[ORDER_BIG] = "big",
	[ORDER_LITTLE] = "little",
};

/* Null for NULL. If it is not UTF-8, its bytes beyond ASCII become U+FFFD. */
static json_t *string_value(const char *string)
{
	json_t *value = string ? json_string(string) : json_null();
	AUTO_TEXT struct text safe = {0};

	if (value || !string)
		return value;
	for (; *string; string++) {
		if ((unsigned char)*string < 0x80)
			text_add_bytes(&safe, string, 1);
		else
			text_add(&safe, "\xef\xbf\xbd");
	}
	return json_string(text_string(&safe));
}

static void set_string(json_t *object, const char *key, const char *string)
{
	json_object_set_new(object, key, string_value(string));
}

static void set_boolean(json_t *object, const char *key, bool value)
{
	json_object_set_new(object, key, json_boolean(value));
}

static void set_line(json_t *object, const char *key, bool is_known, uint32_t line)
{
	json_object_set_new(object, key, is_known ? json_integer(line) : json_null());
}

/* A string, since many readers keep only 53 bits of a number. */
static void set_address(json_t *object, const char *key, bool is_known, uint64_t address)
{
	json_object_set_new(object, key,
			    is_known ? json_sprintf("0x%" PRIx64, address) : json_null());
}

static json_t *add_array(json_t *object, const char *key)
{
	json_t *array = json_array();

	json_object_set_new(object, key, array);
	return array;
}

static json_t *add_object(json_t *object, const char *key)
{
	json_t *member = json_object();

	json_object_set_new(object, key, member);
	return member;
}

static json_t *append_object(json_t *array)
{
	json_t *element = json_object();

	json_array_append_new(array, element);
	return element;
}

static json_t *strings_value(const string_vec *strings)
{
	json_t *array = json_array();

	vec_each(string, strings)
		json_array_append_new(array, string_value(*string));
	return array;
}

static void describe_image(json_t *object, const struct image *image)
{
	set_string(object, "kind", image_kinds[image->kind]);
	set_string(object, "arch", image->arch->name);
	set_string(object, "release", image->release);
	set_string(object, "build_id", image->build_id);
	set_string(object, "module", image->module_name);
}

static void describe_request(json_t *object, const struct request *request)
{
	enum point_kind kind = request->kind;

	set_string(object, "kind", point_kinds[kind]);
	set_string(object, "function", request->function);
	set_string(object, "file", request->file);
	set_line(object, "line", kind == POINT_LINE || kind == POINT_FILE_LINE, request->line);
	set_address(object, "offset", kind == POINT_OFFSET || kind == POINT_ADDRESS,
		    request->offset);
	set_string(object, "pattern", request->pattern);
	set_string(object, "provider", request->provider);
}

/* One that a reader with 53 bits would get wrong is a string. */
static json_t *enumerator_value(const struct enumerator *enumerator)
{
	uint64_t magnitude = enumerator->is_negative ? -enumerator->value : enumerator->value;

	if (magnitude >> 53)
		return json_sprintf("%s0x%" PRIx64, enumerator->is_negative ? "-" : "", magnitude);
	return json_integer((json_int_t)enumerator->value);
}

static void describe_meaning(json_t *object, const struct field_meaning *meaning)
{
	set_string(object, "byte_order", byte_orders[meaning->order]);
	if (!meaning->enumerators.count) {
		json_object_set_new(object, "enumerators", json_null());
		return;
	}
	json_t *array = add_array(object, "enumerators");

	vec_each(enumerator, &meaning->enumerators) {
		json_t *element = append_object(array);

		set_string(element, "name", enumerator->name);
		json_object_set_new(element, "value", enumerator_value(enumerator));
	}
}

static void describe_field(json_t *object, const struct field *field)
{
	AUTO_TEXT struct text fetch = {0};
	AUTO_TEXT struct text type = {0};

	if (field->fetch) {
		fetch_spell(field->fetch, &fetch);
		cast_spell(field->cast, &type);
	}
	set_string(object, "name", field->name);
	set_string(object, "expression", field->expression);
	set_string(object, "c_type", field->c_type);
	set_string(object, "fetch", fetch.bytes);
	set_string(object, "type", type.bytes);
	set_string(object, "note", field->note);
	set_boolean(object, "doubtful", field->is_doubtful);
	describe_meaning(object, field_meaning(field));
}

static void describe_position(json_t *object, const struct position *position)
{
	set_string(object, "function", position->function);
	set_string(object, "file", position->file);
	set_line(object, "line", position->line, position->line);
}

static void describe_verdict(json_t *object, const struct verdict *verdict)
{
	set_string(object, "kind", verdict_kinds[verdict->kind]);
	set_string(object, "rule", verdict->rule);
	set_string(object, "reason", verdict->reason);
}

static const char *place_or_null(const struct place *place, struct arena *arena)
{
	return place->base ? place_spelling(place, arena) : NULL;
}

/* `probe` is NULL for a site that tracefs does not get. */
static void describe_site(json_t *object, const struct answer *answer, const struct site *site,
			  const struct probe *probe)
{
	enum point_kind kind = answer->query->request.kind;

	set_string(object, "function", site->function);
	set_line(object, "relative_line",
		 kind == POINT_LINE || kind == POINT_LINES || kind == POINT_PATTERN,
		 site->relative_line);
	set_address(object, "address", true, site->address);
	json_object_set_new(object, "view", json_integer(site->view));
	set_string(object, "place", place_or_null(&site->place, answer->arena));
	set_boolean(object, "inlined", site->is_inlined);
	describe_verdict(add_object(object, "verdict"), &site->verdict);
	set_boolean(object, "given", site_is_given_at_boot(site));
	set_string(object, "left_out",
		   site_is_given_at_boot(site) ? NULL : site->omission.sentence);
	set_string(object, "moved_from", place_or_null(&site->moved_from, answer->arena));
	set_string(object, "moved_because", site->moved_because);
	set_address(object, "reference_counter", site->reference_counter, site->reference_counter);
	set_string(object, "event", probe ? probe->event : NULL);
	set_string(object, "definition", probe ? probe_line(probe) : NULL);

	json_t *warnings = add_array(object, "warnings");
	json_t *positions = add_array(object, "positions");
	json_t *variables = add_array(object, "variables");

	vec_each(warning, &site->warnings)
		json_array_append_new(warnings,
				      string_value(remark_spelling(warning, answer->arena)));
	vec_each(position, &site->positions)
		describe_position(append_object(positions), position);
	vec_each(field, &site->fields)
		describe_field(append_object(variables), field);
}

struct output {
	struct text *text;
	size_t margin;
};

static int add_output(const char *bytes, size_t length, void *context)
{
	const struct output *output = context;

	for (const char *newline; (newline = memchr(bytes, '\n', length));) {
		size_t taken = (size_t)(newline + 1 - bytes);

		text_add_bytes(output->text, bytes, taken);
		text_repeat(output->text, ' ', output->margin);
		bytes += taken;
		length -= taken;
	}
	text_add_bytes(output->text, bytes, length);
	return 0;
}

/* Takes over the value. */
static void add_value(struct text *text, json_t *value, size_t depth)
{
	json_dump_callback(value, add_output, &(struct output){text, depth * INDENT},
			   JSON_INDENT(INDENT));
	json_decref(value);
}

/* One at a time, since the library's tree of a site is many times as large as its text. */
static void add_sites(struct text *text, const struct answer *answer)
{
	probe_vec probes = plan_probes(answers_of_one(answer), &tracefs_budget);
	size_t next = 0;

	text_add(text, "[");
	vec_each(site, &answer->point->sites) {
		bool has_probe = next < probes.count && probes.items[next].site == site;
		json_t *object = json_object();

		describe_site(object, answer, site, has_probe ? &probes.items[next++] : NULL);
		text_add(text, site == answer->point->sites.items ? "\n    " : ",\n    ");
		add_value(text, object, 2);
	}
	text_add(text, answer->point->sites.count ? "\n  ]" : "]");
}

static void *allocate(size_t size)
{
	return xrealloc(NULL, size, 1);
}

/* With malloc(), the library would leave out what it has no memory for. */
__attribute__((constructor)) static void use_our_memory(void)
{
	json_set_alloc_funcs(allocate, free);
}

static void render(const struct answer *answer, struct text *text)
{
	json_t *root = json_object();
	string_vec why = why_lines(answer);

	json_object_set_new(root, "version", json_integer(SCHEMA_VERSION));
	describe_image(add_object(root, "image"), answer->target->image);
	describe_request(add_object(root, "request"), &answer->query->request);
	set_string(root, "group", event_group(answer));
	uint32_t slots = asked_slots(answer, strictest_kind(answer));

	set_line(root, "maxactive", slots, slots);
	add_value(text, root, 0);
	/* The object is opened again for its last members. */
	text_truncate(text, text->length - strlen("\n}"));
	text_add(text, ",\n  \"sites\": ");
	add_sites(text, answer);
	text_add(text, ",\n  \"why\": ");
	add_value(text, strings_value(&why), 1);
	text_add(text, "\n}\n");
}

const struct format json_format = {
	.name = "json",
	.detail = DETAIL_FULL,
	.render = render,
};
