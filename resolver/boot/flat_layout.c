/*
 * Two things are unknown: which byte a symbol names, and at which address the first byte belongs.
 * Either has a few thousand possible answers, since kernels begin at a page, and each is tried.
 * Functions begin alike, so the first answer is the one at which most do. The second mostly follows
 * from it; where kallsyms has only distances, it is the one at which the blacklist leads to
 * symbols.
 */
#include "resolver/boot/flat_layout.h"

#include "resolver/boot/boot_pointers.h"

#define BANNER "Linux version "

enum {
	PAGE = 4096,
	LONGEST_HEAD = 4 << 20, /* what comes before _stext */
	SAMPLED_FUNCTIONS = 512,
	COMPARED_FUNCTIONS = 4,
	SAMPLED_POINTERS = 32,
	MAX_TRIALS = 4096,
	LARGEST_KERNEL = 512 << 20,
};

static struct bytes all_bytes(const struct bare_kernel *kernel)
{
	return (struct bytes){kernel->file->mapping->data, kernel->file->mapping->size};
}

/* How many functions begin as one of the few before them does, if `origin` names the first byte. */
static size_t likeness_at(const struct bare_kernel *kernel, uint64_t origin)
{
	size_t first = listed_from(&kernel->symbols, kernel->text.start);
	size_t end = listed_from(&kernel->symbols, kernel->text.end);
	uint64_t recent[COMPARED_FUNCTIONS] = {0};
	size_t likeness = 0;

	for (size_t i = first, turn = 0; i < end; i += 1 + (end - first) / SAMPLED_FUNCTIONS) {
		uint64_t start = bytes_uint(all_bytes(kernel),
					    kernel->symbols.items[i].address - origin, 4, false);
		bool is_alike = false;

		for (size_t j = 0; j < COMPARED_FUNCTIONS; j++)
			is_alike |= start && recent[j] == start;
		likeness += is_alike;
		recent[turn++ % COMPARED_FUNCTIONS] = start;
	}
	return likeness;
}

struct placement {
	uint64_t origin; /* the first byte, counted as the symbols are */
	uint64_t base;	 /* its address */
	size_t score;
};

static void try_placement(const struct bare_kernel *kernel, uint64_t origin, uint64_t base,
			  struct placement *best)
{
	size_t score = 1 + likeness_at(kernel, origin);

	if (score > best->score)
		*best = (struct placement){origin, base, score};
}

static struct placement place_by_pages(const struct bare_kernel *kernel)
{
	uint64_t last = kernel->text.start / PAGE * PAGE;
	struct placement best = {0};

	for (uint64_t head = 0; head <= MIN(last, LONGEST_HEAD); head += PAGE)
		try_placement(kernel, last - head, last - head, &best);
	return best;
}

/* One of those is the pointer that the symbols are counted from. */
static struct placement place_by_pointer(const struct bare_kernel *kernel,
					 const boot_pointer_vec *unset, size_t offset)
{
	struct placement best = {0};
	size_t trials = 0;

	vec_each(pointer, unset) {
		uint64_t base = pointer->place - offset;

		if (base % PAGE == 0 && pointer->value - base <= LONGEST_HEAD &&
		    trials++ < MAX_TRIALS)
			try_placement(kernel, base - pointer->value, base, &best);
	}
	return best;
}

/* The pointer at an offset, as it would be after boot if the kernel were linked at `base`. */
static uint64_t pointer_at(const struct bare_kernel *kernel, const boot_pointer_vec *unset,
			   uint64_t base, uint64_t offset)
{
	const struct elf_file *file = kernel->file;
	uint64_t held = bytes_uint(all_bytes(kernel), offset, file->word_size, file->big_endian);
	size_t index = partition_point(unset->items, unset->count, it, it->place < base + offset);

	return !held && index < unset->count && unset->items[index].place == base + offset
		       ? unset->items[index].value
		       : held;
}

