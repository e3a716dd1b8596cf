#include "resolver/debuginfo/dwarf/scopes.h"

#include "resolver/debuginfo/dwarf/references.h"
#include "resolver/debuginfo/dwarf/units.h"

/* Where a linker drops a function's code, it leaves 0 or -1 for the address. */
static bool is_codeless(struct die function)
{
	uint64_t address = 0;

	if (die_has(function, DW_AT_declaration) || die_has(function, DW_AT_inline) ||
	    die_has(function, DW_AT_ranges))
		return false;
	die_address(function, DW_AT_low_pc, &address);
	return !address || !low_bits(~address, 8 * (uint64_t)function.unit->address_size);
}

/* GLOBAL_KINDS if it is none. */
static enum global_kind global_kind_of(struct die die)
{
	switch (die_tag(die)) {
	case DW_TAG_variable:
		return die_has(die, DW_AT_declaration) ? GLOBAL_EXTERN : GLOBAL_VARIABLE;
	case DW_TAG_subprogram:
		return is_codeless(die) ? GLOBAL_CODELESS : GLOBAL_KINDS;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return die_has(die, DW_AT_declaration) ? GLOBAL_KINDS : GLOBAL_RECORD;
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		return die_has(die, DW_AT_declaration) ? GLOBAL_KINDS : GLOBAL_TYPEDEF;
	case DW_TAG_enumeration_type:
		return GLOBAL_ENUM;
	default:
		return GLOBAL_KINDS;
	}
}

static bool visit_scope(struct die scope, size_t depth, global_visitor *visit, void *context)
{
	const struct unit *unit = scope.unit;
	bool may_have_stubs = unit->near_types || unit->dwarf->types.count;

	die_each_child(child, scope) {
		struct die die = may_have_stubs ? die_past_stub(child) : child;
		struct global global = {.kind = global_kind_of(die), .ref = die_ref(die)};

		if (die.unit->common.language == LANGUAGE_CXX && depth < MAX_BLOCK_DEPTH &&
		    (global.kind == GLOBAL_RECORD || die_tag(die) == DW_TAG_namespace) &&
		    !visit_scope(child, depth + 1, visit, context))
			return false;
		if (depth)
			global.kind =
				global.kind == GLOBAL_RECORD ? GLOBAL_INNER_RECORD : GLOBAL_KINDS;
		if (global.kind == GLOBAL_KINDS ||
		    (global.kind != GLOBAL_ENUM && !(global.name = die_name(die))))
			continue;
		if (die_tag(die) == DW_TAG_variable)
			global.is_external = global.kind == GLOBAL_EXTERN ||
					     die_inherited_number(die, DW_AT_external, 0);
		else if (global.kind != GLOBAL_ENUM)
			global.shape = (uint32_t)(die_number(die, DW_AT_byte_size, 0) << 16 ^
						  die_number(die, DW_AT_decl_line, 0));
		if (!visit(context, &global))
			return false;
	}
	return true;
}

/* The type units of a .dwo have no numbers of their own, and count as part of its unit. */
void dwarf_globals(const struct debug_unit *common, global_visitor *visit, void *context)
{
	const struct unit *unit = unit_from(common);

	if (!visit_scope(unit_root(unit), 0, visit, context) || !unit->near_types)
		return;
	vec_each(type, unit->near_types) {
		if (!visit_scope(unit_root(unit_ready(type)), 0, visit, context))
			return;
	}
}

static bool is_variable(struct die die)
{
	return die_tag(die) == DW_TAG_formal_parameter || die_tag(die) == DW_TAG_variable;
}

static bool is_static(struct die variable)
{
	struct attribute location;

	if (!die_inherited(variable, DW_AT_location, &location) || !location.block.size)
		return false;
	uint8_t first = location.block.data[0];

	return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index;
}

