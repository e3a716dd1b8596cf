/*
 * Before 6.10, kallsyms has no symbols for data unless it was built with all. But each table is a
 * run of entries that begin with an address in code, as a pointer or as a distance, and each has a
 * shape of its own: a trap at that address, a second address, an order. So one pass lists all words
 * that lead to code, and a table is the longest run from one of them that has its shape. Each that
 * is found is kept out of the later searches, so the most distinct come first.
 */
#include "resolver/boot/table_search.h"

#include "resolver/base/str.h"

enum {
	MOST_ALIASES = 16,
	NEAREST_CODE = 64, /* a smaller number is no distance, but padding or a flag */
	LARGEST_ENTRY = 32,
	LARGEST_KERNEL = 256 << 20,
};

struct search {
	const struct bare_kernel *kernel;
	u64_vec pointers;  /* the addresses of those that lead to code */
	u64_vec distances; /* the same */
	range_vec taken;
};

/* An entry, on the supposition that a table has that layout. */
struct entry {
	const struct search *search;
	uint64_t address;
	struct bytes bytes;
	uint8_t size;
	bool is_relative;
};

struct run {
	struct entry first;
	size_t count;
	size_t fitting;
};

struct shape {
	const char *section;
	const char *start; /* the symbol that makes the search needless */
	const char *user;  /* a function that only a kernel with such a table has */
	/* How many entries in a row may be of another shape. */
	size_t most_strays;
	/* Whether an entry may have that size and form. */
	bool (*has_layout)(const struct entry *entry, size_t word);
	/* `previous` may be NULL. NULL if any entry fits that begins with an address in code. */
	bool (*fits)(const struct entry *entry, const struct entry *previous);
	/* A test of the whole, which may trim it. May be NULL. */
	bool (*accept)(struct run *run);
};

static uint64_t number_in(const struct entry *entry, size_t offset, size_t size)
{
	return bytes_uint(entry->bytes, offset, size, entry->search->kernel->file->big_endian);
}

static size_t address_size(const struct entry *entry)
{
	return entry->is_relative ? 4 : entry->search->kernel->file->word_size;
}

/* The `index`th of the addresses that an entry begins with. */
static uint64_t address_in(const struct entry *entry, size_t index)
{
	const struct bare_kernel *kernel = entry->search->kernel;
	size_t offset = index * address_size(entry);
	uint64_t address = number_in(entry, offset, address_size(entry));

	if (entry->is_relative)
		address = entry->address + offset + (uint64_t)sign_extend(address, 32);
	return low_bits(address, 8 * (uint64_t)kernel->file->word_size) &
	       ~(uint64_t)kernel->is_compact;
}

static bool leads_to_code(const struct entry *entry, size_t index)
{
	return bare_is_text(entry->search->kernel, address_in(entry, index));
}

static bool leads_to_data(const struct entry *entry, size_t offset)
{
	const struct bare_kernel *kernel = entry->search->kernel;
	size_t size = offset + kernel->file->word_size <= entry->size ? kernel->file->word_size : 4;
	uint64_t address = number_in(entry, offset, size);

	if (entry->is_relative)
		address = entry->address + offset + (uint64_t)sign_extend(address, 8 * size);
	address = low_bits(address, 8 * (uint64_t)kernel->file->word_size);
	return address - kernel->text.end < LARGEST_KERNEL && !bare_is_text(kernel, address);
}

/* Its bytes are empty beyond the end of the section. */
static struct entry entry_after(struct entry entry, size_t count)
{
	size_t distance = MIN(count * entry.size, entry.bytes.size);

	entry.address += distance;
	entry.bytes = (struct bytes){entry.bytes.data + distance, entry.bytes.size - distance};
	return entry;
}

static bool is_pointer(const struct entry *entry, size_t word)
{
	return !entry->is_relative && entry->size == word;
}

static bool leads_to_like_code(const struct run *run, size_t one, size_t other)
{
	struct entry entries[] = {entry_after(run->first, one), entry_after(run->first, other)};
	const struct bare_kernel *kernel = run->first.search->kernel;
	struct instruction a, b;

	return !bare_decode(kernel, address_in(&entries[0], 0), &a) ||
	       !bare_decode(kernel, address_in(&entries[1], 0), &b) ||
	       (a.flow == b.flow && a.length == b.length && a.writes == b.writes);
}

/*
 * Most functions are traced, and other lists of functions are far shorter. A pointer to some other
 * function may happen to lie at either end.
 */
