#include "resolver/image/identity.h"

#include "resolver/base/path.h"
#include "resolver/base/text.h"

enum {
	MAX_RELEASE_LENGTH = 64
};

static const char banner_lead[] = "Linux version ";

bool holds_dwarf(const struct elf_file *file)
{
	return elf_section_bytes(file, ".debug_info").size ||
	       elf_section_bytes(file, ".zdebug_info").size;
}

static bool is_code(const struct section *section)
{
	return (section->flags & SHF_ALLOC) && (section->flags & SHF_EXECINSTR) && section->size;
}

bool holds_code(const struct elf_file *file)
{
	bool lacks_some = false;

	for (size_t i = 0; i < file->section_count; i++) {
		if (is_code(&file->sections[i]) && file->sections[i].data)
			return true;
		lacks_some |= is_code(&file->sections[i]);
	}
	return !lacks_some;
}

size_t symbol_table_size(const struct elf_file *file)
{
	return elf_symbol_table(file, elf_section_of_type(file, SHT_SYMTAB)).count;
}

bool has_same_code(const struct elf_file *one, const struct elf_file *other)
{
	size_t next = 0;

	for (size_t i = 0; i < one->section_count; i++) {
		const struct section *a = &one->sections[i];

		if (!is_code(a))
			continue;
		while (next < other->section_count && !is_code(&other->sections[next]))
			next++;
		if (next == other->section_count)
			return false;
		const struct section *b = &other->sections[next++];

		if (!str_equal(a->name, b->name) || a->address != b->address ||
		    a->size != b->size ||
		    (a->data && b->data && memcmp(a->data, b->data, (size_t)a->size) != 0))
			return false;
	}
	return next > 0;
}

/* What follows `key` in its entry of .modinfo, or NULL. */
static const char *module_info(const struct elf_file *file, const char *key)
{
	struct cursor entries = cursor_at(elf_section_bytes(file, ".modinfo"), 0, false);

	for (const char *entry; (entry = cursor_string(&entries));) {
		if (str_starts_with(entry, key))
			return entry + strlen(key);
	}
	return NULL;
}

bool looks_like_module(const struct elf_file *file)
{
	return file->type == ET_REL &&
	       (elf_section(file, ".gnu.linkonce.this_module") || module_info(file, "vermagic=") ||
		module_info(file, "name="));
}

/* It becomes part of paths, so it must be one plain word. */
static const char *read_release(const char *text, size_t size, struct arena *arena)
{
	size_t length = 0;

	while (length < size && text[length] > ' ' && text[length] <= '~' && text[length] != '/')
		length++;
	if (!length || length > MAX_RELEASE_LENGTH || !is_digit(*text))
		return NULL;
	return arena_strndup(arena, text, length);
}

const char *banner_release(struct bytes banner, struct arena *arena)
{
	size_t lead = sizeof(banner_lead) - 1;

	if (banner.size < lead || memcmp(banner.data, banner_lead, lead) != 0)
		return NULL;
	return read_release((const char *)banner.data + lead, banner.size - lead, arena);
}

struct bytes stated_banner(const struct elf_file *file)
{
	struct bytes bytes = elf_section_bytes(file, ".rodata");
	AUTO_ARENA struct arena scratch = {0};

	for (size_t at = 0;
	     (at = bytes_find(bytes, at, banner_lead, strlen(banner_lead))) != SIZE_MAX; at++) {
		struct bytes banner = {bytes.data + at, bytes.size - at};

		if (banner_release(banner, &scratch))
			return (struct bytes){banner.data,
					      strnlen((const char *)banner.data, banner.size)};
	}
	return (struct bytes){0};
}

const char *stated_release(const struct elf_file *file, struct arena *arena)
{
	if (file->type != ET_REL)
		return banner_release(stated_banner(file), arena);
	const char *magic = module_info(file, "vermagic=");

	return magic ? read_release(magic, strlen(magic), arena) : NULL;
}

void module_name_normalize(char *name)
{
	while ((name = strchr(name, '-')))
		*name = '_';
}

const char *module_name_of_file(const char *file_name, struct arena *arena)
{
	static const char *const endings[] = {".ko", ".ko.xz", ".ko.zst", ".ko.gz", ".ko.debug"};

	for (size_t i = 0; *file_name != '.' && i < COUNT_OF(endings); i++) {
		if (!str_ends_with(file_name, endings[i]))
			continue;
		char *name =
			arena_strndup(arena, file_name, strlen(file_name) - strlen(endings[i]));

		module_name_normalize(name);
		return name;
	}
	return NULL;
}

bool is_module_name(const char *name)
{
	if (!name || !*name)
		return false;
	while (is_word_char(*name))
		name++;
	return !*name;
}

const char *module_name_stated(const struct elf_file *file, struct arena *arena)
{
	const char *name = module_info(file, "name=");

	/* Before Linux 4.13 there is no such entry, and a debug file has no .modinfo at all. */
	if (!name)
		name = module_name_of_file(path_base(file->mapping->path), arena);
	if (!name)
		return NULL;
	char *copy = arena_strdup(arena, name);

	module_name_normalize(copy);
	return is_module_name(copy) ? copy : NULL;
}
