#include "fs/why/suspects.h"

#include "resolver/base/hash.h"
#include "resolver/image/relocation.h"
#include "resolver/kernel/tables.h"
#include "resolver/point/find_path.h"

enum {
	/* Events give their time in microseconds. */
	TIME_SLACK = 1000,
	/* mips counts its system calls from a multiple of this. */
	ABI_STEP = 1000,
};

void suspects_release(struct suspects *suspects)
{
	memo_release(&suspects->by_routine);
	memo_release(&suspects->callees);
	arena_release(&suspects->arena);
}

static uint64_t key_of(const struct target *target, uint64_t number)
{
	return hash_number(hash_number(0, (uintptr_t)target), number);
}

struct suspect *suspect_numbered(struct suspects *suspects, const struct target *target,
				 uint32_t routine)
{
	const struct symbol *symbol =
		target ? resolver_routine_symbol(target->resolver, routine) : NULL;
	struct suspect *suspect = memo_find(&suspects->by_routine, key_of(target, routine));

	if (suspect || !symbol)
		return suspect;
	suspect = arena_new(&suspects->arena, struct suspect);
	*suspect = (struct suspect){target, routine, .symbol = symbol};
	memo_keep(&suspects->by_routine, key_of(target, routine), suspect);
	return suspect;
}

struct suspect *suspect_at(struct suspects *suspects, const struct target *target, uint64_t address)
{
	return suspect_numbered(suspects, target, resolver_routine_at(target->resolver, address));
}

static void add_callee(struct suspects *suspects, uint64_t key, struct suspect *callee)
{
	suspect_vec *callees = memo_find(&suspects->callees, key);

	if (!callees)
		memo_keep(&suspects->callees, key,
			  callees = arena_new(&suspects->arena, suspect_vec));
	vec_each(known, callees) {
		if (*known == callee)
			return;
	}
	if (callee)
		vec_push(&suspects->arena, callees, callee);
}

/* A snapshot has all of a module's code as one section. */
static const struct loaded_section *section_of(struct suspects *suspects, const struct run *run,
					       uint64_t address)
{
	bool has_code = target_has_code(room_target(suspects->room, NULL));
	const struct loaded_section *nearest = NULL;

	vec_each(section, &run->sections) {
		if (section->address <= address &&
		    (!nearest || section->address > nearest->address) &&
		    (has_code || !section->module || str_equal(section->name, ".text")))
			nearest = section;
	}
	return nearest;
}

/* From an address in the running kernel to one as linked. NULL if it is in no image at hand. */
static const struct target *unload(struct suspects *suspects, const struct run *run,
				   uint64_t *address)
{
	const struct loaded_section *nearest = section_of(suspects, run, *address);
	const struct target *target = nearest ? room_target(suspects->room, nearest->module) : NULL;

	if (!target)
		return NULL;
	const struct symbol *start = symbol_named(&target->image->symbols, nearest->name);
	const struct section *section = elf_section(target->image->code, nearest->name);

	if (nearest->module ? !section : !start)
		return NULL;
	*address += (nearest->module ? section->address : start->address) - nearest->address;
	*address &= ~(uint64_t)target->image->arch->has_mode_bit;
	return target;
}

/* sys_mount, __arm64_sys_mount or __se_compat_sys_ioctl, but not do_sys_open or ksys_read. */
static bool is_system_call(const char *name)
{
	return str_starts_with(name, "sys_") || str_starts_with(name, "compat_sys_") ||
	       (str_starts_with(name, "__") && strstr(name, "_sys_"));
}

/* For all that a routine has called, from whichever instruction. */
static uint64_t key_of_routine(const struct suspect *suspect)
{
	return hash_number(0, (uintptr_t)suspect);
}

static void note_absent_module(struct suspects *suspects, struct suspect *caller,
			       const char *module)
{
	if (caller && module && !room_target(suspects->room, module))
		caller->absent_module = arena_strdup(&suspects->arena, module);
}

struct suspect *suspects_learn_calls(struct suspects *suspects, const struct run *run,
				     const struct failure *failure)
{
	struct suspect *system_call = NULL;

	vec_each(call, &run->calls) {
		uint64_t function = call->function;
		uint64_t caller = call->caller;

		if (failure &&
		    (call->pid != failure->pid || call->nanoseconds + TIME_SLACK < failure->start ||
		     call->nanoseconds > failure->end + TIME_SLACK))
			continue;
		const struct target *called = unload(suspects, run, &function);
		const struct target *calling = unload(suspects, run, &caller);
		struct suspect *callee = called ? suspect_at(suspects, called, function) : NULL;
		struct suspect *owner = calling ? suspect_at(suspects, calling, caller - 1) : NULL;

		if (callee && failure && !system_call && is_system_call(callee->symbol->name))
			system_call = callee;
		if (failure && !system_call)
			continue;
		/* A function that is jumped to seems to be called from where the one that jumps
		 * was. */
		add_callee(suspects, key_of(calling, caller), callee);
		if (system_call && system_call == callee)
			system_call->called_from = key_of(calling, caller);
		/* Who has called a function that cannot be traced is not known. */
		add_callee(suspects,
			   key_of_routine(owner && owner->was_entered ? owner : system_call),
			   callee);
		if (!called && section_of(suspects, run, function))
			note_absent_module(suspects, owner,
					   section_of(suspects, run, function)->module);
		if (owner)
			owner->has_run = true;
		if (callee)
			callee->has_run = callee->was_entered = suspects->knows_all_calls = true;
	}
	/* A buffer that has overflowed may have lost the call. */
	if (failure && !system_call)
		suspects->knows_all_calls = false;
	return system_call;
}

