#include "resolver/kernel/kallsyms.h"

#include "resolver/base/text.h"

enum {
	/* KSYM_NAME_LEN was 128 until 6.1; longer names are cut or left out. */
	LONGEST_NAME = 127,
};

#define LTO_MARK ".llvm."
#define LTO_NAMES_ARE_WHOLE_SINCE KERNEL_VERSION(6, 11)
#define MODULE_NAMESAKES_REFUSED_SINCE KERNEL_VERSION(6, 11)

struct range range_between(const struct image *image, const char *start, const char *end)
{
	const struct symbol *first = symbol_named(&image->symbols, start);
	const struct symbol *last = symbol_named(&image->symbols, end);

	return first && last ? (struct range){first->address, last->address} : (struct range){0};
}

/* It spares other images a walk through all names. */
static bool may_have_lto_names(const struct image *image)
{
	struct bytes comment = elf_section_bytes(image->debug, ".comment");

	return !comment.data || memmem(comment.data, comment.size, "clang", strlen("clang"));
}

const struct symbol *symbol_from_source(const struct image *image, const char *name)
{
	const struct symbol *plain = symbol_named(&image->symbols, name);
	size_t length = strlen(name);

	if (plain || !may_have_lto_names(image))
		return plain;
	vec_each(symbol, &image->symbols.all) {
		if (symbol->name[0] == name[0] && strncmp(symbol->name, name, length) == 0 &&
		    str_starts_with(symbol->name + length, LTO_MARK))
			return symbol;
	}
	return NULL;
}

void kallsyms_init(struct kallsyms *kallsyms, const struct image *image, uint32_t version,
		   bool all_symbols, struct arena *arena)
{
	*kallsyms = (struct kallsyms){.image = image, .version = version};
	if (image->kind != IMAGE_KERNEL)
		return;
	kallsyms->text = range_between(image, "_stext", "_etext");
	kallsyms->init_text = range_between(image, "_sinittext", "_einittext");
	kallsyms->only_text = !all_symbols && kallsyms->text.end &&
			      (image->symbols.file->has_listed_symbols ||
			       symbol_named(&image->symbols, "kallsyms_num_syms"));
	if (version >= LTO_NAMES_ARE_WHOLE_SINCE || !may_have_lto_names(image))
		return;
	vec_each(symbol, &image->symbols.all) {
		if (strstr(symbol->name, LTO_MARK))
			names_add(&kallsyms->shortened,
				  arena_strndup(arena, symbol->name, strcspn(symbol->name, ".")));
	}
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	names_release(&kallsyms->shortened);
}

static bool is_kept(const struct kallsyms *kallsyms, const struct symbol *symbol)
{
	if (symbol->is_stripped)
		return false;
	return !kallsyms->only_text || range_has(kallsyms->text, symbol->address) ||
	       range_has(kallsyms->init_text, symbol->address);
}

const struct symbol *kallsyms_lookup(const struct kallsyms *kallsyms, const char *name)
{
	const struct symbols *symbols = &kallsyms->image->symbols;
	const struct symbol *found = NULL;

	/* A module's list is in the order of its symbol table, and the kernel's by address. */
	if (kallsyms->image->kind == IMAGE_MODULE)
		return symbol_named(symbols, name);
	for (const struct symbol *symbol = symbol_named(symbols, name); symbol;
	     symbol = symbol_next_namesake(symbols, symbol)) {
		if (is_kept(kallsyms, symbol) && (!found || symbol->address < found->address))
			found = symbol;
	}
	return found;
}

static bool looks_like_boundary(const char *name)
{
	return str_starts_with(name, "__") &&
	       (str_starts_with(name, "__start_") || str_starts_with(name, "__stop_") ||
		str_starts_with(name, "__end_") || str_ends_with(name, "_start") ||
		str_ends_with(name, "_end"));
}

static bool is_listed_before(const struct image *image, const struct symbol *a,
			     const struct symbol *b)
{
	if (image->kind == IMAGE_MODULE)
		return a < b;
	int order = COMPARE(a->binding == STB_WEAK, b->binding == STB_WEAK);

	if (!order)
		order = COMPARE(looks_like_boundary(a->name), looks_like_boundary(b->name));
	if (!order)
		order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	return (order ? order : strcmp(a->name, b->name)) < 0;
}

const char *kallsyms_name(const struct kallsyms *kallsyms, const struct symbol *symbol)
{
	const struct symbols *symbols = &kallsyms->image->symbols;
	const struct symbol *first = symbol;

	for (size_t i = symbols_code_from(symbols, symbol->address);
	     i < symbols->code.count && code_symbol(symbols, i)->address == symbol->address; i++) {
		if (is_listed_before(kallsyms->image, code_symbol(symbols, i), first))
			first = code_symbol(symbols, i);
	}
	return first->name;
}

static bool is_plain_text(const char *name)
{
	size_t length = 0;

	while (is_word_char(name[length]) || name[length] == '.')
		length++;
	return length && !name[length] && length <= LONGEST_NAME && !is_digit(name[0]);
}

static bool is_only_one_kept(const struct kallsyms *kallsyms, const struct symbol *symbol)
{
	const struct symbols *symbols = &kallsyms->image->symbols;

	for (const struct symbol *other = symbol_named(symbols, symbol->name); other;
	     other = symbol_next_namesake(symbols, other)) {
		if (other != symbol && is_kept(kallsyms, other))
			return false;
	}
	return true;
}

bool kallsyms_identifies(const struct kallsyms *kallsyms, const struct symbol *symbol)
{
	const struct image *image = kallsyms->image;

	if (!is_plain_text(symbol->name) || !is_kept(kallsyms, symbol))
		return false;
	/* With descriptors, the kernel knows the code as ".name", if at all. */
	if (image->arch->has_descriptor_symbols && symbol->is_code && symbol->type == STT_FUNC &&
	    symbol->name[0] != '.' && elf_section(image->code, ".opd"))
		return false;
	if (kallsyms->shortened.strings.count &&
	    (strchr(symbol->name, '.') ||
	     names_find(&kallsyms->shortened, symbol->name) != NO_INDEX))
		return false;
	if (symbol->is_unique)
		return true;
	if (image->kind == IMAGE_MODULE)
		return kallsyms->version < MODULE_NAMESAKES_REFUSED_SINCE &&
		       symbol == kallsyms_lookup(kallsyms, symbol->name);
	return is_only_one_kept(kallsyms, symbol);
}
