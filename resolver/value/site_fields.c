#include "resolver/value/site_fields.h"

#include "resolver/base/text.h"
#include "resolver/value/availability.h"
#include "resolver/value/go_results.h"
#include "resolver/value/members.h"
#include "resolver/value/special.h"
#include "resolver/value/steps.h"

struct filling {
	const struct vantage *vantage;
	const struct request *request;
	field_vec *fields;
	variable_vec variables;
	marker_argument_vec marker_arguments;
	go_result_vec go_results;
	bool is_return;
};

static struct object variable_object(const struct filling *filling, const struct variable *variable)
{
	return filling->is_return && variable->is_parameter
		       ? parameter_at_return(filling->vantage, variable)
		       : object_of_variable(filling->vantage, variable);
}

static void say_where_else(const struct filling *filling, const struct variable *variable,
			   size_t first)
{
	const struct vantage *vantage = filling->vantage;

	if (filling->is_return || has_fetch_from(filling->fields, first) ||
	    vantage->detail != DETAIL_FULL)
		return;
	struct type type = type_of(variable->ref);
	struct object object = object_of_variable(vantage, variable);
	struct field *field = &filling->fields->items[first];

	/* If the variable itself is to be had here, another line would do no better. */
	if (type_is_scalar(&type) ? variable_is_readable(vantage, vantage->spot, variable) &&
					    !vantage->move.is_moved
				  : object.pieces.items[0].kind != PIECE_MISSING)
		return;
	const u32_vec *lines = lines_with_variable(vantage, variable);

	if (lines->count)
		field->note = arena_printf(vantage->arena, "%s; '%s' can be had at line%s %s",
					   field->note, variable->name, plural(lines->count),
					   spell_lines(vantage, lines));
}

static bool is_named_by_user(const struct request *request, const char *name)
{
	vec_each(argument, &request->arguments) {
		bool is_plain = argument->kind == ARGUMENT_VARIABLE && !argument->steps.count;

		if (is_plain && str_equal(argument->name ? argument->name : argument->word, name) &&
		    str_equal(argument->word, name))
			return true;
	}
	return false;
}

static void add_all(const struct filling *filling, bool parameters_only)
{
	const struct vantage *vantage = filling->vantage;

	vec_each(argument, &filling->marker_arguments)
		add_object(vantage, filling->fields,
			   (struct naming){argument->name, argument->name, false, false},
			   &argument->object, (struct cast){0});
	vec_each(variable, &filling->variables) {
		size_t first = filling->fields->count;

		if ((parameters_only && !variable->is_parameter) || variable->is_ahead ||
		    is_named_by_user(filling->request, variable->name))
			continue;
		struct object object = variable_object(filling, variable);

		add_object(vantage, filling->fields,
			   (struct naming){variable->name, variable->name, false, false}, &object,
			   (struct cast){0});
		say_where_else(filling, variable, first);
	}
}

static bool add_chain(const struct filling *filling, const struct argument *argument,
		      struct naming naming, struct object object)
{
	if (!steps_follow(filling->vantage, argument, &object))
		return false;
	if (filling->request->list_members && argument->cast.kind == CAST_NONE)
		add_member_list(filling->vantage, filling->fields, naming, &object);
	else
		add_object(filling->vantage, filling->fields, naming, &object, argument->cast);
	return true;
}

static bool add_retval(const struct filling *filling, const struct argument *argument,
		       struct naming naming)
{
	struct object result;

	if (!filling->is_return)
		return vantage_fail(filling->vantage, "only a return point has $retval");
	if (filling->go_results.count)
		return add_chain(filling, argument, naming, filling->go_results.items[0].object);
	if (!result_object(filling->vantage, &result))
		return vantage_fail(filling->vantage, "the function returns nothing");
	if (argument->kind == ARGUMENT_RETVAL && !argument->steps.count && !argument->name &&
	    argument->cast.kind == CAST_NONE && !filling->request->list_members) {
		add_result(filling->vantage, filling->fields, &result);
		return true;
	}
	return add_chain(filling, argument, naming, result);
}

/* In a method, a member goes before a global of the same name. */
static const struct variable *owner_of_member(const struct filling *filling, const char *name)
{
	const struct variable *this = variable_named(&filling->variables, "this");
	struct member member;
	bool is_absent;

	if (!this || debug_origin(this->ref).unit->language != LANGUAGE_CXX)
		return NULL;
	struct type pointer = type_of(this->ref);
	struct type record = type_completed(filling->vantage, type_target(&pointer));

	return record.kind == TYPE_RECORD && record_member_named(filling->vantage, &record, name,
								 &member, &is_absent)
		       ? this
		       : NULL;
}

