#include "resolver/kernel/patches.h"

#include "resolver/kernel/tables.h"

enum {
	REPLACEMENT_AT = 4,
	FEATURE_AT = 8,
	LONGEST_INSTRUCTION = 16,
};

static int compare_patches(const void *left, const void *right)
{
	const struct patch *a = left;
	const struct patch *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->replacement, b->replacement);
}

static void read_alternatives(struct patches *patches, struct arena *arena)
{
	static const struct table_name name = {"__alt_instructions", "__alt_instructions_end",
					       ".altinstructions"};
	const struct image *image = patches->image;
	const struct kernel_traits *traits = &image->arch->kernel;
	const struct alternative_layout *layout = traits->alternatives;

	if (!layout)
		return;
	struct table table = table_find(image, name, arena);

	while (layout->size &&
	       !table_has_layout(image, &table, (struct table_layout){layout->size, true}))
		layout++;
	for (size_t at = 0; layout->size && at < table.bytes.size; at += layout->size) {
		uint64_t feature = table_number(image, &table, at + FEATURE_AT, 2);
		struct patch patch = {
			.address = table_address(image, &table, at, true),
			.replacement = table_address(image, &table, at + REPLACEMENT_AT, true),
			.length = table.bytes.data[at + layout->length_at],
			.replacement_length = table.bytes.data[at + layout->replacement_length_at],
			.is_certain = feature && feature == traits->universal_feature,
		};

		vec_push(arena, &patches->all, patch);
	}
}

/* Until 6.8, calls through the table of hypervisor operations have a list of their own. */
static void read_paravirt_calls(struct patches *patches, struct arena *arena)
{
	static const struct table_name name = {"__parainstructions", "__parainstructions_end",
					       ".parainstructions"};
	const struct image *image = patches->image;
	struct table table = table_find(image, name, arena);
	const size_t word = image->word_size;

	/* A pointer, a type and a length. The last entry may lack its padding. */
	for (size_t at = 0; at + word + 2 <= table.bytes.size; at += 2 * word) {
		struct patch patch = {
			.address = table_address(image, &table, at, false),
			.length = table.bytes.data[at + word + 1],
			.is_certain = true,
		};

		vec_push(arena, &patches->all, patch);
	}
}

void patches_init(struct patches *patches, const struct image *image, uint32_t quirks,
		  struct arena *arena)
{
	*patches = (struct patches){.image = image, .quirks = quirks};
	read_alternatives(patches, arena);
	read_paravirt_calls(patches, arena);
	vec_sort(&patches->all, compare_patches);
}

bool patch_starts_at(const struct patches *patches, uint64_t address)
{
	size_t index = partition_point(patches->all.items, patches->all.count, patch,
				       patch->address < address);

	return index < patches->all.count && patches->all.items[index].address == address;
}

static const char *check_replacement(const struct patches *patches, instruction_check_fn *check,
				     const struct patch *patch, struct code code, size_t offset)
{
	struct bytes bytes = elf_bytes_at(patches->image->code, patch->replacement);

	if (offset >= patch->replacement_length || bytes.size < patch->replacement_length)
		return NULL;
	code.bytes = bytes.data;
	code.size = patch->replacement_length;
	code.address = patch->address;
	code.known_boundary = 0;
	return check(&code, offset, patches->quirks);
}

/* What comes before an instruction can decide too: on arm64, a load that becomes acquiring. */
static const char *check_after_patch(const struct patches *patches, instruction_check_fn *check,
				     const struct patch *patch, struct code code, uint64_t address)
{
	struct bytes replacement = elf_bytes_at(patches->image->code, patch->replacement);
	uint8_t window[UINT8_MAX + LONGEST_INSTRUCTION];
	size_t start = (size_t)(patch->address - code.address);

	if (patch->address < code.address || start >= code.size ||
	    replacement.size < patch->replacement_length)
		return NULL;
	code.size = MIN(code.size - start, sizeof(window));
	memcpy(window, code.bytes + start, code.size);
	if (patch->replacement_length)
		memcpy(window, replacement.data, MIN(patch->replacement_length, code.size));
	code.bytes = window;
	code.address = patch->address;
	code.known_boundary = 0;
	return check(&code, (size_t)(address - patch->address), patches->quirks);
}

const char *patched_objection(const struct patches *patches, instruction_check_fn *check,
			      const struct code *code, uint64_t address, struct arena *arena)
{
	const struct arch *arch = patches->image->arch;
	size_t index = partition_point(patches->all.items, patches->all.count, patch,
				       patch->address <= address);
	const char *after_patch = NULL;
	bool is_replaced = false;

	if (!check)
		return NULL;
	while (index-- && address - patches->all.items[index].address < UINT8_MAX) {
		const struct patch *patch = &patches->all.items[index];
		size_t offset = (size_t)(address - patch->address);

		if (offset >= patch->length) {
			if (!after_patch && !arch->kernel.pads_alternatives)
				after_patch =
					check_after_patch(patches, check, patch, *code, address);
			continue;
		}
		if (offset && arch->kernel.pads_alternatives)
			return "inside a sequence that the kernel rewrites at boot";
		const char *objection = check_replacement(patches, check, patch, *code, offset);

		if (objection)
			return arena_printf(arena, "replaced at boot, on some processors, by %s",
					    objection);
		is_replaced |= patch->is_certain;
	}
	const char *objection =
		is_replaced ? NULL
			    : check(code, (size_t)(address - code->address), patches->quirks);

	if (objection || !after_patch)
		return objection;
	return arena_printf(arena, "%s on some processors, once the code is patched at boot",
			    after_patch);
}