/* Leaves the base as it is, if the symbols do not show the blacklist. */
static void find_base(const struct bare_kernel *kernel, const boot_pointer_vec *unset,
		      struct placement *placement)
{
	const struct range list = listed_range(&kernel->symbols, "__start_kprobe_blacklist",
					       "__stop_kprobe_blacklist");
	const size_t word = kernel->file->word_size;
	const uint64_t first = list.start - placement->origin;
	const uint64_t size = MIN(list.end - list.start, SAMPLED_POINTERS * word);
	uint64_t inside = pointer_at(kernel, &(boot_pointer_vec){0}, 0, first);
	size_t most = 0;

	if (!inside && unset->count)
		inside = unset->items[unset->count / 2].place;
	for (uint64_t back = 0; back <= MIN(inside, MIN(all_bytes(kernel).size, LARGEST_KERNEL));
	     back += PAGE) {
		uint64_t base = inside / PAGE * PAGE - back;
		size_t hits = 0;

		for (uint64_t at = 0; at < size; at += word) {
			uint64_t pointer =
				pointer_at(kernel, unset, base, first + at) & ~UINT64_C(1);

			hits += pointer &&
				is_listed_at(&kernel->symbols, pointer - base + placement->origin);
		}
		if (hits > most) {
			most = hits;
			placement->base = base;
		}
	}
}

static void add_part(struct bare_kernel *kernel, const char *name, uint64_t base,
		     struct range range)
{
	if (range.start < range.end)
		bare_add_section(kernel, name, range,
				 kernel->file->mapping->data + (range.start - base));
}

/* Constants follow the text, or on riscv the __init text. What else lies there does no harm. */
static bool cut_into_sections(struct bare_kernel *kernel, uint64_t base)
{
	const struct range whole = {base, base + all_bytes(kernel).size};
	const struct range text = kernel->text;
	const struct range init =
		kernel->init_text.end ? kernel->init_text : (struct range){whole.end, whole.end};

	if (text.start < whole.start || init.start < text.end || whole.end < init.end)
		return false;
	const struct bytes between = {all_bytes(kernel).data + (text.end - base),
				      init.start - text.end};
	const bool is_init_first =
		init.end < whole.end && bytes_find(between, 0, BANNER, strlen(BANNER)) == SIZE_MAX;

	kernel->file->section_count = 1;
	add_part(kernel, ".head.text", base, (struct range){base, text.start});
	add_part(kernel, ".text", base, text);
	add_part(kernel, is_init_first ? ".data" : ".rodata", base,
		 (struct range){text.end, init.start});
	add_part(kernel, ".init.text", base, init);
	add_part(kernel, is_init_first ? ".rodata" : ".data", base,
		 (struct range){init.end, whole.end});
	return true;
}

void add_flat_bss(struct bare_kernel *kernel)
{
	const struct section *last = &kernel->file->sections[kernel->file->section_count - 1];
	uint64_t start = last->address + last->size;
	uint64_t end = MIN(vec_last(&kernel->symbols)->address, start + LARGEST_KERNEL) + 1;

	bare_add_section(kernel, ".bss", (struct range){start, end}, NULL);
}

bool lay_out_flat_kernel(struct bare_kernel *kernel, const struct packed_symbols *packed)
{
	bool has_addresses = packed && packed->origin == ORIGIN_ZERO;
	boot_pointer_vec unset = has_addresses ? (boot_pointer_vec){0} : find_boot_pointers(kernel);
	/* If nothing tells the base, any will do: no definition depends on it. */
	struct placement placement = {.base = LONGEST_HEAD, .score = 1};

	if (!packed || has_addresses)
		placement = place_by_pages(kernel);
	else if (packed->origin == ORIGIN_RELOCATED)
		placement = place_by_pointer(kernel, &unset, packed->pointer_at);
	if (!packed || packed->origin == ORIGIN_BYTES)
		find_base(kernel, &unset, &placement);
	symbol_list_shift(&kernel->symbols, placement.base - placement.origin);
	if (!placement.score || !bare_find_text(kernel) ||
	    !cut_into_sections(kernel, placement.base))
		return false;
	set_boot_pointers(kernel, &unset);
	return true;
}
