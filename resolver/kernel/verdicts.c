/* The kernel's checks of a new probe, made on the image. docs/verdicts.md lists them. */
#include "resolver/base/text.h"
#include "resolver/kernel/rules_parts.h"

#define TRY_CALLERS "probe one of its callers instead"
#define TRY_NEARBY "probe a nearby line instead"

/* The address that is judged, and what is around it. */
struct trial {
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

static struct verdict bad_instruction(const struct trial *trial, const char *rule, const char *what)
{
	const char *probe = trial->rules->image->kind == IMAGE_PROGRAM ? "uprobe" : "kprobe";

	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, rule,
		arena_printf(trial->arena, "the instruction is %s, which takes no %s; " TRY_NEARBY,
			     what, probe)};
}

static bool is_in_snapshot(const struct trial *trial)
{
	return trial->rules->image->code->form == FORM_SNAPSHOT;
}

static struct verdict judge_kernel(const struct trial *trial)
{
	const struct arch *arch = trial->rules->image->arch;

	if (!arch->has_kprobes)
		return refused(
			"no-kprobes",
			arena_printf(trial->arena,
				     "Linux has no kprobes on %s; the tree can only be browsed",
				     arch->name));
	if (!trial->rules->abilities.kprobe_events)
		return refused("no-kprobe-events",
			       "this kernel has no kprobe events; build it with "
			       "CONFIG_KPROBES and CONFIG_KPROBE_EVENTS");
	return accepted;
}

static struct verdict judge_contents(const struct trial *trial)
{
	const struct section *section = elf_section_at(trial->rules->image->code, trial->address);

	if (!section || !(section->flags & SHF_EXECINSTR))
		return refused("not-text", "the address is not in the image's code");
	if (is_in_snapshot(trial))
		return trial->symbol && trial->address == trial->symbol->address
			       ? accepted
			       : refused("no-code",
					 "a snapshot has no code, which decides where in a "
					 "function a probe can go; mount the boot image");
	if (!section->data)
		return refused("no-code",
			       "the image holds debug info but not the code, which decides "
			       "where a probe can go; give the file that has the code, and "
			       "this one with -o debuginfo=");
	return accepted;
}

static struct verdict judge_text(const struct trial *trial)
{
	enum text_kind kind = text_kind_at(trial->rules, trial->address);

	if (kind == TEXT_EXIT)
		return refused("exit", "it is __exit code, which never runs when it is built in; "
				       "build that part as a module");
	if (kind == TEXT_OTHER || !trial->symbol)
		return refused("not-text", "it is outside the kernel's ordinary text, in code that "
					   "runs at start-up or from a copy; " TRY_CALLERS);
	if (str_starts_with(trial->symbol->name, "__pfx_") ||
	    str_starts_with(trial->symbol->name, "__cfi_"))
		return refused("padding", "it is in the padding before a function, which never "
					  "runs; probe the function itself");
	return accepted;
}

/*
 * The kernel judges "name.part.0" and its like also by whichever symbol it finds for "name".
 * Returns that symbol, or NULL, and sets `owner` to the rules of its image.
 */
static const struct symbol *find_original(const struct trial *trial, const struct rules **owner)
{
	const char *name = kallsyms_name(&trial->rules->kallsyms, trial->symbol);
	const char *dot = strchr(name, '.');
	const struct symbol *original = NULL;

	if (!dot)
		return NULL;
	name = arena_strndup(trial->arena, name, (size_t)(dot - name));
	*owner = trial->rules->kernel;
	if (*owner)
		original = kallsyms_lookup(&(*owner)->kallsyms, name);
	if (original)
		return original;
	*owner = trial->rules;
	return kallsyms_lookup(&trial->rules->kallsyms, name);
}

static struct verdict judge_blacklist(const struct trial *trial)
{
	const char *what = blacklist_find(&trial->rules->blacklist, trial->address);
	const struct rules *owner;

	if (!what) {
		const struct symbol *original = find_original(trial, &owner);

		if (!original || !blacklist_find(&owner->blacklist, original->address))
			return accepted;
		what = arena_printf(trial->arena, "a part of the blacklisted %s", original->name);
	}
	return refused("blacklist",
		       arena_printf(trial->arena,
				    "it is in %s, where the kernel forbids kprobes; " TRY_CALLERS,
				    what));
}

static struct verdict judge_notrace(const struct trial *trial)
{
	const struct ftrace *ftrace = &trial->rules->ftrace;
	const struct rules *owner;

	if (!ftrace->is_required || ftrace_traces(ftrace, trial->symbol))
		return accepted;
	const struct symbol *original = find_original(trial, &owner);

