#include "resolver/kernel/blacklist.h"

#include "resolver/kernel/tables.h"

static const struct {
	struct table_name name;
	const char *what;
} everywhere[] = {
	{{"__kprobes_text_start", "__kprobes_text_end", ".kprobes.text"},
	 "code that is marked __kprobes"},
	{{"__noinstr_text_start", "__noinstr_text_end", ".noinstr.text"},
	 "code that is marked noinstr"},
};

static struct range named_range(const struct image *image, struct table_name name)
{
	if (image->kind != IMAGE_MODULE)
		return range_between(image, name.start, name.end);
	const struct section *section = elf_section(image->code, name.section);

	return section ? (struct range){section->address, section->address + section->size}
		       : (struct range){0};
}

static void read_sections(struct blacklist *blacklist, const struct image *image,
			  struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(everywhere); i++)
		vec_push(arena, &blacklist->sections,
			 {named_range(image, everywhere[i].name), everywhere[i].what});
	for (const struct forbidden_text *text = image->arch->kernel.forbidden; text && text->start;
	     text++)
		vec_push(arena, &blacklist->sections,
			 {range_between(image, text->start, text->end), text->what});
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left;
	const struct range *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static void read_functions(struct blacklist *blacklist, const struct image *image,
			   struct arena *arena)
{
	static const struct table_name name = {"__start_kprobe_blacklist",
					       "__stop_kprobe_blacklist", "_kprobe_blacklist"};
	struct table table = table_find(image, name, arena);

	for (size_t at = 0; at < table.bytes.size; at += image->word_size) {
		uint64_t pointer = table_address(image, &table, at, false);
		uint64_t start = function_pointer_target(image, pointer);
		const struct symbol *symbol = pointer ? symbol_at(&image->symbols, start) : NULL;

		if (!symbol)
			continue;
		uint64_t size = symbol_extent_end(&image->symbols, symbol) - symbol->address;
		/* The kernel counts from the pointer, mode bit and all, into the next function. */
		uint64_t excess = image->arch->has_mode_bit ? pointer & 1 : 0;

		vec_push(arena, &blacklist->functions, {start, start + size + excess});
	}
	vec_sort(&blacklist->functions, compare_ranges);
}

void blacklist_init(struct blacklist *blacklist, const struct image *image, struct arena *arena)
{
	*blacklist = (struct blacklist){0};
	read_sections(blacklist, image, arena);
	read_functions(blacklist, image, arena);
}

const char *blacklist_find(const struct blacklist *blacklist, uint64_t address)
{
	size_t after = partition_point(blacklist->functions.items, blacklist->functions.count,
				       function, function->start <= address);

	vec_each(section, &blacklist->sections) {
		if (range_has(section->range, address))
			return section->what;
	}
	if (after && range_has(blacklist->functions.items[after - 1], address))
		return "a function that is marked NOKPROBE_SYMBOL";
	return NULL;
}
