/* Naming static data so that the target reads that very object. */
#include <errno.h>
#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

#define NEGATIVE_OFFSETS_SINCE KERNEL_VERSION(4, 17)

static bool fetch_from(const struct rules *rules, const struct symbol *base, uint64_t address,
		       struct fetch *fetch, struct error *error)
{
	bool is_below = address < base->address;
	uint64_t distance = is_below ? base->address - address : address - base->address;

	if (distance > INT32_MAX || (is_below && rules->abilities.version < NEGATIVE_OFFSETS_SINCE))
		return error_fail(error, ENOENT,
				  "it is out of reach of the symbols that this kernel knows");
	*fetch = (struct fetch){.base = FETCH_AT_SYMBOL,
				.name = base->name,
				.number = is_below ? -(int64_t)distance : (int64_t)distance};
	return true;
}

static bool fetch_in_kernel(const struct rules *rules, uint64_t address, struct fetch *fetch,
			    struct error *error)
{
	const struct image *image = rules->image;
	const struct symbol *base = symbol_named(&image->symbols, "_stext");

	/* Any symbol will do, since the whole image moves as one. */
	for (size_t i = 0; !base && i < image->symbols.code.count; i++) {
		if (kallsyms_identifies(&rules->kallsyms, code_symbol(&image->symbols, i)))
			base = code_symbol(&image->symbols, i);
	}
	if (!base)
		return error_fail(error, ENOENT,
				  "the image has no symbol to count its address from");
	return fetch_from(rules, base, address, fetch, error);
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
static bool fetch_in_module(const struct rules *rules, const struct section *section,
			    uint64_t address, struct fetch *fetch, struct error *error)
{
	const struct image *image = rules->image;
	const struct symbol *base = NULL;

	if (!rules->kernel)
		return error_fail(
			error, ENOENT,
			"whether the kernel knows a module's data symbols cannot be told from the "
			"module; mount the kernel, with -o modules=");
	if (!rules->abilities.all_symbols)
		return error_fail(
			error, ENOENT,
			"this kernel does not know a module's data symbols; build it with "
			"CONFIG_KALLSYMS_ALL");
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
		return error_fail(
			error, ENOENT,
			"a fetch cannot name a module, and another module may have a symbol of the "
			"same name; export it, or a variable in the same section");
	return fetch_from(rules, base, address, fetch, error);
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
	struct symbol_table exports =
		elf_symbol_table(image->code, elf_section_of_type(image->code, SHT_DYNSYM));

	for (size_t i = 0; i < exports.count; i++) {
		struct symbol_entry symbol = elf_symbol(&exports, i);

		if (symbol.type == STT_OBJECT && GELF_ST_VISIBILITY(symbol.other) == STV_DEFAULT &&
		    symbol.value && address - symbol.value < symbol.size)
			return true;
	}
	return false;
}

/*
 * Not "@+OFFSET", which looks made for this: until 6.1.176 at least, the kernel adds that offset
 * twice. A program that may be loaded anywhere is reached from the probe's own address.
 */
static bool fetch_in_program(const struct image *image, uint64_t address, uint64_t probed,
			     struct fetch *fetch, struct arena *arena, struct error *error)
{
	const char *counter = image->arch->kernel.program_counter;
	int64_t distance = (int64_t)(address - arrival_at(image, probed));

	if (image->code->type == ET_EXEC) {
		*fetch = (struct fetch){.base = FETCH_AT_ADDRESS, .number = (int64_t)address};
		return true;
	}
	if (may_be_interposed(image, address))
		return error_fail(
			error, ENOENT,
			"the library exports it, so the copy in use may be the program's; "
			"probe the "
			"program, or give the variable hidden visibility");
	if (!counter)
		return error_fail(
			error, ENOENT,
			"a probe cannot tell where the program was loaded on this architecture; "
			"link it with -no-pie");
	if (!probed)
		return error_fail(
			error, ENOENT,
			"a return probe cannot tell where the program was loaded; probe the last "
			"line, or link with -no-pie");
	if (distance < -INT32_MAX || distance > INT32_MAX)
		return error_fail(error, ENOENT,
				  "it is too far from the code for a probe to reach");
	*fetch = (struct fetch){.base = FETCH_REGISTER,
				.name = counter,
				.depth = 1,
				.loads = arena_copy(arena, &(struct load){distance, false}, 1,
						    sizeof(struct load))};
	return true;
}

bool rules_data_fetch(const struct rules *rules, uint64_t address, uint64_t probed,
		      struct fetch *fetch, struct arena *arena, struct error *error)
{
	const struct image *image = rules->image;
	const struct section *section = elf_section_at(image->debug, address);

	if (!section)
		return error_fail(error, ENOENT,
				  "its address is not in the image: the linker has discarded it");
	if (image->kind == IMAGE_PROGRAM)
		return fetch_in_program(image, address, probed, fetch, arena, error);
	if (str_starts_with(section->name, ".data..percpu") ||
	    range_has(range_between(image, "__per_cpu_start", "__per_cpu_end"), address))
		return error_fail(error, ENOENT,
				  "it is per-CPU data, and a fetch cannot find this CPU's copy");
	if (str_starts_with(section->name, ".init") ||
	    range_has(range_between(image, "__init_begin", "__init_end"), address))
		return error_fail(
			error, ENOENT,
			"it is __init data, which is freed and then holds something else");
	if (image->kind == IMAGE_MODULE)
		return fetch_in_module(rules, section, address, fetch, error);
	return fetch_in_kernel(rules, address, fetch, error);
}
