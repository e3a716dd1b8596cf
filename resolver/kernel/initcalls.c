/* Which __init functions have had their turn by the time that boot-time probes are set. */
#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

#define NEVER_FIRES " before tracing starts, so a boot-time probe misses that call"

/* The functions of a table, in the order that they are called. */
static u64_vec read_calls(const struct image *image, const char *start, const char *end,
			  struct arena *arena)
{
	struct table table = table_find(image, (struct table_name){start, end, NULL}, arena);
	struct table_layout layout = {4, true};
	u64_vec calls = {0};

	if (!table_has_layout(image, &table, layout))
		layout = (struct table_layout){image->word_size, false};
	for (size_t at = 0; at < table.bytes.size; at += layout.size) {
		uint64_t pointer = table_address(image, &table, at, layout.is_relative);

		vec_push(arena, &calls, function_pointer_target(image, pointer));
	}
	return calls;
}

/* With link-time optimisation the table leads to "__initstub__FILE__N_LINE_NAME" and a level. */
static bool is_stub_for(const struct symbol *stub, const char *name)
{
	if (!stub || !str_starts_with(stub->name, "__initstub__"))
		return false;
	for (const char *at = stub->name + 2; (at = strstr(at, name)); at++) {
		const char *level = at + strlen(name);

		if (at[-1] == '_' && is_digit(at[-2]) &&
		    ((is_digit(level[0]) && (!level[1] || str_equal(level + 1, "s"))) ||
		     str_equal(level, "early") || str_equal(level, "rootfs") ||
		     str_equal(level, "con")))
			return true;
	}
	return false;
}

/* SIZE_MAX if the table does not call it. */
static size_t turn_of(const struct image *image, const u64_vec *calls,
		      const struct symbol *function)
{
	for (size_t i = 0; function && i < calls->count; i++) {
		if (calls->items[i] == function->address ||
		    is_stub_for(symbol_at(&image->symbols, calls->items[i]), function->name))
			return i;
	}
	return SIZE_MAX;
}

static bool calls_directly(const struct image *image, const char *caller_name,
			   const struct symbol *function)
{
	const struct symbol *caller = symbol_named(&image->symbols, caller_name);
	struct instruction instruction;

	if (!caller || !caller->is_code || !image->arch->decode)
		return false;
	struct code code = image_code(image, caller);

	for (size_t at = 0; at < code.size && image->arch->decode(&code, at, &instruction);
	     at += instruction.length) {
		if (instruction.flow == FLOW_CALL && instruction.has_target &&
		    instruction.target - function->address <= local_entry_offset(image, function))
			return true;
	}
	return false;
}

static bool parses_parameter(const struct image *image, const struct symbol *function,
			     struct arena *arena)
{
	static const struct table_name name = {"__setup_start", "__setup_end", NULL};
	struct table table = table_find(image, name, arena);
	const size_t word = image->word_size;

	/* The parameter's name, its function and a flag. */
	for (size_t at = word; at < table.bytes.size; at += 3 * word) {
		if (function_pointer_target(image, table_address(image, &table, at, false)) ==
		    function->address)
			return true;
	}
	return false;
}

static const char *early_initcall(const struct rules *rules, const struct symbol *function,
				  struct arena *scratch)
{
	const struct image *image = rules->image;
	u64_vec calls = read_calls(image, "__initcall_start", "__initcall_end", scratch);
	size_t turn = turn_of(image, &calls, function);
	size_t cmdline = turn_of(image, &calls, symbol_from_source(image, "init_kprobe_trace"));
	size_t bootconfig = turn_of(image, &calls, symbol_from_source(image, "trace_boot_init"));

	if (MIN(cmdline, bootconfig) == SIZE_MAX)
		return NULL;
	if (turn <= MIN(cmdline, bootconfig))
		return "it is an initcall that runs" NEVER_FIRES;
	if (cmdline != SIZE_MAX && turn <= cmdline)
		return "it is an initcall that runs before kprobe_event= takes effect, so cmdline "
		       "misses that call; bootconfig is early enough";
	return NULL;
}

const char *rules_runs_before_tracing(const struct rules *rules, uint64_t address,
				      struct arena *arena)
{
	static const char *const first_functions[] = {"start_kernel", "setup_arch"};
	const struct image *image = rules->image;
	const struct symbol *function = symbol_at(&image->symbols, address);
	AUTO_ARENA struct arena scratch = {0};

	if (image->kind != IMAGE_KERNEL || !function || text_kind_at(rules, address) != TEXT_INIT)
		return NULL;
	if (str_equal(function->name, first_functions[0]))
		return "it is the kernel's first function and runs" NEVER_FIRES;
	for (size_t i = 0; i < COUNT_OF(first_functions); i++) {
		if (calls_directly(image, first_functions[i], function))
			return arena_printf(arena, "%s calls it" NEVER_FIRES, first_functions[i]);
	}
	if (parses_parameter(image, function, &scratch))
		return "it reads a kernel parameter" NEVER_FIRES;
	u64_vec consoles =
		read_calls(image, "__con_initcall_start", "__con_initcall_end", &scratch);

	if (turn_of(image, &consoles, function) != SIZE_MAX)
		return "it sets up a console" NEVER_FIRES;
	return early_initcall(rules, function, &scratch);
}
