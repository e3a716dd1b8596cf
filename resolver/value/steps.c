#include "resolver/value/steps.h"

#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/value/members.h"
#include "resolver/value/prototype.h"

/* With link-time optimisation, a copy's own unit is not the one that it was written in. */
static const struct debug_unit *home_unit(const struct vantage *vantage)
{
	return vantage->spot ? debug_origin(vantage->spot->copy->ref).unit : NULL;
}

/* Looks in the image, then in a module's kernel. */
static struct debug_ref find_global(const struct vantage *vantage, enum global_kind kind,
				    const char *name, bool *is_ambiguous)
{
	struct debuginfo *debug = vantage->debug;
	struct debug_ref ref = global_named(debuginfo_globals(debug), kind, name,
					    home_unit(vantage), is_ambiguous);

	if (ref.unit || *is_ambiguous || !debug->kernel)
		return ref;
	ref = global_named(debuginfo_globals(debug->kernel), kind, name, NULL, is_ambiguous);
	return kind != GLOBAL_VARIABLE || debug_has_trait(ref, TRAIT_EXTERNAL)
		       ? ref
		       : (struct debug_ref){0};
}

/* What a linker script or assembly defines, such as `jiffies`, has a declaration and a symbol. */
static bool find_extern(const struct vantage *vantage, const char *name, struct object *object)
{
	bool is_ambiguous;
	struct debug_ref ref = find_global(vantage, GLOBAL_EXTERN, name, &is_ambiguous);

	if (!ref.unit || debug_has_trait(ref, TRAIT_OTHER_SYMBOL))
		return false;
	for (const struct debuginfo *owner = vantage->debug; owner; owner = owner->kernel) {
		const struct symbol *symbol = symbol_named(&owner->image->symbols, name);

		if (!symbol || !symbol->is_unique || symbol->binding == STB_LOCAL ||
		    symbol->type == STT_TLS)
			continue;
		struct piece piece = {
			.kind = PIECE_MEMORY,
			.value = {.base = BASE_STATIC,
				  .number = symbol->address,
				  .rules = rules_of_image(vantage->rules, owner->image)},
		};

		*object = object_from(type_of(ref), pieces_of_one(vantage, piece));
		return true;
	}
	return false;
}

/* With types alone, a name that is not found may well be in the source. */
static bool explain_absence(const struct vantage *vantage, const char *name)
{
	const struct symbol *symbol = symbol_named(&vantage->image->symbols, name);

	if (symbol && !symbol->is_code)
		return vantage_fail(vantage, "BTF has no type for '%s'; read it as @%s:TYPE", name,
				    name);
	if (vantage->spot && !vantage->spot->copy->ref.unit)
		return vantage_fail(vantage,
				    "no variable '%s' here: BTF does not describe this function; "
				    "ask for $arg1 and so on",
				    name);
	return vantage_fail(vantage,
			    "no variable '%s' here: BTF has parameters, but no local variables "
			    "and few globals",
			    name);
}

bool global_object(const struct vantage *vantage, struct nearest *nearest, struct object *object)
{
	bool is_ambiguous;
	struct debug_ref ref = find_global(vantage, GLOBAL_VARIABLE, nearest->typed, &is_ambiguous);

	if (ref.unit) {
		*object = object_of_ref(vantage, ref);
		return true;
	}
	if (is_ambiguous)
		return vantage_fail(vantage,
				    "several other files have a static '%s', and this one has none",
				    nearest->typed);
	if (find_extern(vantage, nearest->typed, object))
		return true;
	if (vantage->debug->store->has_only_types && !nearest->count)
		return explain_absence(vantage, nearest->typed);
	if (!nearest->count && vantage->detail == DETAIL_FULL)
		globals_suggest(debuginfo_globals(vantage->debug), GLOBAL_VARIABLE, nearest);
	if (vantage->spot && vantage->spot->kind == SPOT_INSTRUCTION &&
	    vantage->spot->copy->whole->parent)
		return vantage_fail(vantage, "no variable '%s' here, inside the inlined %s",
				    nearest->typed, copy_name(vantage->body, vantage->spot->copy));
	return vantage_fail(vantage, "no variable '%s' here%s", nearest->typed,
			    nearest_question(nearest, vantage->scratch));
}

static const char *spelled(const struct vantage *vantage, const struct type *type)
{
	const char *spelling = type_spelling(type, vantage->scratch);

	return spelling ? spelling : "a value of no C type";
}

