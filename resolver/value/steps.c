#include "resolver/value/steps.h"

#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/debuginfo/globals.h"

/* With link-time optimisation, a copy's own unit is not the one that it was written in. */
static const struct unit *home_unit(const struct vantage *vantage)
{
	return vantage->spot ? die_origin(vantage->spot->copy->die).unit : NULL;
}

/* Looks in the image, then in a module's kernel. */
static struct die find_global(const struct vantage *vantage, enum global_kind kind,
			      const char *name, bool *is_ambiguous)
{
	struct resolver *resolver = vantage->resolver;
	struct die die = global_named(resolver_globals(resolver), kind, name, home_unit(vantage),
				      is_ambiguous);

	if (die.abbrev || *is_ambiguous || !resolver->kernel)
		return die;
	die = global_named(resolver_globals(resolver->kernel), kind, name, NULL, is_ambiguous);
	return kind != GLOBAL_VARIABLE || die_inherited_number(die, DW_AT_external, false)
		       ? die
		       : (struct die){0};
}

/* What a linker script or assembly defines, such as `jiffies`, has a declaration and a symbol. */
static bool find_extern(const struct vantage *vantage, const char *name, struct object *object)
{
	bool is_ambiguous;
	struct die die = find_global(vantage, GLOBAL_EXTERN, name, &is_ambiguous);

	if (!die.abbrev || die_has(die, DW_AT_linkage_name))
		return false;
	for (const struct resolver *owner = vantage->resolver; owner; owner = owner->kernel) {
		const struct symbol *symbol = symbol_named(&owner->image->symbols, name);

		if (!symbol || !symbol->is_unique || symbol->binding == STB_LOCAL ||
		    symbol->type == STT_TLS)
			continue;
		struct piece piece = {
			.kind = PIECE_MEMORY,
			.value = {.base = BASE_STATIC,
				  .number = symbol->address,
				  .rules = owner->rules},
		};

		*object = object_from(type_of(die), pieces_of_one(vantage, piece));
		return true;
	}
	return false;
}

const char *global_object(const struct vantage *vantage, struct nearest *nearest,
			  struct object *object)
{
	bool is_ambiguous;
	struct die die = find_global(vantage, GLOBAL_VARIABLE, nearest->typed, &is_ambiguous);

	if (die.abbrev) {
		*object = object_of_die(vantage, die);
		return NULL;
	}
	if (is_ambiguous)
		return arena_printf(vantage->arena,
				    "several other files have a static '%s', and this one has none",
				    nearest->typed);
	if (find_extern(vantage, nearest->typed, object))
		return NULL;
	if (!nearest->count && vantage->detail == DETAIL_FULL)
		globals_suggest(resolver_globals(vantage->resolver), GLOBAL_VARIABLE, nearest);
	if (vantage->spot && vantage->spot->kind == SPOT_INSTRUCTION &&
	    vantage->spot->copy->whole->parent)
		return arena_printf(vantage->arena, "no variable '%s' here, inside the inlined %s",
				    nearest->typed, copy_name(vantage->body, vantage->spot->copy));
	return arena_printf(vantage->arena, "no variable '%s' here%s", nearest->typed,
			    nearest_question(nearest, vantage->scratch));
}

static const char *spelled(const struct vantage *vantage, const struct type *type)
{
	const char *spelling = type_spelling(type, vantage->scratch);

	return spelling ? spelling : "a value of no C type";
}

/* A word of no C type that is a value, or is in memory; or that is missing, for a reason. */
static struct object word_object(const struct vantage *vantage, enum piece_kind kind,
				 struct value value, const char *reason)
{
	struct piece piece = {
		.kind = reason ? PIECE_MISSING : kind, .value = value, .reason = reason};

	return object_from((struct type){.kind = TYPE_POINTER, .size = word_bits(vantage) / 8},
			   pieces_of_one(vantage, piece));
}

static const char *take_member(const struct vantage *vantage, const char *name,
			       struct object *object)
{
	struct nearest nearest = {.typed = name};
	struct type outer = object->type;

	if (object->type.kind == TYPE_POINTER || object->type.kind == TYPE_ARRAY)
		*object = object_element(vantage, object, 0);
	if (object->type.kind != TYPE_RECORD)
		return arena_printf(vantage->arena, "'%s' has no members, so no '%s'%s",
				    spelled(vantage, &outer), name,
				    object->type.kind == TYPE_VOID
					    ? "; cast it first: ((struct NAME *)POINTER)"
					    : "");
	if (object->type.is_incomplete)
		return arena_printf(vantage->arena, "'%s' has no one definition in this image",
				    spelled(vantage, &object->type));
	member_vec members = type_members(&object->type, vantage->scratch);

