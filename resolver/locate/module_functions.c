#include "resolver/locate/module_functions.h"

#include <fnmatch.h>

#include "resolver/base/job.h"
#include "resolver/base/pool.h"
#include "resolver/base/text.h"
#include "resolver/boot/snapshot.h"
#include "resolver/boot/unwrap.h"
#include "resolver/image/identity.h"

struct module_functions {
	const struct image *kernel;
	const struct module_list *list;
	struct text *names; /* for each module, with a zero byte behind each name */
};

/* NULL behind the last; the first if `name` is NULL. */
static const char *next_name(const struct text *names, const char *name)
{
	name = name ? name + strlen(name) + 1 : text_string(names);
	return *name ? name : NULL;
}

/* The debug file has all symbols, and unlike the module it is rarely compressed. */
static struct elf_file *open_for_symbols(const struct image *kernel,
					 const struct module_file *module)
{
	struct error ignored;

	if (module->is_in_snapshot)
		return snapshot_open_module(kernel->code, module->name);
	struct elf_file *file =
		module->debug_path ? unwrap_elf(module->debug_path, &ignored) : NULL;

	if (file && symbol_table_size(file))
		return file;
	elf_file_close(file);
	return unwrap_elf(module->path, &ignored);
}

static void read_names(void *context, size_t index, size_t worker)
{
	struct module_functions *functions = context;
	struct text *names = &functions->names[index];
	struct elf_file *file =
		job_has_failed()
			? NULL
			: open_for_symbols(functions->kernel, &functions->list->files.items[index]);

	(void)worker;
	if (!file)
		return;
	struct symbol_table table = elf_symbol_table(file, elf_section_of_type(file, SHT_SYMTAB));

	for (size_t i = 0; i < table.count; i++) {
		struct symbol_entry symbol = elf_symbol(&table, i);
		size_t length = strcspn(symbol.name, ".");

		if (symbol.type != STT_FUNC || !symbol.section || !length ||
		    str_starts_with(symbol.name, "__pfx_"))
			continue;
		text_add_bytes(names, symbol.name, length);
		text_add_bytes(names, "", 1);
	}
	elf_file_close(file);
}

struct module_functions *module_functions_create(const struct image *kernel,
						 const struct module_list *list)
{
	struct module_functions *functions = xcalloc(1, sizeof(*functions));

	functions->kernel = kernel;
	functions->list = list;
	functions->names = xcalloc(list->files.count + 1, sizeof(*functions->names));
	pool_run(list->files.count, read_names, functions);
	if (!job_has_failed())
		return functions;
	module_functions_destroy(functions);
	return NULL;
}

void module_functions_destroy(struct module_functions *functions)
{
	if (!functions)
		return;
	for (size_t i = 0; i < functions->list->files.count; i++)
		text_release(&functions->names[i]);
	free(functions->names);
	free(functions);
}

u32_vec module_functions_find(const struct module_functions *functions, const char *name,
			      bool is_glob, struct arena *arena)
{
	const char *wanted = is_glob ? name : arena_strndup(arena, name, strcspn(name, "."));
	u32_vec modules = {0};

	for (uint32_t i = 0; i < functions->list->files.count; i++) {
		for (const char *known = NULL; (known = next_name(&functions->names[i], known));) {
			if (is_glob ? !fnmatch(wanted, known, 0) : str_equal(wanted, known)) {
				vec_push(arena, &modules, i);
				break;
			}
		}
	}
	return modules;
}

void module_functions_suggest(const struct module_functions *functions, struct nearest *nearest)
{
	for (size_t i = 0; i < functions->list->files.count; i++) {
		for (const char *known = NULL; (known = next_name(&functions->names[i], known));)
			nearest_consider(nearest, known);
	}
}
