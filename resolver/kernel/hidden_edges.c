/* The ways that control can take which only the kernel's own tables show. */
#include "resolver/kernel/rules_parts.h"

static int compare_sources(const void *left, const void *right)
{
	return COMPARE(((const struct hidden_edge *)left)->from,
		       ((const struct hidden_edge *)right)->from);
}

/* An entry is the address of the access, and then that of its fixup. */
static void read_faults(struct rules *rules)
{
	static const struct table_name name = {"__start___ex_table", "__stop___ex_table",
					       "__ex_table"};
	const struct image *image = rules->image;
	struct table table = table_find(image, name, &rules->arena);
	struct table_layout layout = table_guess_layout(image, &table, 8);
	size_t fixup_at = layout.is_relative ? 4 : image->word_size;

	for (size_t at = 0; layout.size && at < table.bytes.size; at += layout.size) {
		uint64_t access = table_address(image, &table, at, layout.is_relative);
		uint64_t fixup = table_address(image, &table, at + fixup_at, layout.is_relative);

		vec_push(&rules->arena, &rules->faults,
			 {HIDDEN_FAULT, 0, function_pointer_target(image, access),
			  function_pointer_target(image, fixup), 0});
	}
	vec_sort(&rules->faults, compare_sources);
	rules->fixups = table_sites(image, &table, layout, &rules->arena);
}

/*
 * The flags are an entry's last member, which only padding follows. Their low byte holds a few
 * bits, of which the first marks a WARN. Returns 0 if no entry has a flag.
 */
static size_t find_flags(const struct image *image, const struct table *table, size_t entry_size)
{
	enum {
		UNUSED_FLAGS = 0xc0
	};

	for (size_t offset = entry_size - 2; offset >= 4; offset -= 2) {
		uint64_t bits = 0;

		for (size_t at = 0; at < table->bytes.size; at += entry_size)
			bits |= table_number(image, table, at + offset, 2);
		if (bits)
			return bits & UNUSED_FLAGS ? 0 : offset;
	}
	return 0;
}

static void read_traps(struct rules *rules)
{
	static const struct table_name name = {"__start___bug_table", "__stop___bug_table",
					       "__bug_table"};
	const struct image *image = rules->image;
	struct table table = table_find(image, name, &rules->arena);
	struct table_layout layout = table_guess_layout(image, &table, 4);
	size_t flags_at = layout.size ? find_flags(image, &table, layout.size) : 0;

	rules->traps = table_sites(image, &table, layout, &rules->arena);
	for (size_t at = 0; flags_at && at < table.bytes.size; at += layout.size) {
		if (table_number(image, &table, at + flags_at, 2) & 1)
			vec_push(&rules->arena, &rules->warnings,
				 function_pointer_target(image, table_address(image, &table, at,
									      layout.is_relative)));
	}
	vec_sort(&rules->warnings, compare_u64);
}

void read_exceptions(struct rules *rules)
{
	read_traps(rules);
	read_faults(rules);
}

enum trap_kind rules_trap(const struct rules *rules, uint64_t address)
{
	if (sites_have(&rules->warnings, address))
		return TRAP_WARN;
	return sites_have(&rules->traps, address) ? TRAP_BUG : TRAP_UNLISTED;
}

void rules_hidden_edges(const struct rules *rules, uint64_t start, uint64_t end,
			hidden_edge_vec *hidden, struct arena *arena)
{
	const struct jump_label *labels = rules->jump_labels.items;
	const struct patch *patches = rules->patches.all.items;
	const struct hidden_edge *faults = rules->faults.items;

	for (size_t i = partition_point(labels, rules->jump_labels.count, it, it->address < start);
	     i < rules->jump_labels.count && labels[i].address < end; i++)
		vec_push(arena, hidden, {HIDDEN_KEY, 0, labels[i].address, labels[i].target, 0});
	for (size_t i = partition_point(patches, rules->patches.all.count, it, it->address < start);
	     i < rules->patches.all.count && patches[i].address < end; i++)
		vec_push(arena, hidden,
			 {HIDDEN_PATCH, patches[i].replacement_length, patches[i].address,
			  patches[i].replacement, patches[i].length});
	for (size_t i = partition_point(faults, rules->faults.count, it, it->from < start);
	     i < rules->faults.count && faults[i].from < end; i++)
		vec_push(arena, hidden, faults[i]);
}
