/*
 * BTF has no addresses: it says that some function of this name was declared so. That is believed
 * of a symbol only if no other code has the name, and the compiler cannot have changed how it is
 * called.
 *
 * Even so, pahole may have taken the prototype from a namesake that was inlined everywhere, and has
 * no symbol. Most versions of it write the functions of a file in one run of records, and the
 * linker keeps their code together. A function that lies apart from the rest of its run is not
 * believed.
 */
#include "resolver/debuginfo/btf/btf_routines.h"

#include "resolver/base/text.h"

#define DOUBT_CLONE                                                                           \
	"this is a clone, whose parameters the compiler may have changed, and BTF describes " \
	"only the original"
#define DOUBT_SHARED "several functions have this name, and BTF does not say which it describes"
#define DOUBT_STATIC                                                                             \
	"clang may change how a static function is called, and BTF does not say whether it has " \
	"done so"

#define DOUBT_APART "BTF lists it with the functions of another file, so it may describe a namesake"

enum {
	NEIGHBOURS = 2, /* how many routines to each side count as beside one */
	ROUTINES_FOR_EACH_APART = 8,
};

/* All that goes by one name. */
struct name_use {
	uint32_t function; /* the id of its record */
	uint32_t run;	   /* a number for the records that this is among */
	bool has_rival;	   /* another record, with another prototype */
	uint32_t plain_symbols;
	uint32_t clones;
};

/* A routine that is not in doubt by its name alone, and so can speak for its neighbours. */
struct believed {
	uint32_t routine;
	uint32_t run;
};

struct binding {
	struct btf_store *btf;
	const struct symbols *symbols;
	struct names names;
	VEC(struct name_use) uses;
	u32_vec run_sizes;	       /* in functions */
	VEC(struct believed) believed; /* by address */
	bool is_by_clang;
	struct arena arena;
};

static void list_functions(struct binding *binding)
{
	const struct btf_table *table = &binding->btf->table;

	vec_push(&binding->arena, &binding->run_sizes, 0);
	for (uint32_t id = table->first_id; id < btf_end_id(table); id++) {
		struct btf_record record = btf_record(table, id);

		if (record.kind != BTF_FUNCTION && record.kind != BTF_PROTOTYPE &&
		    record.kind != BTF_DECLARATION_TAG && *vec_last(&binding->run_sizes))
			vec_push(&binding->arena, &binding->run_sizes, 0);
		if (record.kind != BTF_FUNCTION || record.count == BTF_EXTERN)
			continue;
		/* On the wrong base, a module's names are as likely to be empty as wrong. */
		uint32_t number = names_add(&binding->names, record.name ?: "");

		if (number == binding->uses.count)
			vec_push(&binding->arena, &binding->uses,
				 {.function = id, .run = (uint32_t)binding->run_sizes.count - 1});
		++*vec_last(&binding->run_sizes);
		struct name_use *use = &binding->uses.items[number];

		use->has_rival |= btf_record(table, use->function).target != record.target;
	}
}

/* That of a symbol's name without what the compiler added, or NULL. */
static struct name_use *use_of(struct binding *binding, const struct symbol *symbol)
{
	const char *dot = strchr(symbol->name, '.');
	const char *name =
		dot ? arena_strndup(&binding->arena, symbol->name, (size_t)(dot - symbol->name))
		    : symbol->name;
	uint32_t number = *name ? names_find(&binding->names, name) : NO_INDEX;

	return number == NO_INDEX ? NULL : &binding->uses.items[number];
}

static bool is_clone(const struct symbol *symbol)
{
	return strchr(symbol->name, '.');
}

static void count_symbols(struct binding *binding)
{
	vec_each(symbol, &binding->symbols->all) {
		struct name_use *use = symbol->is_code || symbol->type == STT_FUNC
					       ? use_of(binding, symbol)
					       : NULL;

		if (use && is_clone(symbol))
			use->clones++;
		else if (use)
			use->plain_symbols++;
	}
}

static bool mentions_clang(struct bytes text)
{
	static const char word[] = "clang version";

	return text.size && memmem(text.data, text.size, word, strlen(word));
}

