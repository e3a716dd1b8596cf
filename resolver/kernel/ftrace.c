#include "resolver/kernel/ftrace.h"

#include "resolver/kernel/kallsyms.h"
#include "resolver/kernel/tables.h"

#define NOTRACE_RULE_SINCE KERNEL_VERSION(4, 19)

static u64_vec read_records(const struct image *image, struct arena *arena)
{
	static const struct table_name mcount = {"__start_mcount_loc", "__stop_mcount_loc",
						 "__mcount_loc"};
	static const struct table_name patchable = {.section = "__patchable_function_entries"};
	struct table table = table_find(image, mcount, arena);

	if (!table.bytes.size)
		table = table_find(image, patchable, arena);
	return table_sites(image, &table, (struct table_layout){.size = image->word_size}, arena);
}

static uint8_t find_prefix(const struct image *image, const u64_vec *records)
{
	uint8_t prefix = image->arch->kernel.ftrace_prefix;

	/* A snapshot's records are the functions themselves. */
	if (!prefix || !records->count || image->code->form == FORM_SNAPSHOT)
		return 0;
	/* A few, because the code of a weak function that was overridden has no symbol. */
	for (size_t i = 0; i < MIN(records->count, 8); i++) {
		const struct symbol *symbol =
			symbol_at(&image->symbols, records->items[i] + prefix);

		if (symbol && symbol->address == records->items[i] + prefix &&
		    symbol_is_routine(symbol))
			return prefix;
	}
	return 0;
}

static bool has_notrace_rule(const struct image *image, uint32_t version)
{
	static const char complaint[] = "Could not probe notrace";
	static const char waiver[] = "\nCONFIG_KPROBE_EVENTS_ON_NOTRACE=y";
	const struct symbols *symbols = &image->symbols;

	if (symbol_named(symbols, "within_notrace_func") ||
	    symbol_named(symbols, "__within_notrace_func"))
		return true;
	if (image->code->form == FORM_SNAPSHOT)
		return version >= NOTRACE_RULE_SINCE &&
		       bytes_find(elf_section_bytes(image->code, ".config"), 0, waiver,
				  strlen(waiver)) == SIZE_MAX;
	/* The function may be inlined, and then only its message shows, if messages are kept. */
	if (!symbol_named(symbols, "vprintk_emit"))
		return version >= NOTRACE_RULE_SINCE;
	struct bytes strings = elf_section_bytes(image->code, ".rodata");

	return strings.data && memmem(strings.data, strings.size, complaint, strlen(complaint));
}

void ftrace_init(struct ftrace *ftrace, const struct image *image, const struct ftrace *kernel,
		 const struct abilities *abilities, struct arena *arena)
{
	*ftrace = (struct ftrace){.image = image, .records = read_records(image, arena)};
	ftrace->prefix = find_prefix(image, &ftrace->records);
	if (kernel) {
		ftrace->is_required = kernel->is_required;
		ftrace->serves_kprobes = kernel->serves_kprobes;
	} else if (image->kind == IMAGE_MODULE) {
		ftrace->is_required =
			ftrace->records.count && abilities->version >= NOTRACE_RULE_SINCE;
		ftrace->serves_kprobes = image->arch->kernel.probes_through_ftrace;
	} else if (ftrace->records.count) {
		ftrace->is_required = has_notrace_rule(image, abilities->version);
		ftrace->serves_kprobes = symbol_from_source(image, "kprobe_ftrace_handler");
	}
}

static size_t first_record(const struct ftrace *ftrace, uint64_t function)
{
	return sites_from(&ftrace->records, function - MIN(function, ftrace->prefix));
}

bool ftrace_traces(const struct ftrace *ftrace, const struct symbol *symbol)
{
	size_t index = first_record(ftrace, symbol->address);

	return index < ftrace->records.count &&
	       ftrace->records.items[index] + ftrace->prefix <
		       symbol_extent_end(&ftrace->image->symbols, symbol);
}

bool ftrace_call_at(const struct ftrace *ftrace, const struct code *code, uint64_t address,
		    uint64_t *call)
{
	const struct kernel_traits *traits = &ftrace->image->arch->kernel;

	for (size_t i = first_record(ftrace, code->address); i < ftrace->records.count; i++) {
		uint64_t record = ftrace->records.items[i] + ftrace->prefix;

		if (record > address)
			break;
		size_t offset = (size_t)(record - code->address);

		*call = code->address + (traits->ftrace_call
						 ? traits->ftrace_call(code, offset, ftrace->prefix)
						 : offset);
		if (address == *call ||
		    (address > record && address - record < traits->ftrace_call_size))
			return true;
	}
	return false;
}
