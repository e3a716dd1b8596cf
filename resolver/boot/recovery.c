#include "resolver/boot/recovery.h"

#include "resolver/base/str.h"
#include "resolver/boot/boot_pointers.h"
#include "resolver/boot/flat_layout.h"
#include "resolver/boot/made_symbols.h"
#include "resolver/boot/snapshot.h"
#include "resolver/boot/table_search.h"
#include "resolver/image/identity.h"

enum {
	/* To confirm where a kernel's own symbols lie. All are used to confirm another file's. */
	SAMPLED_FUNCTIONS = 256,
	/* Some names are left out of one list only, but in another build most have moved. */
	NAMES_PER_STRAY = 4096,
};

#define NO_ADDRESSES \
	"has no addresses; read /proc/kallsyms as root, with kernel.kptr_restrict below 2"

struct recovery {
	struct bare_kernel kernel;
	struct packed_symbols own;
	struct range own_extent; /* as addresses */
	const char *given_path;
	symbol_list given;
	struct error *error;
};

static bool fail(const struct recovery *recovery, const char *words)
{
	return error_fail(recovery->error, ENOEXEC, "%s: %s", recovery->kernel.file->mapping->path,
			  words);
}

static bool is_of_another_build(const struct recovery *recovery)
{
	return error_fail(recovery->error, ENOEXEC,
			  "%s is from another build than %s; give the symbols of that very kernel",
			  recovery->given_path, recovery->kernel.file->mapping->path);
}

static bool read_given(struct recovery *recovery)
{
	const char *path = recovery->given_path;
	struct mapping *mapping = mapping_open(path, recovery->error);

	if (!mapping)
		return false;
	recovery->given = symbol_list_parse((struct bytes){mapping->data, mapping->size}, NULL,
					    recovery->kernel.scratch);
	mapping_close(mapping);
	if (listed_range(&recovery->given, "_stext", "_etext").end)
		return true;
	return error_fail(recovery->error, ENOEXEC, "%s: %s", path,
			  listed_named(&recovery->given, "_etext")
				  ? NO_ADDRESSES
				  : "is not a whole System.map, nor a saved /proc/kallsyms");
}

/* A running kernel has moved all but its per-CPU symbols, and those are of no use here. */
static void move_given(struct recovery *recovery, uint64_t text_start)
{
	symbol_list_shift(&recovery->given,
			  text_start - listed_range(&recovery->given, "_stext", "_etext").start);
}

static bool given_agree(const struct recovery *recovery)
{
	const struct bare_kernel *kernel = &recovery->kernel;
	const symbol_list *given = &recovery->given;
	size_t count = 0, strays = 0;

	vec_each(own, &kernel->symbols) {
		if (!bare_is_text(kernel, own->address))
			continue;
		count++;
		strays += !is_listed_at(given, own->address);
	}
	return strays <= count / NAMES_PER_STRAY &&
	       listed_range(given, "_stext", "_etext").end == kernel->text.end;
}

/* The kernel finds a place by its own list, so that alone names the code. */
static bool add_given_data(struct recovery *recovery)
{
	struct bare_kernel *kernel = &recovery->kernel;
	symbol_list merged = {0};

	move_given(recovery, kernel->text.start);
	if (!given_agree(recovery))
		return is_of_another_build(recovery);
	if (kernel->file->kallsyms_has_data)
		return true;
	vec_each(own, &kernel->symbols)
		vec_push(kernel->scratch, &merged, *own);
	vec_each(symbol, &recovery->given) {
		if (!bare_is_text(kernel, symbol->address) && !strchr("aA", symbol->letter))
			vec_push(kernel->scratch, &merged, *symbol);
	}
	symbol_list_sort(&merged);
	kernel->symbols = merged;
	return true;
}

