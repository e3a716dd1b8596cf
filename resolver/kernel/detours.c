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
			vec_push(arena, &detours->parts, {hot->address, .other = cold});
			vec_push(arena, &detours->parts, {cold->address, .other = hot});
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

struct jump_search {
	const struct detours *detours;
	struct code code;
};

/* Leaves out the jumps of static keys, and those that may be patched away. */
static void *find_jump_targets(void *context)
{
	const struct jump_search *search = context;
	const struct detours *detours = search->detours;
	const struct image *image = detours->patches->image;
	struct instruction instruction;
	u64_vec targets = {0};

	for (size_t at = 0; image->arch->decode(&search->code, at, &instruction);
	     at += instruction.length) {
		uint64_t address = search->code.address + at;

		image_relocate_branch(image, address, &instruction);
		if (instruction.flow == FLOW_JUMP && instruction.has_target &&
		    !sites_have(&detours->keys, address) &&
		    !patch_starts_at(detours->patches, address))
			vec_push(NULL, &targets, instruction.target);
	}
	vec_sort_unique(&targets, compare_u64);
	return vec_seal(&targets);
}

static bool has_target_in(const u64_vec *targets, struct range range)
{
	size_t first = sites_from(targets, range.start);

	return first < targets->count && range_has(range, targets->items[first]);
}

/* `known` keeps the targets of that code. */
static bool always_jumps_into(const struct detours *detours, struct code code, struct lazy *known,
			      struct range range)
{
	return has_target_in(
		lazy_get(known, find_jump_targets, &(struct jump_search){detours, code}), range);
}

bool detour_hides_target(const struct detours *detours, const struct code *code, uint64_t address)
{
	struct range covered = {address + 1, address + detours->size};
	/* The kernel's own test takes in one more byte. */
	struct range tested = {covered.start, covered.end + 1};
	struct function_part *parts = detours->parts.items;
	struct lazy own_jumps = {.lock = PTHREAD_MUTEX_INITIALIZER};

	if (!detours->size || !covers_several(detours, code, (size_t)(address - code->address)))
		return false;
	size_t first =
		partition_point(parts, detours->parts.count, part, part->address < code->address);
	size_t end =
		partition_point(parts, detours->parts.count, part, part->address <= code->address);
	bool has_unseen_target = has_target_in(&detours->key_targets, covered);

	for (size_t i = first; i < end && !has_unseen_target; i++)
		has_unseen_target = always_jumps_into(
			detours, image_code(detours->patches->image, parts[i].other),
			&parts[i].other_jumps, covered);
	bool hides = has_unseen_target &&
		     !always_jumps_into(detours, *code,
					first < end ? &parts[first].own_jumps : &own_jumps, tested);

	free(lazy_peek(&own_jumps));
	return hides;
}

void detours_release(struct detours *detours)
{
	vec_each(part, &detours->parts) {
		free(lazy_peek(&part->own_jumps));
		free(lazy_peek(&part->other_jumps));
	}
}
