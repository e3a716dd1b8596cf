#include "resolver/image/program_symbols.h"

#include "resolver/base/text.h"
#include "resolver/image/compression.h"
#include "resolver/image/mangling.h"

enum {
	LARGEST_MINI_DEBUG_INFO = 1 << 30
};

struct elf_file *mini_debug_info_open(const struct elf_file *program, bool *is_damaged)
{
	struct bytes packed = elf_section_bytes(program, ".gnu_debugdata");
	struct elf_file *file = NULL;
	struct error error;
	size_t size;

	*is_damaged = false;
	if (!packed.size)
		return NULL;
	uint8_t *data = compression_of(packed)
				? unpack(packed, LARGEST_MINI_DEBUG_INFO, &size, &error)
				: NULL;

	if (data)
		file = elf_file_adopt(mapping_adopt(program->mapping, data, size), &error);
	*is_damaged = !file;
	return file;
}

/* Go's linker brackets its code, which leaves out most that cgo has added. */
void symbols_mark_go(struct symbols *symbols)
{
	const struct symbol *start = symbol_named(symbols, "runtime.text");
	const struct symbol *end = symbol_named(symbols, "runtime.etext");

	if (!start || !end)
		return;
	vec_each(symbol, &symbols->all)
		symbol->is_go = symbol->address >= start->address && symbol->address < end->address;
}

/* Each language that throws has a "personality" for its frames. That of C only cleans up. */
static bool tells_of_exceptions(const char *name)
{
	return name_is_mangled(name) || str_starts_with(name, "rust_eh_personality") ||
	       (str_starts_with(name, "__") && strstr(name, "_personality_v") &&
		!str_starts_with(name, "__gcc_personality"));
}

static bool needs_more_than_libc(const struct elf_file *program)
{
	const struct section *section = elf_section_of_type(program, SHT_DYNAMIC);
	struct cursor entries = cursor_at(section_bytes(section), 0, program->big_endian);
	struct bytes strings = elf_section_bytes(program, ".dynstr");

	while (cursor_left(&entries) && !entries.overrun) {
		uint64_t tag = cursor_uint(&entries, program->word_size);
		uint64_t offset = cursor_uint(&entries, program->word_size);

		if (tag != DT_NEEDED || offset >= strings.size)
			continue;
		const char *name = (const char *)strings.data + offset;

		if (!str_starts_with(name, "libc.so") && !str_starts_with(name, "libm.so") &&
		    !str_starts_with(name, "ld-"))
			return true;
	}
	return false;
}

struct stack_use stack_use_of(const struct elf_file *program, const struct symbols *symbols)
{
	struct symbol_table dynamic =
		elf_symbol_table(program, elf_section_of_type(program, SHT_DYNSYM));
	const struct symbol *swap = symbol_named(symbols, "swapcontext");
	/* A static program holds only what it calls. The C library offers it to others. */
	struct stack_use use = {.switches_stacks = swap && symbol_named(symbols, "main")};

	use.meets_other_code = (program->type == ET_DYN && !symbol_named(symbols, "main")) ||
			       needs_more_than_libc(program);
	for (size_t i = 1; i < dynamic.count; i++) {
		struct symbol_entry entry = elf_symbol(&dynamic, i);

		use.has_exceptions |= tells_of_exceptions(entry.name);
		use.switches_stacks |= !entry.section && str_equal(entry.name, "swapcontext");
	}
	vec_each(symbol, &symbols->all)
		use.has_exceptions |= tells_of_exceptions(symbol->name);
	return use;
}
