#include "resolver/boot/snapshot.h"

#include "resolver/base/names.h"
#include "resolver/base/text.h"
#include "resolver/boot/machines.h"
#include "resolver/boot/made_symbols.h"
#include "resolver/image/compression.h"
#include "resolver/image/identity.h"

#define TITLE "probefs snapshot "
#define FORMAT "1"
#define MODULE_PART "notes:"

enum {
	LONGEST_HEADING = 128,
	LARGEST_CONFIG = 16 << 20,
	/* No symbol says where a module's last function ends. */
	LAST_SYMBOL_SIZE = 16,
	LARGEST_KERNEL = 1 << 30,
};

struct part {
	char name[LONGEST_HEADING];
	struct bytes bytes;
};

bool is_snapshot(struct bytes bytes)
{
	return bytes.size >= strlen(TITLE) && !memcmp(bytes.data, TITLE, strlen(TITLE));
}

/* All that follows the first line. */
static struct bytes parts_of(const struct elf_file *snapshot)
{
	struct bytes rest = {snapshot->mapping->data, snapshot->mapping->size}, title;

	take_line(&rest, &title);
	return rest;
}

/* A line "NAME SIZE", and so many bytes. False at the end, or where the file is damaged. */
static bool take_part(struct bytes *rest, struct part *part)
{
	struct bytes heading;

	if (!take_line(rest, &heading) || heading.size >= sizeof(part->name))
		return false;
	memcpy(part->name, heading.data, heading.size);
	part->name[heading.size] = 0;
	char *blank = strchr(part->name, ' '), *end;

	if (!blank || !is_digit(blank[1]))
		return false;
	unsigned long long size = strtoull(blank + 1, &end, 10);

	if (*end || size > rest->size)
		return false;
	*blank = 0;
	part->bytes = (struct bytes){rest->data, (size_t)size};
	*rest = (struct bytes){rest->data + size, rest->size - (size_t)size};
	return true;
}

/* Its data is NULL if there is none. */
static struct bytes part_named(const struct elf_file *snapshot, const char *name)
{
	struct bytes rest = parts_of(snapshot);

	for (struct part part; take_part(&rest, &part);) {
		if (str_equal(part.name, name))
			return part.bytes;
	}
	return (struct bytes){0};
}

static const char *first_line(struct bytes text, struct arena *arena)
{
	struct bytes line;

	return take_line(&text, &line) ? arena_strndup(arena, (const char *)line.data, line.size)
				       : "";
}

/* A kernel has both among its constants, and there they are looked for. */
static void add_constants(struct elf_file *file)
{
	static const char *const names[] = {"version", "readme"};
	struct text constants = {0};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct bytes part = part_named(file, names[i]);

		if (part.size)
			text_add_bytes(&constants, part.data, part.size);
		text_add_bytes(&constants, "", 1);
	}
	elf_name_bytes(
		file, ".rodata", 0,
		(struct bytes){arena_copy(&file->arena, constants.bytes, constants.length, 1),
			       constants.length});
	text_release(&constants);
}

static bool identify(struct elf_file *file, struct error *error)
{
	const char *path = file->mapping->path;
	const char *title = first_line(
		(struct bytes){file->mapping->data, MIN(file->mapping->size, LONGEST_HEADING)},
		&file->arena);
	struct bytes notes = part_named(file, "notes");

	if (!str_equal(title, TITLE FORMAT))
		return error_fail(error, ENOEXEC,
				  "%s: is a snapshot of another format than " FORMAT
				  "; make it with this probefs's apply",
				  path);
	if (!part_named(file, "end").data)
		return error_fail(
			error, ENOEXEC,
			"%s: is a truncated or damaged snapshot; copy it again, as a binary file",
			path);
	if (!take_machine_name(file, first_line(part_named(file, "machine"), &file->arena), error))
		return false;
	take_build_id_note(file, notes, find_build_id_note(notes, 0));
	add_constants(file);
	return true;
}

struct elf_file *snapshot_open(struct mapping *mapping, struct error *error)
{
	struct elf_file *file = elf_file_create(mapping, FORM_SNAPSHOT);

	if (identify(file, error))
		return file;
	elf_file_close(file);
	return NULL;
}

symbol_list snapshot_symbols(const struct elf_file *snapshot, struct arena *arena)
{
	return symbol_list_parse(part_named(snapshot, "kallsyms"), NULL, arena);
}

static void add_table(struct elf_file *file, const char *name, const u64_vec *addresses)
{
	uint8_t *table = arena_alloc(&file->arena, addresses->count, file->word_size);

	for (size_t i = 0; i < addresses->count; i++)
		store_uint(table + i * file->word_size, file->word_size, file->big_endian,
			   addresses->items[i]);
	elf_name_bytes(file, name, 0, (struct bytes){table, addresses->count * file->word_size});
}

/* Each line begins with the address of a function. */
static void add_blacklist(struct bare_kernel *kernel, struct bytes text)
{
	u64_vec addresses = {0};

	for (struct bytes line; take_line(&text, &line);) {
		uint64_t address = strtoull(first_line(line, kernel->scratch), NULL, 16);

		if (bare_is_text(kernel, address))
			vec_push(kernel->scratch, &addresses, address);
	}
	add_table(kernel->file, "_kprobe_blacklist", &addresses);
}

/* The functions of each name, in the order of their addresses. */
struct namesakes {
	struct names names;
	VEC(u64_vec) addresses;
};

struct traced_name {
	const u64_vec *choices;
	uint64_t earliest;
};