/* A word of no C type that is a value, or is in memory; or that is missing, after a failure. */
static struct object word_object(const struct vantage *vantage, enum piece_kind kind,
				 struct value value, bool is_known)
{
	return object_from(
		(struct type){.kind = TYPE_POINTER, .size = word_bits(vantage) / 8},
		is_known ? pieces_of_one(vantage, (struct piece){.kind = kind, .value = value})
			 : pieces_failed(vantage));
}

/*
 * Members of embedded structs are candidates too, nearest level first. The source often reaches
 * them through macros, of which debug info says nothing: `sk_state` is `__sk_common.skc_state`.
 */
static void suggest_members(const struct vantage *vantage, const struct type *record,
			    struct nearest *nearest)
{
	enum {
		MAX_CANDIDATES = 4096
	};
	struct arena *scratch = vantage->scratch;
	member_vec records = {0}; /* each is named by its path */
	size_t candidates = 0;

	vec_push(scratch, &records, (struct member){.name = "", .type = *record});
	for (size_t i = 0; i < records.count && candidates < MAX_CANDIDATES; i++) {
		member_vec members = record_members(vantage, &records.items[i].type);

		candidates += members.count;
		vec_each(member, &members) {
			const char *path = arena_printf(scratch, "%s%s%s", records.items[i].name,
							i ? "." : "", member->name);

			nearest_consider_as(nearest, member->name, path);
			if (member->type.kind == TYPE_RECORD)
				vec_push(scratch, &records,
					 (struct member){.name = path, .type = member->type});
		}
	}
}

static bool take_member(const struct vantage *vantage, const char *name, struct object *object)
{
	struct nearest nearest = {.typed = name};
	struct type outer = object->type;

	if (object->type.kind == TYPE_POINTER || object->type.kind == TYPE_ARRAY)
		*object = object_element(vantage, object, 0);
	else /* A module's BTF may only name a struct of the kernel's that it embeds. */
		object->type = type_completed(vantage, object->type);
	if (object->type.kind != TYPE_RECORD)
		return vantage_fail(vantage, "'%s' has no members, so no '%s'%s",
				    spelled(vantage, &outer), name,
				    object->type.kind == TYPE_VOID
					    ? "; cast it first: ((struct NAME *)POINTER)"
					    : "");
	if (object->type.is_incomplete)
		return vantage_fail(vantage, "'%s' has no one definition in this image",
				    spelled(vantage, &object->type));
	struct member member;
	bool is_absent;

	if (record_member_named(vantage, &object->type, name, &member, &is_absent)) {
		*object = record_member_object(vantage, object, &member);
		return true;
	}
	if (!is_absent)
		return false;
	suggest_members(vantage, &object->type, &nearest);
	return vantage_fail(vantage, "'%s' has no member '%s'%s", spelled(vantage, &object->type),
			    name, nearest_question(&nearest, vantage->scratch));
}

static bool take_element(const struct vantage *vantage, int64_t index, struct object *object)
{
	struct type outer = object->type;

	if (outer.kind != TYPE_POINTER && outer.kind != TYPE_ARRAY)
		return vantage_fail(vantage, "'%s' is neither a pointer nor an array",
				    spelled(vantage, &outer));
	/* An array of one element may be an old way to write a flexible one. */
	if ((outer.kind == TYPE_ARRAY &&
	     (index < 0 || (outer.length > 1 && (uint64_t)index >= outer.length))) ||
	    index > INT32_MAX || index < -INT32_MAX)
		return vantage_fail(vantage, "index %" PRId64 " is outside '%s'", index,
				    spelled(vantage, &outer));
	*object = object_element(vantage, object, index);
	if (object->type.kind == TYPE_VOID || object->type.kind == TYPE_FUNCTION ||
	    (index && !object->type.size))
		return vantage_fail(vantage, "what '%s' points to has no size; cast it first",
				    spelled(vantage, &outer));
	return true;
}

static bool take_cast(const struct vantage *vantage, const char *name, struct object *object)
{
	bool is_ambiguous;
	struct debug_ref target = find_global(vantage, GLOBAL_RECORD, name, &is_ambiguous);
	struct value address = {0};

	if (!target.unit && !is_ambiguous)
		target = find_global(vantage, GLOBAL_TYPEDEF, name, &is_ambiguous);
	if (is_ambiguous)
		return vantage_fail(
			vantage,
			"other files define 'struct %s' in different ways, and this one does not",
			name);
	if (!target.unit) {
		struct nearest nearest = {.typed = name};

		if (vantage->detail == DETAIL_FULL)
			globals_suggest(debuginfo_globals(vantage->debug), GLOBAL_RECORD, &nearest);
		return vantage_fail(vantage, "no struct or typedef '%s' in this image%s", name,
				    nearest_question(&nearest, vantage->scratch));
	}
	if (object->type.kind == TYPE_ARRAY) {
		bool is_known = object_address(vantage, object, &address);

		*object = word_object(vantage, PIECE_VALUE, address, is_known);
	}
	if (!type_is_scalar(&object->type) || object_bits(object) != word_bits(vantage))
		return vantage_fail(vantage, "'%s' cannot be cast to a pointer",
				    spelled(vantage, &object->type));
	object->type = type_pointer_to(target);
	return true;
}

