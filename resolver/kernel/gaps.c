/*
 * What cannot be checked when there is no symbol table. A kernel's functions show which tables it
 * has, so one that it has and that was not found is a gap.
 */
#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

static bool kernel_has(const struct rules *rules, const char *function)
{
	return symbol_from_source((rules->kernel ?: rules)->image, function);
}

static void add_gap(struct text *list, bool is_gap, const char *name)
{
	if (is_gap)
		text_printf(list, "%s%s", list->length ? ", " : "", name);
}

/* A table that was read at a wrong address leads nowhere. */
static bool leads_to_text(const struct rules *rules, const u64_vec *sites)
{
	return sites->count && text_kind_at(rules, sites->items[sites->count / 2]) != TEXT_OTHER;
}

/* Those that can forbid any function. A module may well have none of its own. */
static void list_function_gaps(const struct rules *rules, struct text *list)
{
	const struct rules *kernel = rules->kernel ?: rules;

	add_gap(list, kernel_has(rules, "get_kprobe") && !kernel->blacklist.functions.count,
		"the kprobe blacklist");
	add_gap(list,
		kernel_has(rules, "ftrace_location") &&
			!leads_to_text(kernel, &kernel->ftrace.records),
		"the list of ftrace calls");
}

static void list_instruction_gaps(const struct rules *rules, struct text *list)
{
	if (rules->image->code->form == FORM_SNAPSHOT) {
		add_gap(list, true, "the code");
		return;
	}
	add_gap(list, kernel_has(rules, "jump_label_text_reserved") && !rules->jump_labels.count,
		"the table of static keys");
	add_gap(list, kernel_has(rules, "static_call_text_reserved") && !rules->static_calls.count,
		"the table of static calls");
	add_gap(list, kernel_has(rules, "report_bug") && !rules->traps.count, "the table of BUGs");
	add_gap(list, kernel_has(rules, "search_exception_tables") && !rules->fixups.count,
		"the exception table");
	add_gap(list,
		(kernel_has(rules, "apply_alternatives") ||
		 kernel_has(rules, "apply_alternatives_all")) &&
			rules->image->arch->kernel.alternatives && !rules->patches.all.count,
		"the table of alternatives");
}

static const char *site_sentence(struct rules *rules, const struct text *list)
{
	if (!list->length)
		return NULL;
	return arena_printf(&rules->arena,
			    "not checked against what the image does not show (%s), so the kernel "
			    "may refuse a probe here, or not survive it",
			    text_string(list));
}

void find_gaps(struct rules *rules)
{
	AUTO_TEXT struct text list = {0};

	if (!rules->image->symbols.file->has_listed_symbols || !rules->abilities.kprobe_events)
		return;
	list_function_gaps(rules, &list);
	rules->gaps.of_traced_entries = site_sentence(rules, &list);
	bool lacks_lists = list.length;

	list_instruction_gaps(rules, &list);
	rules->gaps.of_sites = site_sentence(rules, &list);
	if (rules->image->code->form == FORM_SNAPSHOT)
		rules->gaps.of_image = arena_printf(
			&rules->arena,
			"is a snapshot and does not show %s, so it has no offsets, and a point's "
			"why "
			"says if it is not checked; %smount the boot image",
			text_string(&list),
			lacks_lists ? "make it as root with tracefs and debugfs, or " : "");
	else if (list.length)
		rules->gaps.of_image = arena_printf(&rules->arena,
						    "probes are not checked against what was not "
						    "found in it (%s), so the kernel "
						    "may refuse some, or not survive them; give "
						    "its System.map with -o symbols=",
						    text_string(&list));
}

const char *rules_unchecked(const struct rules *rules)
{
	return rules->gaps.of_image;
}

const char *gap_at(const struct rules *rules, uint64_t address)
{
	const struct image *image = rules->image;

	if (!image->symbols.file->has_listed_symbols)
		return NULL;
	const struct symbol *symbol = symbol_at(&image->symbols, address);
	const char *gap = symbol && address == arrival_at(image, symbol->address) &&
					  ftrace_traces(&rules->ftrace, symbol)
				  ? rules->gaps.of_traced_entries
				  : rules->gaps.of_sites;

	if (gap || text_kind_at(rules, address) != TEXT_INIT ||
	    (symbol_named(&image->symbols, "__initcall_start") &&
	     image->code->form != FORM_SNAPSHOT))
		return gap;
	return "the image does not show the order of initcalls, so this may run before tracing "
	       "starts";
}

bool is_run_into(const struct image *image, const struct symbol *symbol)
{
	const struct arch *arch = image->arch;
	const struct symbol *before = symbol_at(&image->symbols, symbol->address - 1);
	struct instruction instruction;
	bool goes_on = false;

	if (!before || !arch->decode || !symbol_is_routine(before))
		return false;
	struct code code = image_code(image, before);
	uint64_t last_target = 0;

	for (size_t at = 0; at < code.size; at += instruction.length) {
		if (arch->entry_padding)
			at += arch->entry_padding(&code, at);
		if (at >= code.size || !arch->decode(&code, at, &instruction))
			break;
		if (instruction.flow == FLOW_JUMP && instruction.has_target &&
		    instruction.target < symbol->address)
			last_target = MAX(last_target, instruction.target);
		/* A call or a trap that comes last does not return. */
		goes_on = instruction.flow == FLOW_NEXT || instruction.is_conditional;
		/* What follows the last way out is padding, or constants. */
		if (!goes_on && instruction.flow != FLOW_CALL && last_target <= code.address + at)
			return false;
	}
	return goes_on;
}
