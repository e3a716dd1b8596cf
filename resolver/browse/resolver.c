/* Makes a resolver, and answers what its indexes hold. */
#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/browse/parts.h"
#include "resolver/image/identity.h"

/* What is done beside the scan of the debug info. */
struct opening {
	struct resolver *resolver;
	const struct rules *kernel;
	bool has_symbols;
};

static void load_symbols(void *context)
{
	struct opening *opening = context;

	if (!opening->has_symbols)
		image_load_symbols(opening->resolver->image);
	opening->has_symbols = true;
}

static void read_rules(void *context)
{
	const struct opening *opening = context;
	struct resolver *resolver = opening->resolver;

	resolver->rules = rules_create(resolver->image, opening->kernel, &resolver->options.rules);
}

static int compare_marker_names(const void *left, const void *right)
{
	const struct marker_name *a = left;
	const struct marker_name *b = right;
	int order = strcmp(a->provider, b->provider);

	return order ? order : strcmp(a->name, b->name);
}

static void read_markers(struct resolver *resolver)
{
	if (resolver->image->kind != IMAGE_PROGRAM)
		return;
	resolver->markers = markers_read(resolver->image, &resolver->arena);
	vec_each(marker, &resolver->markers)
		vec_push(&resolver->arena, &resolver->marker_names,
			 {marker->provider, marker->name});
	vec_sort_unique(&resolver->marker_names, compare_marker_names);
}

PRINTF(2, 3) static void warn(struct resolver *resolver, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vec_push(&resolver->arena, &resolver->warnings,
		 arena_printf(&resolver->arena, "%s: %s", resolver->image->code->mapping->path,
			      arena_vprintf(&resolver->arena, format, values)));
	va_end(values);
}

static void find_warnings(struct resolver *resolver)
{
	struct debug_store *store = resolver->debug->store;
	const char *problem = NULL;
	const char *limit = store->limit;
	size_t unreadable = 0;

	for (uint32_t i = 0; i < store->unit_count; i++) {
		const struct debug_unit *unit = store->reader->unit(store, i);

		unreadable += unit->problem != NULL;
		problem = problem ? problem : unit->problem;
		limit = limit ? limit : unit->limit;
	}
	if (store->warning)
		warn(resolver, "%s", store->warning);
	if (resolver->image->shortfall)
		warn(resolver, "has no DWARF, so there are only entry and return points, with %s%s",
		     store->unit_count && store->has_only_types
			     ? "parameters and results from BTF, and no other variables or lines"
			     : "no variables or lines",
		     resolver->image->shortfall);
	if (store->is_damaged || resolver->debug->functions.damaged_units)
		warn(resolver, "some of its DWARF is damaged; the functions there have no "
			       "variables or lines");
	if (limit)
		warn(resolver,
		     "some of its DWARF %s; the functions there have no variables or lines", limit);
	if (unreadable)
		warn(resolver,
		     "%zu split unit%s cannot be read, and those functions have no variables: %s",
		     unreadable, plural(unreadable), problem);
	if (rules_unchecked(resolver->rules))
		warn(resolver, "%s", rules_unchecked(resolver->rules));
	if (!resolver->image->arch->has_kprobes)
		warn(resolver, "Linux has no probes on %s, so the tree can only be browsed",
		     resolver->image->arch->name);
	else if (resolver->image->kind == IMAGE_KERNEL &&
		 !resolver_abilities(resolver)->kprobe_events)
		warn(resolver,
		     "this kernel has no kprobe events; build it with CONFIG_KPROBE_EVENTS");
	else if (resolver->image->kind == IMAGE_KERNEL && resolver_abilities(resolver)->are_assumed)
		warn(resolver,
		     "has too few symbols to show what its kernel takes, so it is taken to have "
		     "kprobe events, with only the features that every Linux of its version has");
}

/* What the user gave must serve, unless there is DWARF. */
static bool check_given_btf(const struct resolver *resolver, struct error *error)
{
	const struct image *image = resolver->image;
	const struct debug_store *store = resolver->debug->store;

	if (!image->given_btf.path)
		return true;
	if (image->kind == IMAGE_PROGRAM)
		return error_fail(error, EINVAL,
				  "btf= is for a kernel or a module; %s is a program", image->path);
	return store->unit_count || !store->warning ||
	       error_fail(error, ENOEXEC, "%s: %s", image->path, store->warning);
}

static bool check_index(const struct resolver *resolver, struct error *error)
{
	const char *path = resolver->image->code->mapping->path;

	if (!image_check(resolver->image, error) || !job_check(error))
		return false;
	if (resolver->debug->functions.copies.count >= MAX_SUBJECTS ||
	    resolver->image->symbols.all.count >= MAX_SUBJECTS)
		return error_fail(error, EFBIG,
				  "%s: has more than %d symbols or copies of functions", path,
				  MAX_SUBJECTS);
	/* A module may be all data. */
	if (!resolver->debug->functions.copies.count && !resolver->markers.count &&
	    resolver->image->kind != IMAGE_MODULE)
		return error_fail(error, ENOEXEC, "%s: has no symbols and no DWARF%s", path,
				  resolver->image->shortfall ? resolver->image->shortfall
							     : " for any function");
	return true;
}