	/* ftrace forgets __init code when that is freed. */
	if (original && original->is_code && ftrace_traces(&owner->ftrace, original) &&
	    (text_kind_at(owner, original->address) != TEXT_INIT ||
	     text_kind_at(trial->rules, trial->address) == TEXT_INIT))
		return accepted;
	if (is_in_snapshot(trial) && text_kind_at(trial->rules, trial->address) == TEXT_INIT)
		return refused(
			"notrace",
			"it is __init code, of which a snapshot does not show whether "
			"it has the ftrace call that this kernel demands; mount the boot image");
	return refused("notrace",
		       arena_printf(trial->arena,
				    "%s is built without an ftrace call (notrace), and this kernel "
				    "takes no probe in such a function; " TRY_CALLERS
				    ", or build with CONFIG_KPROBE_EVENTS_ON_NOTRACE",
				    trial->symbol->name));
}

static struct verdict judge_instruction(const struct trial *trial)
{
	const struct rules *rules = trial->rules;
	uint64_t address = trial->address;
	uint64_t other;

	if (ftrace_call_at(&rules->ftrace, &trial->code, address, &other))
		return other == address && rules->ftrace.serves_kprobes
			       ? accepted
			       : bad_instruction(trial, "ftrace", "the call that ftrace rewrites");
	if (rules_jump_label(rules, address, &other))
		return bad_instruction(trial, "jump-label", "the branch of a static key");
	if (sites_have(&rules->static_calls, address))
		return bad_instruction(trial, "static-call", "a static call");
	if (sites_have(&rules->traps, address))
		return bad_instruction(trial, "bug", "the trap of a BUG or a WARN");
	if (rules->image->arch->kernel.refuses_fixups && sites_have(&rules->fixups, address))
		return bad_instruction(trial, "exception-table",
				       "an access that is allowed to fault");
	const char *refusal = patched_objection(&rules->patches, rules->image->arch->refusal,
						&trial->code, address, trial->arena);

	return refusal ? bad_instruction(trial, "instruction", refusal) : accepted;
}

/* Of an entry that ftrace can trace, the architecture tells what it begins with. */
static struct verdict judge_unseen_entry(const struct trial *trial)
{
	const struct ftrace *ftrace = &trial->rules->ftrace;

	if (trial->rules->image->arch->kernel.ftrace_call_size && !ftrace->serves_kprobes &&
	    ftrace_traces(ftrace, trial->symbol))
		return refused(
			"no-code",
			"the function may begin with the call that ftrace rewrites, "
			"and a snapshot does not show where that ends; mount the boot image");
	return accepted;
}

static struct verdict judge_uprobe(const struct trial *trial)
{
	const struct arch *arch = trial->rules->image->arch;
	size_t offset = (size_t)(trial->address - trial->code.address);
	const char *refusal = NULL;

	if (arch->kernel.lacks_uprobes)
		return refused(
			"no-uprobes",
			arena_printf(trial->arena,
				     "Linux has no uprobes on %s; the tree can only be browsed",
				     arch->name));
	if (!trial->symbol)
		return accepted;
	if (trial->code.is_compact)
		return refused("thumb", "it is Thumb code, where Linux would put an ARM breakpoint "
					"and so break the program; build it with -marm");
	if (arch->kernel.uprobe_refusal)
		refusal = arch->kernel.uprobe_refusal(&trial->code, offset);
	else if (arch->refusal)
		refusal = arch->refusal(&trial->code, offset, trial->rules->quirks);
	return refusal ? bad_instruction(trial, "instruction", refusal) : accepted;
}

/* A return probe swaps the return address, so that must be where a call has just left it. */
static struct verdict judge_return(const struct trial *trial)
{
	const struct rules *rules = trial->rules;
	const struct symbol *symbol = trial->symbol;

	if (!symbol)
		return accepted;
	if (trial->address != symbol->address + local_entry_offset(rules->image, symbol) ||
	    symbol_has_suffix(symbol, "cold"))
		return refused("not-entry",
			       "a return probe can only be set at the entry of an "
			       "out-of-line function; probe the function's last lines");
	if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC)
		return refused("not-function",
			       "it is assembly code that is not declared a function "
			       "and may not return as one; " TRY_CALLERS);
	if (rules->image->symbols.file->has_listed_symbols &&
	    !ftrace_traces(&rules->ftrace, symbol) && is_run_into(rules->image, symbol))
		return refused("not-function",
			       "the code before it runs on into it, so it seems to be "
			       "a label in assembly code; " TRY_CALLERS);
	if (sites_have(&rules->without_return_probe, symbol->address))
		return refused("return-blacklist", "it returns on another task's stack, so the "
						   "kernel forbids a return probe; " TRY_CALLERS);
	if (!rules->abilities.return_offsets && !kallsyms_identifies(&rules->kallsyms, symbol))
		return refused("ambiguous",
			       "before 4.12 a return probe takes only a function's "
			       "name, and others share this one; probe its last lines");
	return accepted;
}

