/* The kernel's checks of a new probe, made on the image. docs/verdicts.md lists them. */
#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

#define TRY_CALLERS "probe one of its callers instead"
#define TRY_NEARBY "probe a nearby line instead"

/* The address that is judged, and what is around it. */
struct spot {
	const struct rules *rules;
	uint64_t address;
	const struct symbol *symbol; /* NULL in a program that has none there */
	struct code code;
	struct arena *arena;
};

static const struct verdict accepted = {.kind = VERDICT_ACCEPTED};

static struct verdict refused(const char *rule, const char *reason)
{
	return (struct verdict){VERDICT_REFUSED, rule, reason};
}

static struct verdict bad_instruction(const struct spot *spot, const char *rule, const char *what)
{
	const char *probe = spot->rules->image->kind == IMAGE_PROGRAM ? "uprobe" : "kprobe";

	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, rule,
		arena_printf(spot->arena, "the instruction is %s, which takes no %s; " TRY_NEARBY,
			     what, probe)};
}

static struct verdict judge_kernel(const struct spot *spot)
{
	const struct arch *arch = spot->rules->image->arch;

	if (!arch->has_kprobes)
		return refused(
			"no-kprobes",
			arena_printf(spot->arena,
				     "Linux has no kprobes on %s; the tree can only be browsed",
				     arch->name));
	if (!spot->rules->abilities.kprobe_events)
		return refused("no-kprobe-events",
			       "this kernel has no kprobe events; build it with "
			       "CONFIG_KPROBES and CONFIG_KPROBE_EVENTS");
	return accepted;
}

static struct verdict judge_contents(const struct spot *spot)
{
	const struct section *section = elf_section_at(spot->rules->image->code, spot->address);

	if (!section || !(section->flags & SHF_EXECINSTR))
		return refused("not-text", "the address is not in the image's code");
	if (!section->data)
		return refused("no-code",
			       "the image holds debug info but not the code, which decides "
			       "where a probe can go; give the file that has the code, and "
			       "this one with -o debuginfo=");
	return accepted;
}

static struct verdict judge_text(const struct spot *spot)
{
	enum text_kind kind = text_kind_at(spot->rules, spot->address);

	if (kind == TEXT_EXIT)
		return refused("exit", "it is __exit code, which never runs when it is built in; "
				       "build that part as a module");
	if (kind == TEXT_OTHER || !spot->symbol)
		return refused("not-text", "it is outside the kernel's ordinary text, in code that "
					   "runs at start-up or from a copy; " TRY_CALLERS);
	if (starts_with(spot->symbol->name, "__pfx_") || starts_with(spot->symbol->name, "__cfi_"))
		return refused("padding", "it is in the padding before a function, which never "
					  "runs; probe the function itself");
	return accepted;
}

/*
 * The kernel judges "name.part.0" and its like also by whichever symbol it finds for "name".
 * Returns that symbol, or NULL, and sets `owner` to the rules of its image.
 */
static const struct symbol *find_original(const struct spot *spot, const struct rules **owner)
{
	const char *name = kallsyms_name(&spot->rules->kallsyms, spot->symbol);
	const char *dot = strchr(name, '.');
	const struct symbol *original = NULL;

	if (!dot)
		return NULL;
	name = arena_strndup(spot->arena, name, (size_t)(dot - name));
	*owner = spot->rules->kernel;
	if (*owner)
		original = kallsyms_lookup(&(*owner)->kallsyms, name);
	if (original)
		return original;
	*owner = spot->rules;
	return kallsyms_lookup(&spot->rules->kallsyms, name);
}

static struct verdict judge_blacklist(const struct spot *spot)
{
	const char *what = blacklist_find(&spot->rules->blacklist, spot->address);
	const struct rules *owner;

	if (!what) {
		const struct symbol *original = find_original(spot, &owner);

		if (!original || !blacklist_find(&owner->blacklist, original->address))
			return accepted;
		what = arena_printf(spot->arena, "a part of the blacklisted %s", original->name);
	}
	return refused("blacklist",
		       arena_printf(spot->arena,
				    "it is in %s, where the kernel forbids kprobes; " TRY_CALLERS,
				    what));
}

static struct verdict judge_notrace(const struct spot *spot)
{
	const struct ftrace *ftrace = &spot->rules->ftrace;
	const struct rules *owner;

	if (!ftrace->is_required || ftrace_traces(ftrace, spot->symbol))
		return accepted;
	const struct symbol *original = find_original(spot, &owner);

	/* ftrace forgets __init code when that is freed. */
	if (original && original->is_code && ftrace_traces(&owner->ftrace, original) &&
	    (text_kind_at(owner, original->address) != TEXT_INIT ||
	     text_kind_at(spot->rules, spot->address) == TEXT_INIT))
		return accepted;
	return refused("notrace",
		       arena_printf(spot->arena,
				    "%s is built without an ftrace call (notrace), and this kernel "
				    "takes no probe in such a function; " TRY_CALLERS
				    ", or build with CONFIG_KPROBE_EVENTS_ON_NOTRACE",
				    spot->symbol->name));
}