static bool accept_ftrace(struct run *run)
{
	const struct bare_kernel *kernel = run->first.search->kernel;

	while (!leads_to_like_code(run, run->count - 1, run->count / 2))
		run->count--;
	for (; !leads_to_like_code(run, 0, run->count / 2); run->count--)
		run->first = entry_after(run->first, 1);
	return run->count >= (listed_from(&kernel->symbols, kernel->text.end) -
			      listed_from(&kernel->symbols, kernel->text.start)) /
				     8;
}

/* It is too short to stand out, but nothing else points to this function, and to the ones nearby.
 */
static bool accept_blacklist(struct run *run)
{
	enum {
		LAST_ERROR_TYPE = 8
	};
	const struct bare_kernel *kernel = run->first.search->kernel;
	struct entry behind = entry_after(run->first, run->count);
	bool has_anchor = false;

	for (size_t i = 0; i < run->count; i++) {
		struct entry entry = entry_after(run->first, i);
		uint64_t address = address_in(&entry, 0);

		for (size_t at = listed_from(&kernel->symbols, address), end = at + MOST_ALIASES;
		     at < MIN(end, kernel->symbols.count) &&
		     kernel->symbols.items[at].address == address;
		     at++)
			has_anchor |= str_equal(kernel->symbols.items[at].name, "get_kprobe");
	}
	/* The list for error injection follows, whose entries are a function and a small number. */
	if (run->count > 1 && number_in(&behind, 0, 4) - 1 < LAST_ERROR_TYPE)
		run->count--;
	return has_anchor;
}

static bool is_jump_layout(const struct entry *entry, size_t word)
{
	return entry->size == 2 * address_size(entry) + word;
}

/* The branch of a static key is a jump, or does nothing. */
static bool fits_jump(const struct entry *entry, const struct entry *previous)
{
	struct instruction branch;

	(void)previous;
	if (!leads_to_code(entry, 1) || !leads_to_data(entry, 2 * address_size(entry)) ||
	    !bare_decode(entry->search->kernel, address_in(entry, 0), &branch))
		return false;
	return branch.flow == FLOW_JUMP || branch.flow == FLOW_NEXT;
}

static bool is_bug_layout(const struct entry *entry, size_t word)
{
	(void)word;
	return entry->size > address_size(entry) && entry->size % address_size(entry) == 0;
}

/* A trap that has a condition is no FLOW_TRAP, but takes no probe. A file's name may follow. */
static bool fits_bug(const struct entry *entry, const struct entry *previous)
{
	const struct bare_kernel *kernel = entry->search->kernel;
	struct code code = bare_code(kernel, address_in(entry, 0));
	struct instruction trap;

	(void)previous;
	return !leads_to_code(entry, 1) && bare_decode(kernel, code.address, &trap) &&
	       (trap.flow == FLOW_TRAP ||
		(kernel->arch->refusal && kernel->arch->refusal(&code, 0, 0)));
}

static bool is_static_call_layout(const struct entry *entry, size_t word)
{
	(void)word;
	return entry->is_relative && entry->size == 8;
}

/* It leads to a trampoline. Its key is data. */
static bool fits_static_call(const struct entry *entry, const struct entry *previous)
{
	const symbol_list *symbols = &entry->search->kernel->symbols;
	struct instruction call;

	(void)previous;
	if (!bare_decode(entry->search->kernel, address_in(entry, 0), &call) || !call.has_target)
		return false;
	size_t index = listed_from(symbols, call.target);

	for (size_t end = MIN(index + 2, symbols->count); index < end; index++) {
		if (symbols->items[index].address == call.target &&
		    str_starts_with(symbols->items[index].name, "__SCT__"))
			return !leads_to_code(entry, 1);
	}
	return false;
}

/* NULL if the architecture has none of that size. */
static const struct alternative_layout *alternative_layout_of(const struct entry *entry)
{
	const struct alternative_layout *layout = entry->search->kernel->arch->kernel.alternatives;

	while (layout && layout->size && layout->size != entry->size)
		layout++;
	return layout && layout->size ? layout : NULL;
}

static bool is_alternative_layout(const struct entry *entry, size_t word)
{
	(void)word;
	return entry->is_relative && alternative_layout_of(entry);
}

/* Where a kernel has no sections to tell, code is replaced by as much, or by a callback's. */
static bool fits_alternative(const struct entry *entry, const struct entry *previous)
{
	const struct alternative_layout *layout = alternative_layout_of(entry);
	uint64_t length = number_in(entry, layout->length_at, 1);
	uint64_t replacement_length = number_in(entry, layout->replacement_length_at, 1);

	(void)previous;
	return length && length % 4 == 0 && (!replacement_length || replacement_length == length) &&
	       elf_section_at(entry->search->kernel->file, address_in(entry, 1));
}