static bool take_load(const struct vantage *vantage, const struct step *step, struct object *object)
{
	struct value address = {0};

	if (!type_is_scalar(&object->type) || object_bits(object) != word_bits(vantage))
		return vantage_fail(vantage, "'%s' is no address", spelled(vantage, &object->type));
	object->type = (struct type){.kind = TYPE_POINTER, .size = object->type.size};
	*object = object_element(vantage, object, 0);
	bool is_known = object_address(vantage, object, &address) &&
			value_add(vantage, &address, step->number);

	*object = word_object(vantage, PIECE_MEMORY, address, is_known);
	object->is_behind_pointer = true;
	object->is_user = step->kind == STEP_USER_LOAD;
	return true;
}

static bool take_address(const struct vantage *vantage, struct object *object)
{
	struct debug_ref target = object->type.declared;
	struct value address = {0};

	if (object->bit_size)
		return vantage_fail(vantage, "a bitfield has no address");
	bool is_known = object_address(vantage, object, &address);
	struct object pointer = word_object(vantage, PIECE_VALUE, address, is_known);

	if (target.unit)
		pointer.type = type_pointer_to(target);
	pointer.name = object->name;
	pointer.is_behind_pointer = address.depth;
	*object = pointer;
	return true;
}

/* A load takes an offset, but nothing else in a fetch does. */
static void refuse_offset_address(const struct vantage *vantage, struct object *pointer)
{
	const struct piece *piece = &pointer->pieces.items[0];

	if (piece->kind == PIECE_VALUE && piece->value.addend)
		pointer->pieces = pieces_missing(
			vantage,
			arena_printf(vantage->arena,
				     "its address is a pointer %+" PRId64
				     ", and a probe cannot add: record the address of what "
				     "holds it",
				     piece->value.addend));
}

static bool take_step(const struct vantage *vantage, const struct step *step, struct object *object)
{
	switch (step->kind) {
	case STEP_MEMBER:
		return take_member(vantage, step->word, object);
	case STEP_INDEX:
		return take_element(vantage, step->number, object);
	case STEP_DEREFERENCE:
		return take_element(vantage, 0, object);
	case STEP_CAST:
		return take_cast(vantage, step->word, object);
	case STEP_ADDRESS:
		return take_address(vantage, object);
	default:
		return take_load(vantage, step, object);
	}
}

bool steps_follow(const struct vantage *vantage, const struct argument *argument,
		  struct object *object)
{
	vec_each(step, &argument->steps) {
		if (!take_step(vantage, step, object))
			return false;
	}
	const struct cast *cast = &argument->cast;
	bool reads_contents =
		cast->count || cast->kind == CAST_STRING || cast->kind == CAST_USTRING;

	if (argument->steps.count && vec_last(&argument->steps)->kind == STEP_ADDRESS &&
	    !reads_contents)
		refuse_offset_address(vantage, object);
	if (argument->is_user && !object->is_behind_pointer && !reads_contents)
		return vantage_fail(vantage, "@user needs a pointer to follow");
	object->is_user |= argument->is_user;
	return true;
}

static bool symbol_value(const struct vantage *vantage, const struct argument *argument,
			 struct value *value)
{
	for (const struct debuginfo *owner = vantage->debug; owner; owner = owner->kernel) {
		const struct symbol *symbol = symbol_named(&owner->image->symbols, argument->word);

		if (!symbol)
			continue;
		if (!symbol->is_unique)
			return vantage_fail(vantage,
					    "several symbols are named '%s'; if one is a variable "
					    "of this file, name it without '@'",
					    argument->word);
		*value = (struct value){.base = BASE_STATIC,
					.number = symbol->address + (uint64_t)argument->number,
					.rules = rules_of_image(vantage->rules, owner->image)};
		return value_load(vantage, value, false);
	}
	return vantage_fail(vantage, "no symbol '%s' in this image", argument->word);
}

/* The kernel reads $argN only at a symbol's first byte, and on some architectures not at all. */
static bool takes_own_arguments(const struct vantage *vantage)
{
	return rules_abilities(vantage->rules)->entry_arguments &&
	       vantage->address == vantage->body->symbol->address;
}