static struct verdict judge_instruction(const struct spot *spot)
{
	const struct rules *rules = spot->rules;
	uint64_t address = spot->address;
	uint64_t other;

	if (ftrace_call_at(&rules->ftrace, &spot->code, address, &other))
		return other == address && rules->ftrace.serves_kprobes
			       ? accepted
			       : bad_instruction(spot, "ftrace", "the call that ftrace rewrites");
	if (rules_jump_label(rules, address, &other))
		return bad_instruction(spot, "jump-label", "the branch of a static key");
	if (sites_have(&rules->static_calls, address))
		return bad_instruction(spot, "static-call", "a static call");
	if (sites_have(&rules->traps, address))
		return bad_instruction(spot, "bug", "the trap of a BUG or a WARN");
	if (rules->image->arch->kernel.refuses_fixups && sites_have(&rules->fixups, address))
		return bad_instruction(spot, "exception-table",
				       "an access that is allowed to fault");
	const char *refusal = patched_objection(&rules->patches, rules->image->arch->refusal,
						&spot->code, address, spot->arena);

	return refusal ? bad_instruction(spot, "instruction", refusal) : accepted;
}

static struct verdict judge_uprobe(const struct spot *spot)
{
	const struct arch *arch = spot->rules->image->arch;
	size_t offset = (size_t)(spot->address - spot->code.address);
	const char *refusal = NULL;

	if (arch->kernel.lacks_uprobes)
		return refused(
			"no-uprobes",
			arena_printf(spot->arena,
				     "Linux has no uprobes on %s; the tree can only be browsed",
				     arch->name));
	if (!spot->symbol)
		return accepted;
	if (spot->code.is_compact)
		return refused("thumb", "it is Thumb code, where Linux would put an ARM breakpoint "
					"and so break the program; build it with -marm");
	if (arch->kernel.uprobe_refusal)
		refusal = arch->kernel.uprobe_refusal(&spot->code, offset);
	else if (arch->refusal)
		refusal = arch->refusal(&spot->code, offset, spot->rules->quirks);
	return refusal ? bad_instruction(spot, "instruction", refusal) : accepted;
}

/* A return probe swaps the return address, so that must be where a call has just left it. */
static struct verdict judge_return(const struct spot *spot)
{
	const struct rules *rules = spot->rules;
	const struct symbol *symbol = spot->symbol;

	if (!symbol)
		return accepted;
	if (spot->address != symbol->address + local_entry_offset(rules->image, symbol) ||
	    symbol_has_suffix(symbol, "cold"))
		return refused("not-entry",
			       "a return probe can only be set at the entry of an "
			       "out-of-line function; probe the function's last lines");
	if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC)
		return refused("not-function",
			       "it is assembly code that is not declared a function "
			       "and may not return as one; " TRY_CALLERS);
	if (sites_have(&rules->without_return_probe, symbol->address))
		return refused("return-blacklist", "it returns on another task's stack, so the "
						   "kernel forbids a return probe; " TRY_CALLERS);
	if (!rules->abilities.return_offsets && !kallsyms_identifies(&rules->kallsyms, symbol))
		return refused("ambiguous",
			       "before 4.12 a return probe takes only a function's "
			       "name, and others share this one; probe its last lines");
	return accepted;
}

static const char *hazard_at(const struct spot *spot)
{
	const struct rules *rules = spot->rules;
	instruction_check_fn *hazard = rules->image->arch->kernel.hazard;

	if (rules->image->kind == IMAGE_PROGRAM)
		return hazard ? hazard(&spot->code, (size_t)(spot->address - spot->code.address),
				       rules->quirks)
			      : NULL;
	/* At best the kernel starts again at the probe, which then fires twice. */
	if (sites_have(&rules->fixups, spot->address))
		return "one that is allowed to fault, which its copy is not";
	return patched_objection(&rules->patches, hazard, &spot->code, spot->address, spot->arena);
}

static struct verdict judge_detour(const struct spot *spot)
{
	if (!detour_hides_target(&spot->rules->detours, &spot->code, spot->address))
		return accepted;
	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, "unsafe",
		"the kernel would optimise a probe there into a jump that covers the "
		"target of a static key or of the function's cold part, and crash "
		"when that is reached; " TRY_NEARBY ", or set the sysctl "
		"debug.kprobes-optimization to 0 and mount with -o unchecked"};
}

static bool is_run_by_traps(const struct spot *spot)
{
	const struct image *image = spot->rules->image;
	const char *const *start = image->arch->kernel.unlisted_trap_code;

	for (; image->kind == IMAGE_KERNEL && start && *start; start++) {
		if (starts_with(spot->symbol->name, *start))
			return true;
	}
	return false;
}

static struct verdict judge_hazard(const struct spot *spot)
{
	const char *hazard = hazard_at(spot);

	if (is_run_by_traps(spot))
		return refused("unsafe", "the trap of a probe runs this function, so a probe in it "
					 "never ends, although the kernel takes it; " TRY_CALLERS);
	if (!hazard)
		return accepted;
	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, "unsafe",
		arena_printf(spot->arena,
			     "the instruction is %s: the kernel takes a probe there, and can "
			     "crash or hang when it is hit; " TRY_NEARBY,
			     hazard)};
}