static bool take_own(struct recovery *recovery)
{
	struct bare_kernel *kernel = &recovery->kernel;
	struct elf_file *file = kernel->file;
	uint64_t start = elf_section(file, ".rodata")->address;

	kernel->symbols = recovery->own.symbols;
	if (file->form == FORM_ELF && recovery->own.origin == ORIGIN_BYTES)
		symbol_list_shift(&kernel->symbols, start);
	if (!bare_find_text(kernel))
		return fail(recovery, file->form == FORM_SNAPSHOT
					      ? "its kallsyms " NO_ADDRESSES
					      : "its kallsyms is damaged; copy it again");
	if (file->form == FORM_FLAT) {
		if (!lay_out_flat_kernel(kernel, &recovery->own))
			return fail(recovery, "is a truncated kernel; copy it again");
		start = file->sections[1].address;
	}
	recovery->own_extent = (struct range){start + recovery->own.extent.start,
					      start + recovery->own.extent.end};
	file->kallsyms_has_data = listed_named(&kernel->symbols, "init_task");
	kernel->is_compact = bare_code_is_thumb(kernel);
	if (!bare_calls_fit(kernel, SAMPLED_FUNCTIONS))
		return fail(recovery,
			    "its kallsyms does not fit its code; give its vmlinux, or a snapshot");
	return !recovery->given_path || add_given_data(recovery);
}

static bool banner_fits(const struct bare_kernel *kernel)
{
	const struct listed_symbol *banner = listed_named(&kernel->symbols, "linux_banner");

	return !banner ||
	       banner_release(elf_bytes_at(kernel->file, banner->address), kernel->scratch);
}

/* A kernel that has run elsewhere than it was linked at has moved its text as a whole. */
static void move_given_to_text(struct recovery *recovery)
{
	const struct elf_file *file = recovery->kernel.file;
	const struct section *text = elf_section(file, ".text");
	const struct listed_symbol *banner = listed_named(&recovery->given, "linux_banner");

	if (text &&
	    !(banner &&
	      banner_release(elf_bytes_at(file, banner->address), recovery->kernel.scratch)) &&
	    !is_listed_at(&recovery->given, text->address))
		move_given(recovery, text->address);
}

/* With no list of the kernel's own to compare them with, the code must bear them out. */
static bool take_given(struct recovery *recovery)
{
	struct bare_kernel *kernel = &recovery->kernel;

	if (kernel->file->form == FORM_ELF)
		move_given_to_text(recovery);
	kernel->symbols = recovery->given;
	if (!bare_find_text(kernel) ||
	    (kernel->file->form == FORM_FLAT && !lay_out_flat_kernel(kernel, NULL)))
		return is_of_another_build(recovery);
	kernel->is_compact = bare_code_is_thumb(kernel);
	return (banner_fits(kernel) && bare_calls_fit(kernel, SIZE_MAX)) ||
	       is_of_another_build(recovery);
}

static void find_own(struct recovery *recovery)
{
	const struct bare_kernel *kernel = &recovery->kernel;

	if (kernel->file->form == FORM_SNAPSHOT) {
		recovery->own.symbols = snapshot_symbols(kernel->file, kernel->scratch);
		return;
	}
	if (kernel->file->form == FORM_ELF) {
		boot_pointer_vec unset = find_boot_pointers(kernel);

		set_boot_pointers(kernel, &unset);
	}
	recovery->own = packed_symbols_find(
		kernel->file, elf_section_bytes(kernel->file, ".rodata"), kernel->scratch);
}

bool recover_kernel(struct elf_file *file, const char *symbols, struct error *error)
{
	AUTO_ARENA struct arena scratch = {0};
	struct recovery recovery = {
		.kernel = {file, arch_find(file->machine, file->word_size, file->flags),
			   .scratch = &scratch},
		.given_path = symbols,
		.error = error,
	};
	struct bare_kernel *kernel = &recovery.kernel;

	if (symbols && !read_given(&recovery))
		return false;
	find_own(&recovery);
	if (!recovery.own.symbols.count && file->form == FORM_SNAPSHOT)
		return fail(
			&recovery,
			"is a snapshot without kallsyms; build the kernel with CONFIG_KALLSYMS");
	if (!recovery.own.symbols.count && !symbols)
		return file->form == FORM_ELF ||
		       fail(&recovery, "is a kernel without kallsyms; give its System.map with -o "
				       "symbols=, or its vmlinux");
	if (!(recovery.own.symbols.count ? take_own(&recovery) : take_given(&recovery)))
		return false;
	if (file->form == FORM_FLAT)
		add_flat_bss(kernel);
	if (file->form == FORM_SNAPSHOT) {
		snapshot_lay_out(kernel);
	} else {
		search_tables(kernel, recovery.own_extent);
		search_btf(kernel);
	}
	/* The banner names the compiler too. */
	if (!elf_section(file, ".comment"))
		elf_name_bytes(file, ".comment", 0, stated_banner(file));
	make_symbol_table(kernel);
	return true;
}