struct resolver *resolver_create(struct image *image, const struct resolver *kernel,
				 const struct resolver_options *options, struct error *error)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));
	struct opening opening = {resolver, kernel ? kernel->rules : NULL, false};

	resolver->image = image;
	resolver->options = *options;
	resolver->unlisted = arena_new(&resolver->arena, struct unlisted_names);
	/* Other debug info has no addresses, and is tied to the code by the symbols. */
	if (!holds_dwarf(image->debug))
		load_symbols(&opening);
	resolver->debug =
		debuginfo_create(image, debug_store_open(image, kernel ? kernel->image : NULL),
				 kernel ? kernel->debug : NULL,
				 (struct side_jobs){load_symbols, read_rules, &opening});
	read_markers(resolver);
	if (!check_index(resolver, error) || !check_given_btf(resolver, error)) {
		resolver_destroy(resolver);
		return NULL;
	}
	find_warnings(resolver);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	free(lazy_peek(&resolver->wrappers));
	free(lazy_peek(&resolver->whole_thunks));
	free(lazy_peek(&resolver->call_edges));
	rules_destroy(resolver->rules);
	debuginfo_destroy(resolver->debug);
	image_close(resolver->image);
	arena_release(&resolver->unlisted->arena);
	arena_release(&resolver->arena);
	free(resolver);
}

const struct image *resolver_image(const struct resolver *resolver)
{
	return resolver->image;
}

const struct abilities *resolver_abilities(const struct resolver *resolver)
{
	return rules_abilities(resolver->rules);
}

const string_vec *resolver_warnings(const struct resolver *resolver)
{
	return &resolver->warnings;
}

uint32_t resolver_function_count(const struct resolver *resolver)
{
	return (uint32_t)resolver->debug->functions.names.strings.count;
}

const char *resolver_function_name(const struct resolver *resolver, uint32_t function)
{
	if (function >= resolver_function_count(resolver))
		return unlisted_name(resolver->unlisted, function);
	return resolver->debug->functions.names.strings.items[function];
}

uint32_t resolver_function_named(const struct resolver *resolver, const char *name)
{
	return names_find(&resolver->debug->functions.names, name);
}

static uint32_t function_or_symbol_named(const struct resolver *resolver, const char *name)
{
	const struct symbols *symbols = &resolver->image->symbols;
	uint32_t function = resolver_function_named(resolver, name);

	for (const struct symbol *symbol = symbol_named(symbols, name);
	     symbol && function == NO_INDEX; symbol = symbol_next_namesake(symbols, symbol))
		function = function_of_symbol(&resolver->debug->functions, symbol);
	return function;
}

/*
 * The macros of a system call wrap its body, which alone has the arguments by name. A wrapper is
 * all there is of a call that takes none, or where no DWARF tells of an inlined body.
 */
static uint32_t system_call_named(const struct resolver *resolver, const char *name)
{
	static const char *const prefixes[] = {"__do_",	   "__se_",    "__x64_", "__arm64_",
					       "__s390x_", "__riscv_", "__ia32_"};
	bool has_sys = str_starts_with(name, "sys_") || str_starts_with(name, "compat_sys_");
	AUTO_ARENA struct arena arena = {0};
	const char *call = has_sys ? name : arena_printf(&arena, "sys_%s", name);
	uint32_t function = NO_INDEX;

	/* The body's name before Linux 4.17. */
	if (str_starts_with(call, "sys_"))
		function = resolver_function_named(
			resolver, arena_printf(&arena, "SYSC_%s", call + strlen("sys_")));
	for (size_t i = 0; i < COUNT_OF(prefixes) && function == NO_INDEX; i++)
		function = function_or_symbol_named(
			resolver, arena_printf(&arena, "%s%s", prefixes[i], call));
	return function == NO_INDEX ? function_or_symbol_named(resolver, call) : function;
}

uint32_t resolver_function_called(const struct resolver *resolver, const char *name)
{
	uint32_t function = function_or_symbol_named(resolver, name);

	if (function == NO_INDEX && resolver->image->kind == IMAGE_KERNEL)
		return system_call_named(resolver, name);
	return function;
}

bool resolver_function_is_out_of_line(const struct resolver *resolver, uint32_t function)
{
	struct copy_id_list list = function_copy_ids(&resolver->debug->functions, function);

	for (size_t i = 0; i < list.count; i++) {
		if (indexed_copy_at(&resolver->debug->functions, list.items[i])->parent == NO_INDEX)
			return true;
	}
	return false;
}

uint32_t resolver_file_count(struct resolver *resolver)
{
	return (uint32_t)MIN(debuginfo_files(resolver->debug)->all.count, MAX_SUBJECTS);
}

const char *resolver_file_path(struct resolver *resolver, uint32_t file)
{
	return debuginfo_files(resolver->debug)->all.items[file].path;
}

uint32_t resolver_marker_count(const struct resolver *resolver)
{
	return (uint32_t)MIN(resolver->marker_names.count, MAX_SUBJECTS);
}

struct marker_name resolver_marker(const struct resolver *resolver, uint32_t marker)
{
	return resolver->marker_names.items[marker];
}
