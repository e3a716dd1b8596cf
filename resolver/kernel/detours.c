#include "resolver/kernel/detours.h"

#include "resolver/image/relocation.h"
#include "resolver/kernel/kallsyms.h"
#include "resolver/kernel/tables.h"

static int compare_parts(const void *left, const void *right)
{
	return COMPARE(((const struct function_part *)left)->address,
		       ((const struct function_part *)right)->address);
}

/* Namesakes are all paired with each other: their jumps tell them apart later. */
static void pair_parts(struct detours *detours, struct arena *arena)
{
	const struct symbols *symbols = &detours->patches->image->symbols;

	vec_each(cold, &symbols->all) {
		const char *suffix = cold->is_code ? strstr(cold->name, ".cold") : NULL;

		if (!suffix)
			continue;
		const char *name = arena_strndup(arena, cold->name, (size_t)(suffix - cold->name));

		for (const struct symbol *hot = symbol_named(symbols, name); hot;
		     hot = symbol_next_namesake(symbols, hot)) {
			vec_push(arena, &detours->parts, {hot->address, cold});
			vec_push(arena, &detours->parts, {cold->address, hot});
		}
	}
	vec_sort(&detours->parts, compare_parts);
}

void detours_init(struct detours *detours, const struct patches *patches,
		  const struct image *kernel, const jump_label_vec *labels, struct arena *arena)
{
	*detours = (struct detours){.patches = patches};
	if (!patches->image->arch->kernel.detour_size ||
	    (kernel && !symbol_from_source(kernel, "optimized_callback")))
		return;
	detours->size = patches->image->arch->kernel.detour_size;
	pair_parts(detours, arena);
	vec_each(label, labels) {
		vec_push(arena, &detours->keys, label->address);
		vec_push(arena, &detours->key_targets, label->target);
	}
	vec_sort(&detours->keys, compare_u64);
	vec_sort(&detours->key_targets, compare_u64);
}

/*
 * Whether the jump covers several instructions, and all of them can run from a copy. A call or a
 * conditional jump cannot, unless it is patched into something else. Any other jump may be one
 * to a thunk, which becomes a return.
 */
static bool covers_several(const struct detours *detours, const struct code *code, size_t offset)
{
	const struct arch *arch = detours->patches->image->arch;
	struct instruction instruction;

	for (size_t at = offset; at < offset + detours->size; at += instruction.length) {
		if (!arch->decode(code, at, &instruction) ||
		    sites_have(&detours->keys, code->address + at) ||
		    (at == offset && instruction.length >= detours->size))
			return false;
		if ((instruction.flow == FLOW_CALL || instruction.flow == FLOW_TRAP ||
		     instruction.is_conditional) &&
		    !patch_starts_at(detours->patches, code->address + at))
			return false;
		if (instruction.flow == FLOW_JUMP &&
		    at + instruction.length < offset + detours->size)
			return false;
	}
	return true;
}

/* Leaves out the jumps of static keys, and those that may be patched away. */
static bool always_jumps_into(const struct detours *detours, const struct code *code,
			      struct range range)
{
	const struct image *image = detours->patches->image;
	struct instruction instruction;

	for (size_t at = 0; image->arch->decode(code, at, &instruction); at += instruction.length) {
		uint64_t address = code->address + at;

		image_relocate_branch(image, address, &instruction);
		if (instruction.flow == FLOW_JUMP && instruction.has_target &&
		    range_has(range, instruction.target) && !sites_have(&detours->keys, address) &&
		    !patch_starts_at(detours->patches, address))
			return true;
	}
	return false;
}

static bool has_unseen_target(const struct detours *detours, const struct code *code,
			      struct range range)
{
	size_t key = sites_from(&detours->key_targets, range.start);
	size_t first = partition_point(detours->parts.items, detours->parts.count, part,
				       part->address < code->address);

	if (key < detours->key_targets.count && range_has(range, detours->key_targets.items[key]))
		return true;
	for (size_t i = first;
	     i < detours->parts.count && detours->parts.items[i].address == code->address; i++) {
		struct code other =
			image_code(detours->patches->image, detours->parts.items[i].other);

		if (always_jumps_into(detours, &other, range))
			return true;
	}
	return false;
}

bool detour_hides_target(const struct detours *detours, const struct code *code, uint64_t address)
{
	struct range covered = {address + 1, address + detours->size};
	/* The kernel's own test takes in one more byte. */
	struct range tested = {covered.start, covered.end + 1};

	return detours->size && covers_several(detours, code, (size_t)(address - code->address)) &&
	       has_unseen_target(detours, code, covered) &&
	       !always_jumps_into(detours, code, tested);
}