	vec_each(member, &members) {
		if (equal(member->name, name)) {
			*object = object_member(object, member);
			return NULL;
		}
		nearest_consider(&nearest, member->name);
	}
	return arena_printf(vantage->arena, "'%s' has no member '%s'%s",
			    spelled(vantage, &object->type), name,
			    nearest_question(&nearest, vantage->scratch));
}

static const char *take_element(const struct vantage *vantage, int64_t index, struct object *object)
{
	struct type outer = object->type;

	if (outer.kind != TYPE_POINTER && outer.kind != TYPE_ARRAY)
		return arena_printf(vantage->arena, "'%s' is neither a pointer nor an array",
				    spelled(vantage, &outer));
	/* An array of one element may be an old way to write a flexible one. */
	if ((outer.kind == TYPE_ARRAY &&
	     (index < 0 || (outer.length > 1 && (uint64_t)index >= outer.length))) ||
	    index > INT32_MAX || index < -INT32_MAX)
		return arena_printf(vantage->arena, "index %" PRId64 " is outside '%s'", index,
				    spelled(vantage, &outer));
	*object = object_element(vantage, object, index);
	if (object->type.kind == TYPE_VOID || object->type.kind == TYPE_FUNCTION ||
	    (index && !object->type.size))
		return arena_printf(vantage->arena,
				    "what '%s' points to has no size; cast it first",
				    spelled(vantage, &outer));
	return NULL;
}

static const char *take_cast(const struct vantage *vantage, const char *name, struct object *object)
{
	bool is_ambiguous;
	struct die target = find_global(vantage, GLOBAL_RECORD, name, &is_ambiguous);
	struct value address = {0};

	if (!target.abbrev && !is_ambiguous)
		target = find_global(vantage, GLOBAL_TYPEDEF, name, &is_ambiguous);
	if (is_ambiguous)
		return arena_printf(
			vantage->arena,
			"other files define 'struct %s' in different ways, and this one does not",
			name);
	if (!target.abbrev) {
		struct nearest nearest = {.typed = name};

		if (vantage->detail == DETAIL_FULL)
			globals_suggest(resolver_globals(vantage->resolver), GLOBAL_RECORD,
					&nearest);
		return arena_printf(vantage->arena, "no struct or typedef '%s' in this image%s",
				    name, nearest_question(&nearest, vantage->scratch));
	}
	if (object->type.kind == TYPE_ARRAY) {
		const char *reason = object_address(vantage, object, &address);

		*object = word_object(vantage, PIECE_VALUE, address, reason);
	}
	if (!type_is_scalar(&object->type) || object_bits(object) != word_bits(vantage))
		return arena_printf(vantage->arena, "'%s' cannot be cast to a pointer",
				    spelled(vantage, &object->type));
	object->type = type_pointer_to(target);
	return NULL;
}

static const char *take_load(const struct vantage *vantage, const struct step *step,
			     struct object *object)
{
	struct value address = {0};

	if (!type_is_scalar(&object->type) || object_bits(object) != word_bits(vantage))
		return arena_printf(vantage->arena, "'%s' is no address",
				    spelled(vantage, &object->type));
	object->type = (struct type){.kind = TYPE_POINTER, .size = object->type.size};
	*object = object_element(vantage, object, 0);
	const char *reason = object_address(vantage, object, &address);

	if (!reason)
		reason = value_add(vantage, &address, step->number);
	*object = word_object(vantage, PIECE_MEMORY, address, reason);
	object->is_behind_pointer = true;
	object->is_user = step->kind == STEP_USER_LOAD;
	return NULL;
}

const char *follow_steps(const struct vantage *vantage, const struct argument *argument,
			 struct object *object)
{
	const char *mistake = NULL;

	vec_each(step, &argument->steps) {
		if (step->kind == STEP_MEMBER)
			mistake = take_member(vantage, step->word, object);
		else if (step->kind == STEP_INDEX || step->kind == STEP_DEREFERENCE)
			mistake = take_element(vantage, step->kind == STEP_INDEX ? step->number : 0,
					       object);
		else if (step->kind == STEP_CAST)
			mistake = take_cast(vantage, step->word, object);
		else
			mistake = take_load(vantage, step, object);
		if (mistake)
			return mistake;
	}
	const struct cast *cast = &argument->cast;
	bool reads_contents =
		cast->count || cast->kind == CAST_STRING || cast->kind == CAST_USTRING;

	if (argument->is_user && !object->is_behind_pointer && !reads_contents)
		return "@user needs a pointer to follow";
	object->is_user |= argument->is_user;
	return NULL;
}

static const char *symbol_value(const struct vantage *vantage, const struct argument *argument,
				struct value *value)
{
	for (const struct resolver *resolver = vantage->resolver; resolver;
	     resolver = resolver->kernel) {
		const struct symbol *symbol =
			symbol_named(&resolver->image->symbols, argument->word);

		if (!symbol)
			continue;
		if (!symbol->is_unique)
			return arena_printf(
				vantage->arena,
				"several symbols are named '%s'; name the variable without '@'",
				argument->word);
		*value = (struct value){.base = BASE_STATIC,
					.number = symbol->address + (uint64_t)argument->number,
					.rules = resolver->rules};
		return value_load(value, false);
	}
	return arena_printf(vantage->arena, "no symbol '%s' in this image", argument->word);
}