static bool add_own_member(const struct filling *filling, const struct argument *argument,
			   struct naming naming, const struct variable *this)
{
	struct step step = {.kind = STEP_MEMBER, .word = argument->word};
	struct object object = variable_object(filling, this);

	return steps_follow(filling->vantage, &(struct argument){.steps = {&step, 1, 1}},
			    &object) &&
	       add_chain(filling, argument, naming, object);
}

static bool add_named(const struct filling *filling, const struct argument *argument,
		      struct naming naming)
{
	const struct variable *variable = variable_named(&filling->variables, argument->word);
	struct nearest nearest = {.typed = argument->word};
	size_t first = filling->fields->count;
	struct object object;

	vec_each(result, &filling->go_results) {
		if (str_equal(argument->word, result->field) ||
		    str_equal(argument->word, result->variable))
			return add_chain(filling, argument, naming, result->object);
	}
	if (filling->is_return && str_equal(argument->word, "ret"))
		return add_retval(filling, argument, naming);
	if (filling->is_return && !variable && !filling->go_results.count &&
	    str_equal(argument->word, "err")) {
		struct argument as_signed = *argument;

		if (as_signed.cast.kind == CAST_NONE)
			as_signed.cast.kind = CAST_SIGNED;
		return add_retval(filling, &as_signed, naming);
	}
	if (variable) {
		if (!add_chain(filling, argument, naming, variable_object(filling, variable)))
			return false;
		say_where_else(filling, variable, first);
		return true;
	}
	const struct variable *this = owner_of_member(filling, argument->word);

	if (this)
		return add_own_member(filling, argument, naming, this);
	vec_each(known, &filling->marker_arguments) {
		if (str_equal(known->name, argument->word))
			return add_chain(filling, argument, naming, known->object);
	}
	/* A global of that name might be hidden by a variable that was left out. */
	if (filling->variables.count == MAX_VARIABLES)
		return vantage_fail(
			filling->vantage,
			"'%s' is not among the first %d variables here, which is the limit",
			argument->word, MAX_VARIABLES);
	vec_each(known, &filling->variables)
		nearest_consider(&nearest, known->name);
	return global_object(filling->vantage, &nearest, &object) &&
	       add_chain(filling, argument, naming, object);
}

static bool add_comm(const struct filling *filling, const struct argument *argument,
		     struct naming naming)
{
	static const struct fetch task_name = {.base = FETCH_TASK_NAME};
	struct reading reading = {.fetch = &task_name, .cast.kind = CAST_STRING};

	if (argument->steps.count || argument->cast.count ||
	    (argument->cast.kind != CAST_NONE && argument->cast.kind != CAST_STRING))
		return vantage_fail(filling->vantage, "$comm is a string, and nothing else");
	if (!rules_abilities(filling->vantage->rules)->comm)
		reading = (struct reading){.reason = "this kernel has no $comm"};
	add_reading(filling->vantage, filling->fields, naming, NULL, reading);
	return true;
}

static const char *name_stem(const struct argument *argument, struct arena *arena)
{
	switch (argument->kind) {
	case ARGUMENT_RETVAL:
		return "ret";
	case ARGUMENT_CALLER:
		return "caller";
	case ARGUMENT_COMM:
		return "comm";
	case ARGUMENT_STACK:
		return "stack";
	case ARGUMENT_STACK_SLOT:
		return arena_printf(arena, "stack%lld", (long long)argument->number);
	case ARGUMENT_ABI_SLOT:
		return arena_printf(arena, "arg%lld", (long long)argument->number);
	default:
		return argument->word ? argument->word : "value";
	}
}

static bool add_argument(const struct filling *filling, const struct argument *argument,
			 struct naming naming)
{
	switch (argument->kind) {
	case ARGUMENT_VARIABLE:
		return add_named(filling, argument, naming);
	case ARGUMENT_RETVAL:
		return add_retval(filling, argument, naming);
	case ARGUMENT_COMM:
		return add_comm(filling, argument, naming);
	case ARGUMENT_CALLER:
		if (argument->steps.count)
			return vantage_fail(filling->vantage, "$caller has no members");
		add_caller(filling->vantage, filling->fields, naming, argument->cast);
		return true;
	default:
		return add_raw(filling->vantage, filling->fields, naming, argument);
	}
}