static bool is_exception_layout(const struct entry *entry, size_t word)
{
	(void)word;
	return entry->size == 2 * address_size(entry) || (entry->is_relative && entry->size == 12);
}

/* The build sorts it. */
static bool fits_exception(const struct entry *entry, const struct entry *previous)
{
	return leads_to_code(entry, 0) && leads_to_code(entry, 1) &&
	       (!previous || address_in(previous, 0) <= address_in(entry, 0));
}

/* A plain list of addresses can be read as pairs too, but the second of each is then in order. */
static bool accept_exceptions(struct run *run)
{
	const symbol_list *symbols = &run->first.search->kernel->symbols;
	size_t unordered = 0, functions = 0;

	for (size_t i = 0; i < run->count; i++) {
		struct entry entry = entry_after(run->first, i), next = entry_after(entry, 1);
		uint64_t fixup = address_in(&entry, 1);

		unordered += i + 1 < run->count &&
			     (fixup < address_in(&entry, 0) || fixup > address_in(&next, 0));
		functions += is_listed_at(symbols, address_in(&entry, 0));
	}
	return unordered > run->count / 32 && functions <= run->count / 2;
}

static const struct shape shapes[] = {
	{"__mcount_loc", "__start_mcount_loc", "ftrace_location", 0, is_pointer, NULL,
	 accept_ftrace},
	{"_kprobe_blacklist", "__start_kprobe_blacklist", "get_kprobe", 4, is_pointer, NULL,
	 accept_blacklist},
	{"__jump_table", "__start___jump_table", "jump_label_text_reserved", 16, is_jump_layout,
	 fits_jump, NULL},
	{"__bug_table", "__start___bug_table", "report_bug", 16, is_bug_layout, fits_bug, NULL},
	{".static_call_sites", "__start_static_call_sites", "static_call_text_reserved", 16,
	 is_static_call_layout, fits_static_call, NULL},
	{".altinstructions", "__alt_instructions", "_stext", 16, is_alternative_layout,
	 fits_alternative, NULL},
	{"__ex_table", "__start___ex_table", "search_exception_tables", 2, is_exception_layout,
	 fits_exception, accept_exceptions},
};

/* Some code lies outside the text, such as __exit code. */
static bool has_shape(const struct shape *shape, const struct entry *entry,
		      const struct entry *previous)
{
	if (!shape->fits)
		return leads_to_code(entry, 0);
	return elf_section_at(entry->search->kernel->file, address_in(entry, 0)) &&
	       address_in(entry, 0) - entry->address + NEAREST_CODE > 2 * (uint64_t)NEAREST_CODE &&
	       shape->fits(entry, previous);
}

static struct run follow_run(const struct shape *shape, struct entry first)
{
	struct run run = {first, 0, 0};
	struct entry previous = first;

	for (size_t i = 0, strays = 0; strays <= MIN(run.fitting, shape->most_strays); i++) {
		struct entry entry = entry_after(first, i);

		if (entry.bytes.size < entry.size ||
		    ranges_hold(&first.search->taken, entry.address))
			break;
		if (!has_shape(shape, &entry, i ? &previous : NULL)) {
			strays++;
			continue;
		}
		/* What is mostly strays is no table, but may lie just before one. */
		if (4 * (run.fitting + 1) < 3 * (i + 1) && i > shape->most_strays)
			break;
		strays = 0;
		run.fitting++;
		previous = entry;
		if (leads_to_code(&entry, 0))
			run.count = i + 1;
	}
	return run;
}

static void find_best_run(const struct search *search, const struct shape *shape,
			  struct entry layout, struct run *best)
{
	/* For each way in which a run can be aligned: where the last one has ended. */
	uint64_t ends[LARGEST_ENTRY] = {0};

	vec_each(address, layout.is_relative ? &search->distances : &search->pointers) {
		uint64_t *end = &ends[*address % layout.size];

		if (*address < *end)
			continue;
		layout.address = *address;
		layout.bytes = elf_bytes_at(search->kernel->file, *address);
		struct run run = follow_run(shape, layout);

		*end = *address + MAX(run.count, run.fitting) * layout.size;
		if (run.fitting > best->fitting && (!shape->accept || shape->accept(&run)))
			*best = run;
	}
}