static struct declaration declaration_of(struct die die)
{
	struct die origin = die_origin(die);
	struct declaration variable = {
		.name = die_name(die),
		.ref = die_ref(die),
		.origin = die_ref(origin),
		.is_parameter = die_tag(die) == DW_TAG_formal_parameter,
	};

	if (variable.is_parameter && die.unit->common.language == LANGUAGE_GO) {
		variable.is_result = die_inherited_number(die, DW_AT_variable_parameter, false);
		variable.is_parameter = !variable.is_result;
		/* What has no name in the source is called "~r0" or the like. */
		variable.is_hidden = variable.is_result && variable.name && *variable.name == '~';
	} else if (!variable.is_parameter) {
		variable.line = (uint32_t)die_inherited_number(die, DW_AT_decl_line, 0);
		variable.is_static = is_static(die);
		variable.is_hidden = die_has(origin, DW_AT_declaration) ||
				     die_inherited_number(die, DW_AT_artificial, false);
	}
	return variable;
}

/*
 * A copy's DIE leaves out the variables that are gone and the static ones, and a clone's has its
 * parameters in another order. Its origin has them all.
 */
static void merge_origin(struct scope *scope, struct die origin, struct arena *arena)
{
	__typeof__(scope->variables) own = scope->variables;

	scope->variables = (__typeof__(own)){0};
	die_each_child(declared, origin) {
		size_t at = 0;

		if (!is_variable(declared))
			continue;
		while (at < own.count && !debug_ref_equal(own.items[at].origin, die_ref(declared)))
			at++;
		vec_push(arena, &scope->variables,
			 at < own.count ? own.items[at] : declaration_of(declared));
		if (at < own.count)
			own.items[at].origin.unit = NULL;
	}
	vec_each(variable, &own) {
		if (variable->origin.unit)
			vec_push(arena, &scope->variables, *variable);
	}
}

void dwarf_scope(struct scope *scope, struct arena *arena)
{
	struct die die = die_of(scope->ref);
	struct die origin = die_origin(die);

	die_each_child(child, die) {
		if (is_variable(child))
			vec_push(arena, &scope->variables, declaration_of(child));
		else if (die_tag(child) == DW_TAG_lexical_block)
			vec_push(arena, &scope->blocks, {.ref = die_ref(child)});
		else if (die_tag(child) == DW_TAG_label)
			vec_push(arena, &scope->label_lines,
				 (uint32_t)die_inherited_number(child, DW_AT_decl_line, 0));
	}
	/* Of Go's routines it is the origin that leaves some out, and their order matters. */
	if (!die_same(origin, die) &&
	    (die.unit->common.language != LANGUAGE_GO || die_tag(die) != DW_TAG_subprogram))
		merge_origin(scope, origin, arena);
}

static void read_call_sites(call_site_vec *sites, struct die scope, size_t depth,
			    struct arena *arena)
{
	die_each_child(child, scope) {
		uint64_t after;

		if (die_tag(child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			read_call_sites(sites, child, depth + 1, arena);
		if (die_tag(child) != DW_TAG_call_site && die_tag(child) != DW_TAG_GNU_call_site)
			continue;
		struct die origin = die_reference(child, DW_AT_call_origin);
		struct call_site site = {.callee = die_name(origin.abbrev ? origin : child)};

		/* An origin that is a variable is a pointer to the callee. */
		if (origin.abbrev && die_tag(origin) != DW_TAG_subprogram)
			site.callee = NULL;
		if (die_address(child, DW_AT_call_return_pc, &after) ||
		    die_address(child, DW_AT_low_pc, &after))
			site.address = after - 1;
		else if (!die_address(child, DW_AT_call_pc, &site.address))
			continue;
		vec_push(arena, sites, site);
	}
}

call_site_vec dwarf_calls(struct debug_ref function, struct arena *arena)
{
	call_site_vec sites = {0};

	read_call_sites(&sites, die_of(function), 0, arena);
	return sites;
}