static const char *slot_word(const struct vantage *vantage, const struct argument *argument,
			     struct value *value, struct reading *reading)
{
	/* The smallest kernel stack has 1,024 words. */
	enum {
		MAX_STACK_SLOT = 1023,
		MAX_ABI_SLOT = 8
	};
	const struct resolver *resolver = vantage->resolver;
	const struct abilities *abilities = rules_abilities(resolver->rules);
	bool is_stack = argument->kind == ARGUMENT_STACK_SLOT;

	if (argument->number < !is_stack ||
	    argument->number > (is_stack ? MAX_STACK_SLOT : MAX_ABI_SLOT))
		return arena_printf(vantage->arena, "%s is out of range", argument->text);
	value->word = arena_printf(vantage->scratch, "$%s%" PRId64, is_stack ? "stack" : "arg",
				   argument->number);
	if (is_stack)
		return NULL;
	if (!abilities->entry_arguments || resolver->image->kind == IMAGE_PROGRAM || !vantage->body)
		reading->reason = "this target has no $argN; name the parameter";
	else if (vantage->spot->kind == SPOT_RETURN && !abilities->entry_arguments_at_return)
		reading->reason = "this kernel does not keep $argN for a return probe";
	else if (vantage->spot->kind != SPOT_RETURN &&
		 vantage->address != vantage->body->symbol->address)
		reading->reason =
			"the kernel takes $argN only at a symbol's first byte; name the parameter";
	return NULL;
}

static const char *raw_base(const struct vantage *vantage, const struct argument *argument,
			    struct value *value, struct reading *reading)
{
	const struct arch *arch = vantage->resolver->image->arch;

	*value = (struct value){.base = BASE_WORD, .word = "$stack"};
	switch (argument->kind) {
	case ARGUMENT_REGISTER:
		if (!arch_register_named(arch, argument->word))
			return arena_printf(vantage->arena,
					    "%s has no register '%s'; the file 'regs' lists them",
					    arch->name, argument->word);
		value->word = arena_printf(vantage->scratch, "%%%s", argument->word);
		return NULL;
	case ARGUMENT_SYMBOL:
		return symbol_value(vantage, argument, value);
	case ARGUMENT_IMMEDIATE:
		*value = value_constant((uint64_t)argument->number);
		return NULL;
	case ARGUMENT_STACK_SLOT:
	case ARGUMENT_ABI_SLOT:
		return slot_word(vantage, argument, value, reading);
	default:
		return NULL;
	}
}

static bool is_load(const struct step *step)
{
	return step->kind == STEP_LOAD || step->kind == STEP_USER_LOAD;
}

const char *add_raw(const struct vantage *vantage, field_vec *fields, struct naming naming,
		    const struct argument *argument)
{
	struct reading reading = {0};
	struct value value;
	const char *mistake = raw_base(vantage, argument, &value, &reading);
	bool is_untyped = true;

	if (mistake)
		return mistake;
	vec_each(step, &argument->steps)
		is_untyped &= is_load(step);
	if (!is_untyped && !reading.reason) {
		/* A cast gives it a type, and then it has members like any pointer. */
		struct object object = word_object(vantage, PIECE_VALUE, value, NULL);

		mistake = follow_steps(vantage, argument, &object);
		if (!mistake)
			add_object(vantage, fields, naming, &object, argument->cast);
		return mistake;
	}
	vec_each(step, &argument->steps) {
		bool is_last = step == vec_last(&argument->steps);

		if (!reading.reason)
			reading.reason = value_add(vantage, &value, step->number);
		if (!reading.reason)
			reading.reason = value_load(&value, step->kind == STEP_USER_LOAD ||
								    (is_last && argument->is_user));
	}
	add_reading(vantage, fields, naming, NULL,
		    reading.reason ? reading : read_as(vantage, &value, argument->cast));
	return NULL;
}

const char *chain_name(const struct argument *argument, const char *stem, struct arena *arena)
{
	AUTO_TEXT struct text name = {0};

	text_add(&name, stem);
	vec_each(step, &argument->steps) {
		uint64_t magnitude =
			step->number < 0 ? -(uint64_t)step->number : (uint64_t)step->number;

		if (step->kind == STEP_MEMBER)
			text_printf(&name, "_%s", step->word);
		else if (step->kind != STEP_CAST)
			text_printf(&name, "_%s%" PRIu64, step->number < 0 ? "m" : "", magnitude);
	}
	return arena_strdup(arena, text_string(&name));
}