void suspects_learn_callee(struct suspects *suspects, const struct trace_event *event)
{
	const struct target *calling;
	const struct target *called;
	struct printed_address printed;
	char strings[ADDRESS_ROOM];
	char *free_strings = strings;
	uint64_t call;
	uint64_t function;
	const char *field = strchr(event->rest, '=');

	if (!field || strlen(field) >= sizeof(strings) ||
	    !read_address(field + 1, &printed, &free_strings) ||
	    !room_locate(suspects->room, &event->at, &calling, &call))
		return;
	note_absent_module(suspects, suspect_at(suspects, calling, call), printed.module);
	if (room_locate(suspects->room, &printed, &called, &function))
		add_callee(suspects, ~key_of(calling, call),
			   suspect_at(suspects, called, function));
}

struct suspect *suspect_of_system_call(struct suspects *suspects, uint64_t number)
{
	const struct target *kernel = room_target(suspects->room, NULL);
	const struct image *image = kernel->image;
	const struct symbol *symbol = symbol_named(&image->symbols, "sys_call_table");

	if (!symbol)
		return NULL;
	struct symbol entry = *symbol;

	entry.address += number % ABI_STEP * image->word_size;
	entry.size = image->word_size;
	struct table table = table_of_symbol(image, &entry, &suspects->arena);

	if (table.bytes.size < image->word_size)
		return NULL;
	return suspect_at(suspects, kernel,
			  function_pointer_target(image, table_address(image, &table, 0, false)));
}

/* What a module imports is the kernel's, or a module's that the kernel has been seen to run. */
static struct suspect *direct_callee(struct suspects *suspects, const struct target *target,
				     const struct carrier *carrier)
{
	if (!image_import_at(target->image, carrier->callee_address))
		return suspect_at(suspects, target, carrier->callee_address);
	const struct target *kernel = room_target(suspects->room, NULL);
	const struct symbol *symbol = symbol_named(&kernel->image->symbols, carrier->callee);

	return symbol ? suspect_at(suspects, kernel, symbol->address) : NULL;
}

const char *suspect_refusal(struct suspects *suspects, const struct target *target,
			    const char *name)
{
	if (!symbol_named(&target->image->symbols, name))
		target = room_target(suspects->room, NULL);
	const struct symbol *symbol = symbol_named(&target->image->symbols, name);
	struct suspect *suspect = symbol ? suspect_at(suspects, target, symbol->address) : NULL;

	if (!suspect)
		return NULL;
	struct chart *chart = resolver_chart(target->resolver, suspect->routine);
	const struct site *entry = &chart->waypoints.items[ENTRY_WAYPOINT].site;
	const char *reason = site_is_given(entry)
				     ? NULL
				     : arena_strdup(&suspects->arena, entry->omission.sentence);

	chart_destroy(chart);
	return reason;
}

bool carrier_is_open(const struct suspects *suspects, const struct suspect *suspect,
		     const struct carrier *carrier)
{
	return !suspects->knows_all_calls && !carrier->callee && carrier->target_register &&
	       !memo_find(&suspects->callees, ~key_of(suspect->target, carrier->address));
}

/* Without a prototype, the result is a whole register. */
static bool may_return_error(const struct suspect *suspect)
{
	struct resolver *resolver = suspect->target->resolver;
	struct request request = {
		POINT_RETURN, .function = resolver_routine_function(resolver, suspect->routine)};
	struct point point = {0};
	struct error error;
	bool may = false;

	if (resolver_resolve(resolver, &request, &point, &error)) {
		vec_each(site, &point.sites) {
			vec_each(field, &site->fields)
				may |= field->cast.kind == CAST_SIGNED
					       ? field->cast.bits >= 32
					       : field->cast.bits ==
							 8 * suspect->target->image->word_size;
		}
	}
	arena_release(&point.arena);
	return may;
}

static void consider(struct suspects *suspects, suspect_vec *list, struct suspect *suspect)
{
	if (!suspect || suspect->search == suspects->search ||
	    (suspects->knows_all_calls && !suspect->has_run) ||
	    (suspect->was_watched && !suspect->has_failed))
		return;
	suspect->search = suspects->search;
	if (target_has_code(suspect->target) || may_return_error(suspect))
		vec_push(&suspects->arena, list, suspect);
}

static void consider_callees(struct suspects *suspects, suspect_vec *list, uint64_t key)
{
	const suspect_vec *callees = memo_find(&suspects->callees, key);

	for (size_t i = 0; callees && i < callees->count; i++)
		consider(suspects, list, callees->items[i]);
}

static void find_carriers(struct suspects *suspects, struct suspect *suspect)
{
	if (suspect->has_carriers)
		return;
	struct chart *chart = resolver_bare_chart(suspect->target->resolver, suspect->routine);

	suspect->carriers = chart_carriers(chart, &suspects->arena);
	suspect->has_carriers = true;
	chart_destroy(chart);
}

void suspects_widen(struct suspects *suspects, suspect_vec *list, size_t most)
{
	suspects->search++;
	vec_each(suspect, list)
		(*suspect)->search = suspects->search;
	for (size_t i = 0; i < list->count && i < most; i++) {
		struct suspect *suspect = list->items[i];

		if (target_has_code(suspect->target))
			find_carriers(suspects, suspect);
		else
			consider_callees(suspects, list, key_of_routine(suspect));
		consider_callees(suspects, list, suspect->called_from);
		vec_each(carrier, &suspect->carriers) {
			if (carrier->callee)
				consider(suspects, list,
					 direct_callee(suspects, suspect->target, carrier));
			consider_callees(suspects, list,
					 key_of(suspect->target, carrier->return_address));
			consider_callees(suspects, list,
					 ~key_of(suspect->target, carrier->address));
		}
	}
	list->count = MIN(list->count, most);
}