static struct namesakes group_functions(const struct bare_kernel *kernel)
{
	struct namesakes groups = {0};

	vec_each(symbol, &kernel->symbols) {
		if (!range_has(kernel->text, symbol->address))
			continue;
		uint32_t number = names_add(&groups.names, symbol->name);

		if (number == groups.addresses.count)
			vec_push(kernel->scratch, &groups.addresses, {0});
		vec_push(kernel->scratch, &groups.addresses.items[number], symbol->address);
	}
	return groups;
}

/*
 * The list has only names, but is in the order of addresses. So a name that several functions share
 * is read once from the front and once from the back, and counts if both come to the same one.
 */
static void add_traceable(struct bare_kernel *kernel, struct bytes text, const char *module)
{
	struct namesakes groups = group_functions(kernel);
	VEC(struct traced_name) listings = {0};
	u64_vec addresses = {0};
	uint64_t bound = 0;

	for (struct bytes line; groups.addresses.count && take_line(&text, &line);) {
		if (!line_is_of(&line, module))
			continue;
		uint32_t number = names_find(&groups.names, first_line(line, kernel->scratch));

		if (number == NO_INDEX)
			continue;
		const u64_vec *choices = &groups.addresses.items[number];
		size_t next = partition_point(choices->items, choices->count, it, *it <= bound);

		bound = choices->items[MIN(next, choices->count - 1)];
		vec_push(kernel->scratch, &listings, {choices, bound});
	}
	bound = UINT64_MAX;
	for (size_t i = listings.count; i--;) {
		const u64_vec *choices = listings.items[i].choices;
		size_t after = partition_point(choices->items, choices->count, it, *it < bound);

		bound = choices->items[MAX(after, 1) - 1];
		if (bound == listings.items[i].earliest)
			vec_push(kernel->scratch, &addresses, bound);
	}
	names_release(&groups.names);
	add_table(kernel->file, "__mcount_loc", &addresses);
}

static void add_config(struct elf_file *file)
{
	struct bytes config = part_named(file, "config");
	struct error ignored;

	if (compression_of(config)) {
		size_t size;
		AUTO_FREE uint8_t *plain = unpack(config, LARGEST_CONFIG, &size, &ignored);

		config = plain && size
				 ? (struct bytes){arena_copy(&file->arena, plain, size, 1), size}
				 : (struct bytes){0};
	}
	elf_name_bytes(file, ".config", 0, config);
}

void snapshot_lay_out(struct bare_kernel *kernel)
{
	struct elf_file *file = kernel->file;
	const struct range text = kernel->text;
	uint64_t end =
		MIN(vec_last(&kernel->symbols)->address - text.end, LARGEST_KERNEL) + text.end + 1;
	const struct range init =
		kernel->init_text.start >= text.end ? kernel->init_text : (struct range){end, end};

	bare_add_section(kernel, ".text", text, NULL);
	bare_add_section(kernel, ".data", (struct range){text.end, init.start}, NULL);
	bare_add_section(kernel, ".init.text", init, NULL);
	bare_add_section(kernel, ".data", (struct range){init.end, end}, NULL);
	elf_name_bytes(file, ".BTF", 0, part_named(file, "btf"));
	add_config(file);
	add_blacklist(kernel, part_named(file, "blacklist"));
	add_traceable(kernel, part_named(file, "traceable"), NULL);
}

string_vec snapshot_modules(const struct elf_file *snapshot, struct arena *arena)
{
	struct bytes rest = parts_of(snapshot);
	string_vec names = {0};

	for (struct part part; take_part(&rest, &part);) {
		const char *name = part.name + strlen(MODULE_PART);

		if (str_starts_with(part.name, MODULE_PART) && is_module_name(name))
			vec_push(arena, &names, arena_strdup(arena, name));
	}
	return names;
}

static struct range range_of_functions(const symbol_list *symbols)
{
	struct range range = {0};

	vec_each(symbol, symbols) {
		if (symbol->letter == 't' || symbol->letter == 'T')
			range = (struct range){range.start ?: symbol->address,
					       symbol->address + LAST_SYMBOL_SIZE};
	}
	return range;
}

struct elf_file *snapshot_open_module(const struct elf_file *snapshot, const char *name)
{
	AUTO_ARENA struct arena scratch = {0};
	struct elf_file *file =
		elf_file_create(mapping_adopt(snapshot->mapping, NULL, 0), FORM_SNAPSHOT);
	struct bytes notes = part_named(snapshot, arena_printf(&scratch, MODULE_PART "%s", name));
	struct bare_kernel module = {
		.file = file,
		.arch = arch_find(snapshot->machine, snapshot->word_size, snapshot->flags),
		.symbols = symbol_list_parse(part_named(snapshot, "kallsyms"), name, &scratch),
		.scratch = &scratch,
	};

	take_build_id_note(file, notes, find_build_id_note(notes, 0));
	file->machine = snapshot->machine;
	file->flags = snapshot->flags;
	file->word_size = snapshot->word_size;
	file->big_endian = snapshot->big_endian;
	module.text = range_of_functions(&module.symbols);
	bare_add_section(&module, ".text", module.text, NULL);
	elf_name_bytes(file, ".BTF", 0,
		       part_named(snapshot, arena_printf(&scratch, "btf:%s", name)));
	elf_name_bytes(file, ".comment", 0, elf_section_bytes(snapshot, ".comment"));
	add_blacklist(&module, part_named(snapshot, "blacklist"));
	add_traceable(&module, part_named(snapshot, "traceable"), name);
	make_symbol_table(&module);
	return file;
}