static void search_table(struct search *search, const struct shape *shape)
{
	struct elf_file *file = search->kernel->file;
	struct run best = {0};

	for (int size = 4; size <= LARGEST_ENTRY; size += 4) {
		for (int is_relative = 0; is_relative < 2; is_relative++) {
			struct entry layout = {.search = search,
					       .size = (uint8_t)size,
					       .is_relative = is_relative};

			if (shape->has_layout(&layout, file->word_size))
				find_best_run(search, shape, layout, &best);
		}
	}
	struct bytes table = {best.first.bytes.data, best.count * best.first.size};

	elf_name_bytes(file, shape->section, best.first.address, table);
	vec_push(search->kernel->scratch, &search->taken,
		 {best.first.address, best.first.address + table.size});
}

static void list_references(struct search *search, const struct section *section)
{
	const struct bare_kernel *kernel = search->kernel;
	const size_t word = kernel->file->word_size;
	const bool big_endian = kernel->file->big_endian;

	for (size_t at = (size_t)(-section->address % 4); at + word <= section->size; at += 4) {
		uint64_t address = section->address + at;
		int64_t distance = sign_extend(load_uint(section->data + at, 4, big_endian), 32);

		if (bare_is_text(kernel, low_bits(address + (uint64_t)distance, 8 * word)))
			vec_push(NULL, &search->distances, address);
		if (address % word == 0 &&
		    bare_is_text(kernel, load_uint(section->data + at, word, big_endian)))
			vec_push(NULL, &search->pointers, address);
	}
}

static bool is_known_table(const struct section *section)
{
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		if (str_equal(section->name, shapes[i].section))
			return true;
	}
	return false;
}

static void list_all_references(struct search *search)
{
	const struct elf_file *file = search->kernel->file;
	uint64_t room = LARGEST_KERNEL;

	for (size_t i = 0; i < file->section_count; i++) {
		const struct section *section = &file->sections[i];

		if (!section->data || !(section->flags & SHF_ALLOC) || section->size > room ||
		    bare_is_text(search->kernel, section->address) || is_known_table(section))
			continue;
		list_references(search, section);
		room -= section->size;
	}
}

void search_tables(const struct bare_kernel *kernel, struct range kallsyms)
{
	struct search search = {.kernel = kernel};
	bool is_prepared = false;

	vec_push(kernel->scratch, &search.taken, kallsyms);
	for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
		if (elf_section(kernel->file, shape->section) ||
		    listed_named(&kernel->symbols, shape->start) ||
		    !listed_named(&kernel->symbols, shape->user))
			continue;
		if (!is_prepared)
			list_all_references(&search);
		is_prepared = true;
		search_table(&search, shape);
	}
	free(search.pointers.items);
	free(search.distances.items);
}

/* Empty unless a header is at the start. */
static struct bytes btf_at(struct bytes rest, bool big_endian, uint64_t *names_size)
{
	enum {
		SHORTEST_HEADER = 24,
		LONGEST_HEADER = 64,
		NAMES_PART = 1,
	};
	uint64_t header_size = bytes_uint(rest, 4, 4, big_endian);
	uint64_t end = 0;

	if (header_size < SHORTEST_HEADER || header_size > LONGEST_HEADER)
		return (struct bytes){0};
	/* Each part has an offset and a size. */
	for (size_t at = 8, part = 0; at + 8 <= header_size; at += 8, part++) {
		uint64_t size = bytes_uint(rest, at + 4, 4, big_endian);

		end = MAX(end, header_size + bytes_uint(rest, at, 4, big_endian) + size);
		if (part == NAMES_PART)
			*names_size = size;
	}
	return end <= rest.size ? (struct bytes){rest.data, (size_t)end} : (struct bytes){0};
}

void search_btf(const struct bare_kernel *kernel)
{
	struct elf_file *file = kernel->file;
	const struct section *constants = elf_section(file, ".rodata");
	struct bytes bytes = section_bytes(constants);
	const char *magic = file->big_endian ? "\xeb\x9f\x01" : "\x9f\xeb\x01";
	/* A kernel may carry BPF programs, whose BTF names far fewer functions than it has. */
	uint64_t most_names = listed_from(&kernel->symbols, kernel->text.end) -
			      listed_from(&kernel->symbols, kernel->text.start);
	struct bytes best = {0};

	if (elf_section(file, ".BTF"))
		return;
	for (size_t at = 0; (at = bytes_find(bytes, at, magic, strlen(magic))) != SIZE_MAX; at++) {
		uint64_t names_size = 0;
		struct bytes btf = btf_at((struct bytes){bytes.data + at, bytes.size - at},
					  file->big_endian, &names_size);

		if (btf.size && names_size > most_names) {
			best = btf;
			most_names = names_size;
		}
	}
	elf_name_bytes(file, ".BTF", 0, best);
}
