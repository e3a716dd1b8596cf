/* Naming static data so that the target reads that very object. */
#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

#define NEGATIVE_OFFSETS_SINCE KERNEL_VERSION(4, 17)

static const char *fetch_from(const struct rules *rules, const struct symbol *base,
			      uint64_t address, const char **fetch, struct arena *arena)
{
	bool is_below = address < base->address;
	uint64_t distance = is_below ? base->address - address : address - base->address;

	if (distance > INT32_MAX || (is_below && rules->abilities.version < NEGATIVE_OFFSETS_SINCE))
		return "it is out of reach of the symbols that this kernel knows";
	*fetch = arena_printf(arena, "@%s%c%" PRIu64, base->name, is_below ? '-' : '+', distance);
	return NULL;
}

static const char *fetch_in_kernel(const struct rules *rules, uint64_t address, const char **fetch,
				   struct arena *arena)
{
	const struct image *image = rules->image;
	const struct symbol *base = symbol_named(&image->symbols, "_stext");

	/* Any symbol will do, since the whole image moves as one. */
	for (size_t i = 0; !base && i < image->symbols.code.count; i++) {
		if (kallsyms_identifies(&rules->kallsyms, code_symbol(&image->symbols, i)))
			base = code_symbol(&image->symbols, i);
	}
	if (!base)
		return "the image has no symbol to count its address from";
	return fetch_from(rules, base, address, fetch, arena);
}

static bool is_exported(const struct image *image, const struct symbol *symbol)
{
	AUTO_FREE char *entry = xprintf("__ksymtab_%s", symbol->name);

	return symbol_named(&image->symbols, entry);
}

/*
 * A fetch cannot name a module, and the kernel takes the first symbol of a name in any of them.
 * Only an exported name is reserved to one, and it leads to all else in its section.
 */
static const char *fetch_in_module(const struct rules *rules, const struct section *section,
				   uint64_t address, const char **fetch, struct arena *arena)
{
	const struct image *image = rules->image;
	const struct symbol *base = NULL;

	if (!rules->kernel)
		return "whether the kernel knows a module's data symbols cannot be told from the "
		       "module; mount the kernel, with -o modules=";
	if (!rules->abilities.all_symbols)
		return "this kernel does not know a module's data symbols; build it with "
		       "CONFIG_KALLSYMS_ALL";
	vec_each(symbol, &image->symbols.all) {
		if (symbol->binding != STB_GLOBAL || !symbol->is_unique ||
		    symbol->address - section->address >= section->size)
			continue;
		if ((!base || (symbol->address <= address &&
			       (base->address > address || symbol->address > base->address))) &&
		    kallsyms_identifies(&rules->kallsyms, symbol) && is_exported(image, symbol) &&
		    !kallsyms_lookup(&rules->kernel->kallsyms, symbol->name))
			base = symbol;
	}
	if (!base)
		return "a fetch cannot name a module, and another module may have a symbol of the "
		       "same name; export it, or a variable in the same section";
	return fetch_from(rules, base, address, fetch, arena);
}

static bool is_shared_library(const struct elf_file *file)
{
	struct cursor tags = cursor_at(elf_section_bytes(file, ".dynamic"), 0, file->big_endian);

	while (cursor_left(&tags)) {
		uint64_t tag = cursor_uint(&tags, file->word_size);
		uint64_t value = cursor_uint(&tags, file->word_size);

		if (tag == DT_FLAGS_1 && (value & DF_1_PIE))
			return false;
	}
	return file->type == ET_DYN;
}

/* A program that uses a library's variable may get a copy, which the library then uses too. */
static bool may_be_interposed(const struct image *image, uint64_t address)
{
	if (!is_shared_library(image->code))
		return false;
	struct cursor entries =
		cursor_at(elf_section_bytes(image->code, ".dynsym"), 0, image->big_endian);
	const size_t word = image->word_size;

	while (cursor_left(&entries)) {
		struct bytes entry =
			cursor_take(&entries, word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));

		if (!entry.data)
			break;
		const uint8_t *info = entry.data + (word == 8 ? offsetof(Elf64_Sym, st_info)
							      : offsetof(Elf32_Sym, st_info));
		uint64_t value = load_uint(entry.data + word, word, image->big_endian);
		uint64_t size = load_uint(entry.data + 2 * word, word, image->big_endian);

		if (GELF_ST_TYPE(info[0]) == STT_OBJECT &&
		    GELF_ST_VISIBILITY(info[1]) == STV_DEFAULT && value && address - value < size)
			return true;
	}
	return false;
}

/*
 * Not "@+OFFSET", which looks made for this: until 6.1.176 at least, the kernel adds that offset
 * twice. A program that may be loaded anywhere is reached from the probe's own address.
 */
static const char *fetch_in_program(const struct image *image, uint64_t address, uint64_t probed,
				    const char **fetch, struct arena *arena)
{
	const char *counter = image->arch->kernel.program_counter;
	int64_t distance = (int64_t)(address - arrival_at(image, probed));

	if (image->code->type == ET_EXEC) {
		*fetch = arena_printf(arena, "@0x%" PRIx64, address);
		return NULL;
	}
	if (may_be_interposed(image, address))
		return "the library exports it, so the copy in use may be the program's; probe the "
		       "program, or give the variable hidden visibility";
	if (!counter)
		return "a probe cannot tell where the program was loaded on this architecture; "
		       "link it with -no-pie";
	if (!probed)
		return "a return probe cannot tell where the program was loaded; probe the last "
		       "line, or link with -no-pie";
	if (distance < -INT32_MAX || distance > INT32_MAX)
		return "it is too far from the code for a probe to reach";
	*fetch = arena_printf(arena, "%+" PRId64 "(%%%s)", distance, counter);
	return NULL;
}

const char *rules_data_fetch(const struct rules *rules, uint64_t address, uint64_t probed,
			     const char **fetch, struct arena *arena)
{
	const struct image *image = rules->image;
	const struct section *section = elf_section_at(image->debug, address);

	if (!section)
		return "its address is not in the image: the linker has discarded it";
	if (image->kind == IMAGE_PROGRAM)
		return fetch_in_program(image, address, probed, fetch, arena);
	if (starts_with(section->name, ".data..percpu") ||
	    range_has(range_between(image, "__per_cpu_start", "__per_cpu_end"), address))
		return "it is per-CPU data, and a fetch cannot find this CPU's copy";
	if (starts_with(section->name, ".init") ||
	    range_has(range_between(image, "__init_begin", "__init_end"), address))
		return "it is __init data, which is freed and then holds something else";
	if (image->kind == IMAGE_MODULE)
		return fetch_in_module(rules, section, address, fetch, arena);
	return fetch_in_kernel(rules, address, fetch, arena);
}
