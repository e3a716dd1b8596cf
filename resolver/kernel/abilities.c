#include "resolver/kernel/abilities.h"

#include "resolver/base/text.h"
#include "resolver/kernel/kallsyms.h"
#include "resolver/kernel/tables.h"

/* Has everything that is asked about here. */
#define MODERN_KERNEL KERNEL_VERSION(6, 12)

uint32_t release_version(const char *release, uint32_t otherwise)
{
	char *end;

	if (!release || !is_digit(*release))
		return otherwise;
	unsigned long major = strtoul(release, &end, 10);

	if (*end != '.' || !is_digit(end[1]))
		return otherwise;
	unsigned long minor = strtoul(end + 1, NULL, 10);

	return KERNEL_VERSION(MIN(major, UINT8_MAX), MIN(minor, UINT8_MAX));
}

/* What every kernel of a version has, given kprobe events. */
static struct abilities abilities_of_version(uint32_t version)
{
	return (struct abilities){
		.version = version,
		.kprobe_events = true,
		.comm = version >= KERNEL_VERSION(4, 8),
		.hex_types = version >= KERNEL_VERSION(4, 9),
		.return_offsets = version >= KERNEL_VERSION(4, 12),
		.return_slots = version >= KERNEL_VERSION(4, 12),
		.reference_counters = version >= KERNEL_VERSION(4, 20),
		.arrays = version >= KERNEL_VERSION(4, 20),
		.symbol_type = version >= KERNEL_VERSION(4, 20),
		.kprobe_cmdline = version >= KERNEL_VERSION(5, 3),
		.user_memory = version >= KERNEL_VERSION(5, 3),
		.shared_events = version >= KERNEL_VERSION(5, 4),
		.immediates = version >= KERNEL_VERSION(5, 4),
		.return_suffix = version >= KERNEL_VERSION(5, 10),
		.symstr_type = version >= KERNEL_VERSION(6, 2),
		.char_type = version >= KERNEL_VERSION(6, 4),
	};
}

static struct abilities abilities_of_program(uint32_t version)
{
	struct abilities abilities = abilities_of_version(version);

	abilities.kprobe_cmdline = false;
	abilities.return_slots = false;
	abilities.symbol_type = false;
	abilities.symstr_type = false;
	return abilities;
}

/* The text of tracefs's README, or NULL. Its symbol is a local one, and so the first to be lost. */
static const char *read_readme(const struct image *image)
{
	static const char title[] = "tracing mini-HOWTO:";
	const struct symbol *symbol =
		image->code->form == FORM_SNAPSHOT ? NULL : symbol_from_source(image, "readme_msg");
	struct bytes rest = symbol ? elf_bytes_at(image->code, symbol->address)
				   : elf_section_bytes(image->code, ".rodata");
	const uint8_t *start = symbol || !rest.data
				       ? rest.data
				       : memmem(rest.data, rest.size, title, strlen(title));
	struct cursor cursor =
		cursor_at(rest, start ? (uint64_t)(start - rest.data) : UINT64_MAX, false);

	return cursor_string(&cursor);
}

/* Features are backported, and the README with them. It describes probes since 4.9. */
static void learn_from_readme(struct abilities *abilities, const char *readme)
{
	if (!readme || !strstr(readme, "fetcharg"))
		return;
	abilities->comm = strstr(readme, "$comm");
	abilities->hex_types = strstr(readme, "x8/16/32/64");
	abilities->return_offsets = strstr(readme, "place (kretprobe)");
	abilities->return_slots |= strstr(readme, "maxactive") != NULL;
	abilities->arrays = strstr(readme, "<array-size>");
	abilities->symbol_type = strstr(readme, " symbol,");
	abilities->entry_arguments = strstr(readme, "$comm, $arg<N>");
	abilities->entry_arguments_at_return =
		abilities->entry_arguments && strstr(readme, "return probes support");
	abilities->user_memory = strstr(readme, "ustring");
	abilities->shared_events = strstr(readme, "Create/append/");
	abilities->immediates = strstr(readme, "imm-value");
	abilities->return_suffix = strstr(readme, "%return");
	abilities->symstr_type = strstr(readme, "symstr");
	abilities->char_type = strstr(readme, " char, string");
}

/* The layout of an entry varies, so every word is tried as a pointer to the name. */
static bool has_type(const struct image *image, const struct table *types, const char *name)
{
	for (size_t at = 0; at < types->bytes.size; at += image->word_size) {
		const char *string = table_string(image, types, at);

		if (string && str_equal(string, name))
			return true;
	}
	return false;
}

static void learn_from_types(struct abilities *abilities, const struct image *image)
{
	AUTO_ARENA struct arena arena = {0};
	const struct symbol *symbol = symbol_from_source(image, "probe_fetch_types");
	struct table types = table_of_symbol(
		image, symbol ? symbol : symbol_named(&image->symbols, "kprobes_fetch_type_table"),
		&arena);

	if (!has_type(image, &types, "u8"))
		return;
	abilities->hex_types = has_type(image, &types, "x8");
	abilities->symbol_type = has_type(image, &types, "symbol");
	abilities->user_memory = has_type(image, &types, "ustring");
	abilities->symstr_type = has_type(image, &types, "symstr");
	abilities->char_type = has_type(image, &types, "char");
}

/* The list is either about as long as that of the symbols in code, or as that of all. */
static bool lists_data_symbols(const struct image *image)
{
	const struct symbols *symbols = &image->symbols;
	const struct symbol *symbol = symbol_named(symbols, "kallsyms_num_syms");

	if (symbols->file->has_listed_symbols)
		return symbols->file->kallsyms_has_data;
	if (!symbol)
		return false;
	struct cursor cursor = image_cursor(image, symbol->address);
	uint64_t count = cursor_uint(&cursor, 4);

	/* Before 4.20 it was a long, whose first half may be the high one. */
	if (!count)
		count = cursor_uint(&cursor, 4);
	return count > symbols->code.count + (symbols->all.count - symbols->code.count) / 8;
}

static struct abilities abilities_of_kernel(const struct image *image, uint32_t version)
{
	const char *readme = read_readme(image);
	struct abilities abilities = abilities_of_version(version);

	learn_from_readme(&abilities, readme);
	learn_from_types(&abilities, image);
	abilities.all_symbols = lists_data_symbols(image);
	abilities.kprobe_events = symbol_from_source(image, "kprobe_dispatcher") ||
				  (readme && strstr(readme, "kprobe_events"));
	/* That a symbol is missing proves nothing, if one that every kernel has is missing too. */
	abilities.are_assumed =
		!abilities.kprobe_events && !readme && !symbol_named(&image->symbols, "init_task");
	abilities.kprobe_events |= abilities.are_assumed;
	if (!abilities.are_assumed)
		abilities.kprobe_cmdline = abilities.kprobe_events &&
					   symbol_from_source(image, "set_kprobe_boot_events");
	abilities.boot_tracing =
		abilities.kprobe_events && (symbol_from_source(image, "trace_boot_init") ||
					    symbol_from_source(image, "trace_boot_init_one_event"));
	return abilities;
}

struct abilities abilities_read(const struct image *image, uint32_t named_version)
{
	uint32_t version = named_version ?: release_version(image->release, MODERN_KERNEL);

	if (image->kind == IMAGE_PROGRAM)
		return abilities_of_program(named_version ?: PROGRAM_KERNEL);
	struct abilities abilities = image->kind == IMAGE_KERNEL
					     ? abilities_of_kernel(image, version)
					     : abilities_of_version(version);

	abilities.kprobe_events &= image->arch->has_kprobes;
	return abilities;
}
