/* Naming an address in code so that the target finds it wherever the code was loaded. */
#include <errno.h>

#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

/* A definition is cut at blanks and at '#'. */
static bool fits_in_definition(const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		/* The kernel takes Latin-1's no-break space for a blank too. */
		if (*c <= ' ' || *c == '#' || *c == 0x7f || *c == 0xa0)
			return false;
	}
	return true;
}

static bool place_in_program(const struct rules *rules, uint64_t address, struct place *place,
			     struct error *error)
{
	const struct elf_file *file = rules->image->code;
	const char *given = rules->options.target_path;
	const char *path = given ? given : file->mapping->path;
	struct bytes bytes = elf_bytes_at(file, address);

	if (!bytes.data)
		return error_fail(
			error, ENOENT,
			"the image does not hold the code, so its offset in the program is "
			"unknown; "
			"give the program itself");
	if (!given && file->mapping->is_unpacked)
		return error_fail(
			error, ENOENT,
			"the program was unpacked from this file, and a probe must name the "
			"file that runs; give its path on the target with -o target_path=");
	if (!fits_in_definition(path))
		return error_fail(
			error, ENOENT,
			"a definition cannot hold a path with a blank or '#'; link the program "
			"to a "
			"plain path on the target, and give that with -o target_path=");
	if (!strchr(path, '/'))
		return error_fail(
			error, ENOENT,
			"the kernel takes only a path with a '/'; give the whole path with "
			"-o target_path=");
	*place = (struct place){path, (uint64_t)(bytes.data - file->mapping->data), true};
	return true;
}

/* The nearest symbol at or before `symbol`, in its section, that a definition can name. */
static const struct symbol *nameable_before(const struct rules *rules, const struct symbol *symbol,
					    bool aliases_only)
{
	const struct symbols *symbols = &rules->image->symbols;

	if (kallsyms_identifies(&rules->kallsyms, symbol))
		return symbol;
	for (size_t i = symbols_code_from(symbols, symbol->address + 1); i--;) {
		const struct symbol *other = code_symbol(symbols, i);
		bool is_alias = other->address == symbol->address;

		if (!is_alias && (aliases_only || other->section != symbol->section))
			break;
		if (other->section == symbol->section &&
		    (!aliases_only || symbol_is_routine(other)) &&
		    kallsyms_identifies(&rules->kallsyms, other))
			return other;
	}
	return NULL;
}

static const struct symbol *anchor_before(const struct image *image, uint64_t address)
{
	static const char *const anchors[] = {"_stext", "_sinittext"};

	for (size_t i = 0; i < COUNT_OF(anchors); i++) {
		const struct symbol *anchor = symbol_named(&image->symbols, anchors[i]);

		if (anchor && anchor->address <= address && address - anchor->address <= INT32_MAX)
			return anchor;
	}
	return NULL;
}

static const struct symbol *base_in_kernel(const struct rules *rules, const struct symbol *symbol,
					   uint64_t address)
{
	/* Kernels that need a bare name for a return probe never mind a module's namesake. */
	bool wants_anchor = rules->options.anchor_text && (rules->abilities.return_offsets ||
							   !symbol || address != symbol->address);
	const struct symbol *base =
		symbol && !wants_anchor ? nameable_before(rules, symbol, true) : NULL;

	if (!base)
		base = anchor_before(rules->image, address);
	return base || !symbol ? base : nameable_before(rules, symbol, false);
}

static bool fits_as_module(const char *name)
{
	return name && *name && fits_in_definition(name) && !strpbrk(name, ":/%+-");
}

bool rules_place(const struct rules *rules, uint64_t address, struct place *place,
		 struct arena *arena, struct error *error)
{
	const struct image *image = rules->image;
	const struct symbol *symbol = symbol_at(&image->symbols, address);
	uint64_t arrival = arrival_at(image, address);
	const struct symbol *base;

	if (image->kind == IMAGE_PROGRAM)
		return place_in_program(rules, arrival, place, error);
	if (symbol && symbol->is_stripped && !nameable_before(rules, symbol, true))
		return error_fail(
			error, ENOENT,
			"its function's symbol was stripped from the module; install the module "
			"with "
			"INSTALL_MOD_STRIP=1, which keeps it");
	if (image->kind == IMAGE_KERNEL)
		base = base_in_kernel(rules, symbol, address);
	else
		base = symbol ? nameable_before(rules, symbol, false) : NULL;
	if (!base)
		return error_fail(
			error, ENOENT,
			"no symbol at or before it has a name that the kernel would find it by; "
			"give its function a name of its own");
	*place = (struct place){.base = base->name, .offset = arrival - base->address};
	/* The kernel itself goes from a bare name to where calls arrive. */
	if (address == base->address)
		place->offset = 0;
	if (image->kind == IMAGE_MODULE) {
		if (!fits_as_module(image->module_name))
			return error_fail(
				error, ENOENT,
				"the module's name cannot be written in a definition; rename it");
		place->base = arena_printf(arena, "%s:%s", image->module_name, base->name);
	}
	return true;
}