/* A kernel names its compiler in its banner, and a module is built by its kernel's. */
static bool is_built_by_clang(const struct image *image)
{
	if (!image)
		return false;
	const struct symbol *symbol = symbol_named(&image->symbols, "linux_banner");
	struct bytes banner =
		symbol ? elf_bytes_at(image->code, symbol->address) : (struct bytes){0};

	banner.size = banner.size ? strnlen((const char *)banner.data, banner.size) : 0;
	return mentions_clang(banner) || mentions_clang(elf_section_bytes(image->code, ".comment"));
}

static struct btf_routine judge(const struct binding *binding, const struct symbol *symbol,
				const struct name_use *use)
{
	struct btf_routine routine = {.symbol = symbol, .function = use->function};

	if (is_clone(symbol))
		routine.doubt = DOUBT_CLONE;
	else if (use->has_rival || use->plain_symbols > 1)
		routine.doubt = DOUBT_SHARED;
	routine.is_other = routine.doubt;
	if (!routine.doubt && binding->is_by_clang && symbol->binding == STB_LOCAL)
		routine.doubt = DOUBT_STATIC;
	return routine;
}

/* Of several names for one address, the best that BTF knows is taken. */
static void add_routines(struct binding *binding)
{
	struct btf_store *btf = binding->btf;

	for (size_t i = 0; i < binding->symbols->code.count; i++) {
		const struct symbol *symbol = code_symbol(binding->symbols, i);

		if (!symbol_is_routine(symbol) || symbol_has_suffix(symbol, "cold") ||
		    (btf->routines.count &&
		     vec_last(&btf->routines)->symbol->address == symbol->address))
			continue;
		const struct name_use *use = use_of(binding, symbol);

		if (!use ||
		    btf_record(&btf->table, btf_record(&btf->table, use->function).target).kind !=
			    BTF_PROTOTYPE)
			continue;
		vec_push(NULL, &btf->routines, judge(binding, symbol, use));
		if (!vec_last(&btf->routines)->is_other)
			vec_push(&binding->arena, &binding->believed,
				 {(uint32_t)btf->routines.count - 1, use->run});
	}
}

static bool lies_apart(const struct binding *binding, size_t index)
{
	uint32_t run = binding->believed.items[index].run;
	size_t end = MIN(index + NEIGHBOURS + 1, binding->believed.count);

	for (size_t i = index - MIN(index, NEIGHBOURS); i < end; i++) {
		if (i != index && binding->believed.items[i].run == run)
			return false;
	}
	return binding->run_sizes.items[run] > 1;
}

/* Newer versions sort the functions, and then many lie apart. */
static bool has_runs_by_file(const struct binding *binding)
{
	size_t apart = 0;

	for (size_t i = 0; i < binding->believed.count; i++)
		apart += lies_apart(binding, i);
	return apart <= binding->believed.count / ROUTINES_FOR_EACH_APART;
}

static void doubt_those_apart(const struct binding *binding)
{
	for (size_t i = 0; i < binding->believed.count; i++) {
		struct btf_routine *routine =
			&binding->btf->routines.items[binding->believed.items[i].routine];

		if (lies_apart(binding, i)) {
			routine->doubt = DOUBT_APART;
			routine->is_other = true;
		}
	}
}

struct btf_fit btf_bind_routines(struct btf_store *btf, const struct image *kernel)
{
	const struct image *image = btf->unit.image;
	struct binding binding = {
		.btf = btf,
		.symbols = &image->symbols,
		.is_by_clang = is_built_by_clang(image) || is_built_by_clang(kernel),
	};

	list_functions(&binding);
	count_symbols(&binding);
	add_routines(&binding);
	if (has_runs_by_file(&binding))
		doubt_those_apart(&binding);
	struct btf_fit fit = {.functions = binding.uses.count};

	vec_each(use, &binding.uses) {
		if (!use->plain_symbols && !use->clones && !fit.strays++)
			fit.first_stray = binding.names.strings.items[use - binding.uses.items];
	}
	names_release(&binding.names);
	arena_release(&binding.arena);
	return fit;
}