static bool slot_word(const struct vantage *vantage, const struct argument *argument,
		      struct value *value, struct reading *reading)
{
	/* The smallest kernel stack has 1,024 words. */
	enum {
		MAX_STACK_SLOT = 1023,
		MAX_ABI_SLOT = 8
	};
	const struct abilities *abilities = rules_abilities(vantage->rules);
	bool is_stack = argument->kind == ARGUMENT_STACK_SLOT;

	if (argument->number < !is_stack ||
	    argument->number > (is_stack ? MAX_STACK_SLOT : MAX_ABI_SLOT))
		return vantage_fail(vantage, "%s is out of range", argument->text);
	*value = value_starting_at(
		vantage, (struct fetch){.base = is_stack ? FETCH_STACK_SLOT : FETCH_ARGUMENT,
					.number = argument->number});
	if (is_stack)
		return true;
	if (vantage->image->kind == IMAGE_PROGRAM || !vantage->body)
		reading->reason = vantage->spot && vantage->spot->copy->ref.unit
					  ? "this target has no $argN; name the parameter"
					  : "this target has no $argN; name a register, such as "
					    "those in 'regs'";
	else if (vantage->spot->kind == SPOT_RETURN && !abilities->entry_arguments_at_return)
		reading->reason = "this kernel does not keep $argN for a return probe";
	else if (vantage->spot->kind != SPOT_RETURN && !takes_own_arguments(vantage) &&
		 !prototype_word(vantage, (uint64_t)argument->number, value))
		*reading = reading_failed(vantage);
	return true;
}

static bool raw_base(const struct vantage *vantage, const struct argument *argument,
		     struct value *value, struct reading *reading)
{
	const struct arch *arch = vantage->image->arch;
	const struct register_name *named;

	switch (argument->kind) {
	case ARGUMENT_REGISTER:
		named = arch_register_named(arch, argument->word);
		if (!named)
			return vantage_fail(vantage, "%s has no register '%s'; %s lists them",
					    arch->name, argument->word,
					    vantage->dialect->register_list);
		*value = value_starting_at(
			vantage, (struct fetch){.base = FETCH_REGISTER, .name = named->name});
		return true;
	case ARGUMENT_SYMBOL:
		return symbol_value(vantage, argument, value);
	case ARGUMENT_IMMEDIATE:
		*value = value_constant((uint64_t)argument->number);
		return true;
	case ARGUMENT_STACK_SLOT:
	case ARGUMENT_ABI_SLOT:
		return slot_word(vantage, argument, value, reading);
	default:
		*value = value_starting_at(vantage, (struct fetch){.base = FETCH_STACK});
		return true;
	}
}

static bool is_load(const struct step *step)
{
	return step->kind == STEP_LOAD || step->kind == STEP_USER_LOAD;
}

bool add_raw(const struct vantage *vantage, field_vec *fields, struct naming naming,
	     const struct argument *argument)
{
	struct reading reading = {0};
	struct value value;
	bool is_untyped = true;

	if (!raw_base(vantage, argument, &value, &reading))
		return false;
	vec_each(step, &argument->steps)
		is_untyped &= is_load(step);
	if (!is_untyped && !reading.reason) {
		/* A cast gives it a type, and then it has members like any pointer. */
		struct object object = word_object(vantage, PIECE_VALUE, value, true);

		if (!steps_follow(vantage, argument, &object))
			return false;
		add_object(vantage, fields, naming, &object, argument->cast);
		return true;
	}
	vec_each(step, &argument->steps) {
		bool is_user = step->kind == STEP_USER_LOAD ||
			       (step == vec_last(&argument->steps) && argument->is_user);

		if (!reading.reason && !(value_add(vantage, &value, step->number) &&
					 value_load(vantage, &value, is_user)))
			reading = reading_failed(vantage);
	}
	add_reading(vantage, fields, naming, NULL,
		    reading.reason ? reading : reading_as_cast(vantage, &value, argument->cast));
	return true;
}

const char *steps_field_name(const struct argument *argument, const char *stem, struct arena *arena)
{
	AUTO_TEXT struct text name = {0};

	text_add(&name, stem);
	vec_each(step, &argument->steps) {
		uint64_t magnitude =
			step->number < 0 ? -(uint64_t)step->number : (uint64_t)step->number;

		if (step->kind == STEP_MEMBER)
			text_printf(&name, "_%s", step->word);
		else if (step->kind == STEP_ADDRESS)
			text_add(&name, "_addr");
		else if (step->kind != STEP_CAST)
			text_printf(&name, "_%s%" PRIu64, step->number < 0 ? "m" : "", magnitude);
	}
	return arena_strdup(arena, text_string(&name));
}