static const char *hazard_at(const struct trial *trial)
{
	const struct rules *rules = trial->rules;
	instruction_check_fn *hazard = rules->image->arch->kernel.hazard;
	uint64_t ftrace_call;

	if (rules->image->kind == IMAGE_PROGRAM)
		return hazard ? hazard(&trial->code, (size_t)(trial->address - trial->code.address),
				       rules->quirks)
			      : NULL;
	/* ftrace serves that probe, so the instruction is neither copied nor emulated. */
	if (ftrace_call_at(&rules->ftrace, &trial->code, trial->address, &ftrace_call))
		return NULL;
	/* At best the kernel starts again at the probe, which then fires twice. */
	if (sites_have(&rules->fixups, trial->address))
		return "one that is allowed to fault, which its copy is not";
	return patched_objection(&rules->patches, hazard, &trial->code, trial->address,
				 trial->arena);
}

static struct verdict judge_detour(const struct trial *trial)
{
	if (!detour_hides_target(&trial->rules->detours, &trial->code, trial->address))
		return accepted;
	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, "unsafe",
		"the kernel would optimise a probe there into a jump that covers the "
		"target of a static key or of the function's cold part, and crash "
		"when that is reached; " TRY_NEARBY ", or set the sysctl "
		"debug.kprobes-optimization to 0 and mount with -o unchecked"};
}

static bool is_run_by_traps(const struct trial *trial)
{
	const struct image *image = trial->rules->image;
	const char *const *start = image->arch->kernel.unlisted_trap_code;

	for (; image->kind == IMAGE_KERNEL && start && *start; start++) {
		if (str_starts_with(trial->symbol->name, *start))
			return true;
	}
	return false;
}

static struct verdict judge_hazard(const struct trial *trial)
{
	const char *hazard = is_in_snapshot(trial) ? NULL : hazard_at(trial);

	if (is_run_by_traps(trial))
		return refused("unsafe", "the trap of a probe runs this function, so a probe in it "
					 "never ends, although the kernel takes it; " TRY_CALLERS);
	if (!hazard)
		return accepted;
	return (struct verdict){
		VERDICT_BAD_INSTRUCTION, "unsafe",
		arena_printf(trial->arena,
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
	return rules->image->kind != IMAGE_PROGRAM;
}

static struct verdict judge_emulator(const struct trial *trial)
{
	if (!may_be_emulated(trial->rules) ||
	    !trips_emulator(trial->rules->image, &trial->code, trial->address))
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
		return gap_at(rules, address);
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

static struct verdict judge_init(const struct trial *trial)
{
	if (text_kind_at(trial->rules, trial->address) != TEXT_INIT)
		return accepted;
	return (struct verdict){
		VERDICT_BOOT_ONLY, "init",
		trial->rules->image->kind == IMAGE_MODULE
			? "it is __init code, which is freed once the module is loaded; ask with "
			  "%loading among the values, and add that before loading the module"
			: "it is __init code, which is freed after boot; use bootconfig or "
			  "cmdline"};
}

typedef struct verdict judge_fn(const struct trial *trial);

static struct verdict first_objection(const struct trial *trial, judge_fn *const *judges)
{
	struct verdict verdict = accepted;

	for (; *judges && verdict.kind == VERDICT_ACCEPTED; judges++)
		verdict = (*judges)(trial);
	return verdict;
}

static struct verdict judge_return_probe(const struct trial *trial, struct verdict at_entry)
{
	struct verdict verdict = judge_return(trial);

	if (verdict.kind != VERDICT_ACCEPTED || at_entry.kind != VERDICT_BAD_INSTRUCTION)
		return verdict.kind == VERDICT_ACCEPTED ? at_entry : verdict;
	return refused(at_entry.rule,
		       arena_printf(trial->arena,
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
	static judge_fn *const of_snapshots[] = {
		judge_kernel,	 judge_contents, judge_text,
		judge_blacklist, judge_notrace,	 judge_unseen_entry,
		judge_hazard,	 judge_init,	 NULL};
	static judge_fn *const of_uprobes[] = {judge_contents, judge_uprobe, judge_hazard,
					       judge_emulator, NULL};
	const struct image *image = rules->image;
	struct trial trial = {
		rules, arrival_at(image, address), symbol_at(&image->symbols, address), {0}, arena};

	if (trial.symbol)
		trial.code = image_code(image, trial.symbol);
	if (steps_from && steps_from == trial.code.address && trial.address == address)
		trial.code.known_boundary = (size_t)(address - steps_from);
	struct verdict verdict = first_objection(&trial, image->kind == IMAGE_PROGRAM ? of_uprobes
							 : is_in_snapshot(&trial)     ? of_snapshots
										      : of_kprobes);

	if (kind == PROBE_RETURN && verdict.kind != VERDICT_REFUSED)
		return judge_return_probe(&trial, verdict);
	return verdict;
}