static void add_explicit(const struct filling *filling, const struct argument *argument,
			 struct argument_record *record, struct site *site)
{
	const struct vantage *vantage = filling->vantage;
	size_t first = filling->fields->count;
	struct naming naming = {
		.name = argument->name,
		.expression = arena_strdup(vantage->arena, argument->text),
		.is_users = argument->name,
		.is_explicit = true,
	};

	if (!naming.name)
		naming.name = steps_field_name(argument, name_stem(argument, vantage->scratch),
					       vantage->scratch);
	const char *mistake =
		add_argument(filling, argument, naming) ? NULL : vantage_reason(vantage);

	record->made_sense |= !mistake;
	if (mistake) {
		add_reading(vantage, filling->fields, naming, NULL,
			    (struct reading){.reason = mistake});
		if (!record->mistake)
			record->mistake = mistake;
	}
	if (!argument->is_optional && !has_fetch_from(filling->fields, first) &&
	    site_is_given_at_boot(site))
		site_omit(site, OMISSION_NO_VALUE,
			  arena_printf(vantage->arena,
				       "'%s' cannot be had here: %s; '+%s' would keep the site",
				       argument->text, filling->fields->items[first].note,
				       argument->text));
}

/* A set keeps a variable's name free even where it is not yet declared, so it means one thing. */
static string_vec names_to_keep_free(const struct filling *filling)
{
	bool has_set = !filling->request->has_arguments && !filling->is_return;
	string_vec names = {0};

	vec_each(argument, &filling->request->arguments)
		has_set |= argument->kind == ARGUMENT_VARS;
	for (size_t i = 0; has_set && i < filling->variables.count; i++)
		vec_push(filling->vantage->scratch, &names, filling->variables.items[i].name);
	return names;
}

/* Moves them out of the scratch arena. */
static void keep_fields(field_vec *fields, bool drops_missing, struct arena *arena)
{
	size_t count = 0;

	vec_each(field, fields) {
		if (field->fetch || !drops_missing)
			fields->items[count++] = *field;
	}
	*fields = (field_vec){count ? arena_copy(arena, fields->items, count, sizeof(struct field))
				    : NULL,
			      count, count};
}

static void add_results(const struct filling *filling)
{
	struct object only;

	vec_each(result, &filling->go_results)
		add_object(filling->vantage, filling->fields,
			   (struct naming){result->field, result->field, false, true},
			   &result->object, (struct cast){0});
	if (!filling->go_results.count && result_object(filling->vantage, &only))
		add_result(filling->vantage, filling->fields, &only);
}

void site_fill(const struct vantage *vantage, const struct request *request,
	       const struct marker *marker, struct argument_record *records, struct site *site)
{
	struct filling filling = {.vantage = vantage, .request = request, .fields = &site->fields};

	if (marker) {
		filling.marker_arguments = marker_arguments(vantage, marker);
	} else if (vantage->spot) {
		struct spot scope = *vantage->spot;

		filling.is_return = scope.kind == SPOT_RETURN || scope.kind == SPOT_EXIT;
		if (scope.kind == SPOT_EXIT && vantage->body->symbol->is_go)
			filling.go_results = go_results(vantage);
		if (filling.is_return)
			scope.kind = SPOT_ENTRY;
		filling.variables = spot_variables(vantage->body, &scope, vantage->scratch);
	}

	if (!request->has_arguments && !filling.is_return)
		add_all(&filling, false);
	else if (!request->has_arguments)
		add_results(&filling);
	vec_each(argument, &request->arguments) {
		struct argument_record *record = &records[argument - request->arguments.items];

		if (argument->kind == ARGUMENT_PARAMS || argument->kind == ARGUMENT_VARS)
			add_all(&filling, argument->kind == ARGUMENT_PARAMS);
		else
			add_explicit(&filling, argument, record, site);
	}
	string_vec variables = names_to_keep_free(&filling);

	make_names_unique(vantage, &site->fields, &variables);
	/* A glob may have the sites of a whole kernel, and a definition tells no reasons. */
	keep_fields(&site->fields, request->function_is_glob && request->detail == DETAIL_VALUES,
		    vantage->arena);
}