static bool trips_emulator(const struct image *image, const struct code *code, uint64_t address)
{
	return image->arch->kernel.trips_emulator &&
	       image->arch->kernel.trips_emulator(code, (size_t)(address - code->address));
}

/* Unless told, assume the worse where a wrong guess would take down more than one program. */
static bool may_be_emulated(const struct rules *rules)
{
	if (rules->options.machine != MACHINE_UNKNOWN)
		return rules->options.machine == MACHINE_EMULATED;
	return rules->image->kind != IMAGE_PROGRAM && !rules->abilities.only_resembles_kernel;
}

static struct verdict judge_emulator(const struct spot *spot)
{
	if (!may_be_emulated(spot->rules) ||
	    !trips_emulator(spot->rules->image, &spot->code, spot->address))
		return accepted;
	return (struct verdict){VERDICT_BAD_INSTRUCTION, "emulator",
				"QEMU's software emulation cannot single-step the instruction, and "
				"the target would go astray; on real hardware or KVM, mount with "
				"-o machine=real"};
}

/* Empty if no symbol holds the address. */
static struct code code_around(const struct image *image, uint64_t address)
{
	const struct symbol *symbol = symbol_at(&image->symbols, address);

	return symbol ? image_code(image, symbol) : (struct code){0};
}

const char *rules_caution(const struct rules *rules, uint64_t address)
{
	struct code code = code_around(rules->image, address);

	if (rules->options.machine == MACHINE_REAL || may_be_emulated(rules) ||
	    !trips_emulator(rules->image, &code, address))
		return NULL;
	return "QEMU's software emulation cannot single-step this instruction, and the program may "
	       "go astray; for such a target, mount with -o machine=emulated";
}

size_t rules_room(const struct rules *rules)
{
	const struct image *image = rules->image;
	const struct kernel_traits *traits = &image->arch->kernel;

	if (image->kind != IMAGE_KERNEL || !traits->copy_page ||
	    !symbol_named(&image->symbols, traits->copy_page))
		return SIZE_MAX;
	return traits->copies_in_page;
}

bool rules_takes_room(const struct rules *rules, uint64_t address)
{
	struct code code = code_around(rules->image, address);
	uint64_t call;

	return !ftrace_call_at(&rules->ftrace, &code, address, &call);
}

static struct verdict judge_init(const struct spot *spot)
{
	if (text_kind_at(spot->rules, spot->address) != TEXT_INIT)
		return accepted;
	return (struct verdict){
		VERDICT_BOOT_ONLY, "init",
		spot->rules->image->kind == IMAGE_MODULE
			? "it is __init code, which is freed once the module is loaded; take the "
			  "line from -o unchecked, and add it before loading the module"
			: "it is __init code, which is freed after boot; use bootconfig or "
			  "cmdline"};
}

typedef struct verdict judge_fn(const struct spot *spot);

static struct verdict first_objection(const struct spot *spot, judge_fn *const *judges)
{
	struct verdict verdict = accepted;

	for (; *judges && verdict.kind == VERDICT_ACCEPTED; judges++)
		verdict = (*judges)(spot);
	return verdict;
}

static struct verdict judge_return_probe(const struct spot *spot, struct verdict at_entry)
{
	struct verdict verdict = judge_return(spot);

	if (verdict.kind != VERDICT_ACCEPTED || at_entry.kind != VERDICT_BAD_INSTRUCTION)
		return verdict.kind == VERDICT_ACCEPTED ? at_entry : verdict;
	return refused(at_entry.rule,
		       arena_printf(spot->arena,
				    "a return probe must be on the function's first instruction, "
				    "and there %s",
				    at_entry.reason));
}

struct verdict rules_verdict(const struct rules *rules, uint64_t address, enum probe_kind kind,
			     uint64_t steps_from, struct arena *arena)
{
	static judge_fn *const of_kprobes[] = {
		judge_kernel,	judge_contents,	   judge_text,	 judge_blacklist,
		judge_notrace,	judge_instruction, judge_hazard, judge_detour,
		judge_emulator, judge_init,	   NULL};
	static judge_fn *const of_uprobes[] = {judge_contents, judge_uprobe, judge_hazard,
					       judge_emulator, NULL};
	const struct image *image = rules->image;
	struct spot spot = {
		rules, arrival_at(image, address), symbol_at(&image->symbols, address), {0}, arena};

	if (spot.symbol)
		spot.code = image_code(image, spot.symbol);
	if (steps_from && steps_from == spot.code.address && spot.address == address)
		spot.code.known_boundary = (size_t)(address - steps_from);
	struct verdict verdict =
		first_objection(&spot, image->kind == IMAGE_PROGRAM ? of_uprobes : of_kprobes);

	if (kind == PROBE_RETURN && verdict.kind != VERDICT_REFUSED)
		return judge_return_probe(&spot, verdict);
	return verdict;
}
