/* Gathers, once, what verdicts and places are made from. */
#include "resolver/kernel/rules_parts.h"
#include "resolver/base/text.h"

static int compare_jump_labels(const void *left, const void *right)
{
	return COMPARE(((const struct jump_label *)left)->address,
		       ((const struct jump_label *)right)->address);
}

static void read_jump_labels(struct rules *rules)
{
	static const struct table_name name = {"__start___jump_table", "__stop___jump_table",
					       "__jump_table"};
	const struct image *image = rules->image;
	struct table table = table_find(image, name, &rules->arena);
	/* Two addresses, then the key. */
	struct table_layout layout = table_guess_layout(image, &table, 8 + image->word_size);
	size_t target_at = layout.is_relative ? 4 : image->word_size;

	for (size_t at = 0; layout.size && at < table.bytes.size; at += layout.size) {
		uint64_t address = table_address(image, &table, at, layout.is_relative);
		uint64_t target = table_address(image, &table, at + target_at, layout.is_relative);

		vec_push(&rules->arena, &rules->jump_labels,
			 {function_pointer_target(image, address),
			  function_pointer_target(image, target)});
	}
	vec_sort(&rules->jump_labels, compare_jump_labels);
}

static u64_vec read_sites(struct rules *rules, struct table_name name, uint8_t least_entry_size)
{
	struct table table = table_find(rules->image, name, &rules->arena);

	return table_sites(rules->image, &table,
			   table_guess_layout(rules->image, &table, least_entry_size),
			   &rules->arena);
}

static void read_return_blacklist(struct rules *rules)
{
	const struct image *image = rules->image;
	struct table table = table_of_symbol(
		image, symbol_named(&image->symbols, "kretprobe_blacklist"), &rules->arena);
	const struct symbol *switcher = symbol_named(&image->symbols, "__switch_to");

	/* A name, and room for its address. */
	for (size_t at = 0; at < table.bytes.size; at += 2 * (size_t)image->word_size) {
		const char *name = table_string(image, &table, at);
		const struct symbol *symbol = name ? kallsyms_lookup(&rules->kallsyms, name) : NULL;

		if (symbol)
			vec_push(&rules->arena, &rules->without_return_probe, symbol->address);
	}
	/* Only x86 lists a function, and everywhere the one of that name switches stacks. */
	if (!table.bytes.size && image->symbols.file->has_listed_symbols && switcher)
		vec_push(&rules->arena, &rules->without_return_probe, switcher->address);
	vec_sort(&rules->without_return_probe, compare_u64);
}

/* NULL for a program, and for a module alone. */
static const struct image *kernel_image(const struct rules *rules)
{
	if (rules->kernel)
		return rules->kernel->image;
	return rules->image->kind == IMAGE_KERNEL ? rules->image : NULL;
}

static struct code kernel_function(const struct kernel_view *kernel, const char *name)
{
	const struct symbol *symbol =
		kernel->image ? symbol_from_source(kernel->image, name) : NULL;

	return symbol && symbol->is_code ? image_code(kernel->image, symbol) : (struct code){0};
}

static uint32_t find_quirks(const struct rules *rules)
{
	const struct kernel_traits *traits = &rules->image->arch->kernel;
	struct kernel_view view = {rules->abilities.version, kernel_image(rules), kernel_function};

	if (rules->kernel)
		return rules->kernel->quirks;
	return traits->find_quirks ? traits->find_quirks(&view) : 0;
}

static void read_tables(struct rules *rules)
{
	static const struct table_name static_calls = {
		"__start_static_call_sites", "__stop_static_call_sites", ".static_call_sites"};
	const struct image *image = rules->image;
	const struct abilities *abilities = &rules->abilities;

	kallsyms_init(&rules->kallsyms, image, abilities->version, abilities->all_symbols,
		      &rules->arena);
	blacklist_init(&rules->blacklist, image, &rules->arena);
	ftrace_init(&rules->ftrace, image, rules->kernel ? &rules->kernel->ftrace : NULL, abilities,
		    &rules->arena);
	patches_init(&rules->patches, image, rules->quirks, &rules->arena);
	read_jump_labels(rules);
	detours_init(&rules->detours, &rules->patches, kernel_image(rules), &rules->jump_labels,
		     &rules->arena);
	read_return_blacklist(rules);
	rules->static_calls = read_sites(rules, static_calls, 8);
	read_exceptions(rules);
	find_gaps(rules);
}

struct rules *rules_create(const struct image *image, const struct rules *kernel,
			   const struct rules_options *options)
{
	struct rules *rules = xcalloc(1, sizeof(*rules));

	rules->image = image;
	rules->kernel = kernel;
	rules->options = *options;
	if (options->target_path)
		rules->options.target_path = arena_strdup(&rules->arena, options->target_path);
	rules->abilities =
		kernel ? kernel->abilities : abilities_read(image, options->kernel_version);
	rules->quirks = find_quirks(rules);
	if (image->kind != IMAGE_PROGRAM)
		read_tables(rules);
	return rules;
}

void rules_destroy(struct rules *rules)
{
	if (!rules)
		return;
	kallsyms_release(&rules->kallsyms);
	detours_release(&rules->detours);
	arena_release(&rules->arena);
	free(rules);
}

const struct abilities *rules_abilities(const struct rules *rules)
{
	return &rules->abilities;
}

const struct rules *rules_of_image(const struct rules *rules, const struct image *image)
{
	return rules->image == image ? rules : rules->kernel;
}

bool rules_jump_label(const struct rules *rules, uint64_t address, uint64_t *target)
{
	size_t index = partition_point(rules->jump_labels.items, rules->jump_labels.count, label,
				       label->address < address);

	if (index == rules->jump_labels.count || rules->jump_labels.items[index].address != address)
		return false;
	*target = rules->jump_labels.items[index].target;
	return true;
}

enum text_kind text_kind_at(const struct rules *rules, uint64_t address)
{
	const struct kallsyms *kallsyms = &rules->kallsyms;

	if (range_has(kallsyms->init_text, address))
		return TEXT_INIT;
	if (range_has(kallsyms->text, address))
		return TEXT_LASTING;
	const struct section *section = elf_section_at(rules->image->debug, address);

	if (!section || !(section->flags & SHF_EXECINSTR))
		return TEXT_OTHER;
	if (!kallsyms->init_text.end && str_starts_with(section->name, ".init"))
		return TEXT_INIT;
	if (rules->image->kind == IMAGE_KERNEL && str_starts_with(section->name, ".exit"))
		return TEXT_EXIT;
	return kallsyms->text.end ? TEXT_OTHER : TEXT_LASTING;
}

size_t local_entry_offset(const struct image *image, const struct symbol *symbol)
{
	return image->arch->local_entry ? image->arch->local_entry(symbol->other) : 0;
}

uint64_t arrival_at(const struct image *image, uint64_t address)
{
	const struct symbol *symbol =
		image->arch->local_entry ? symbol_at(&image->symbols, address) : NULL;

	return symbol && address == symbol->address ? address + local_entry_offset(image, symbol)
						    : address;
}
