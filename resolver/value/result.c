/* What a return probe can record. */
#include "resolver/base/text.h"
#include "resolver/value/availability.h"
#include "resolver/value/convention.h"
#include "resolver/value/prototype.h"
#include "resolver/value/special.h"

enum {
	MAX_RESULT_DEPTH = 6
};

/* Floats and packed members change how an ABI returns a struct. */
static bool is_plain_integers(const struct type *type, size_t depth, struct arena *arena)
{
	if (depth > MAX_RESULT_DEPTH)
		return false;
	if (type->kind == TYPE_ARRAY) {
		struct type element = type_target(type);

		return is_plain_integers(&element, depth + 1, arena);
	}
	if (type->kind != TYPE_RECORD)
		return type_is_scalar(type);
	member_vec members = type_members(type, arena);

	vec_each(member, &members) {
		bool is_misaligned = type_is_scalar(&member->type) && !member->bit_size &&
				     member->type.size &&
				     member->bit_offset / 8 % member->type.size;

		if (members.count > 16 || is_misaligned ||
		    !is_plain_integers(&member->type, depth + 1, arena))
			return false;
	}
	return true;
}

static bool check_result(const struct vantage *vantage, const struct type *type)
{
	const struct image *image = vantage->image;
	struct debug_ref function = vantage->spot->copy->ref;

	if (symbol_has_suffix(vantage->body->symbol, "isra") ||
	    debug_has_trait(function, TRAIT_OWN_CONVENTION))
		return vantage_fail(vantage,
				    "the compiler %s how this copy is called, and may have "
				    "dropped its result",
				    vantage->debug->store->has_only_types ? "may have changed"
									  : "changed");
	if (vantage->spot->is_unsure)
		return vantage_fail(vantage, REASON_NOT_RETURNING);
	if (vantage->body->symbol->is_go)
		return vantage_fail(vantage, "without DWARF, it is not known where Go returns it");
	if (type->kind == TYPE_RECORD) {
		bool has_own_abi = function.unit->language == LANGUAGE_RUST ||
				   function.unit->language == LANGUAGE_CXX;

		if (type->size > image->arch->struct_result_size || has_own_abi ||
		    !is_plain_integers(type, 0, vantage->scratch))
			return vantage_fail(
				vantage,
				"this struct is not returned in registers that a probe can read");
		return true;
	}
	if (!fits_result_registers(image, type))
		return vantage_fail(vantage,
				    "it is not returned in a register that a probe can read");
	return true;
}

/* With -g1, a function is only a name, so that any would seem to return nothing. */
static bool has_signature(const struct vantage *vantage)
{
	return debug_has_trait(vantage->spot->copy->ref, TRAIT_HAS_SIGNATURE) &&
	       !prototype_is_disproved(vantage);
}

/* Since 6.5 the kernel refuses $retval if its BTF has a void function of that name, any one. */
static bool takes_retval(const struct vantage *vantage)
{
	const struct image *image = vantage->image;
	bool has_btf = image->kind != IMAGE_PROGRAM &&
		       (elf_section(image->code, ".BTF") || image->given_btf.path) &&
		       rules_abilities(vantage->rules)->version >= KERNEL_VERSION(6, 5);

	return vantage->spot->kind == SPOT_RETURN && !image->arch->retval_is_unreliable &&
	       (!has_btf || (image->kind == IMAGE_KERNEL && has_signature(vantage)));
}

/* A probe comes before its instruction, which may restore registers or have a delay slot. */
static bool is_set_at_exit(const struct vantage *vantage, uint16_t result_register)
{
	const struct flow_graph *flow = body_flow(vantage->body);
	uint64_t exit = vantage->spot->at.address;
	uint64_t writes = flow_node(flow, flow_find(flow, exit))->instruction.writes |
			  set_in_delay_slot(vantage->body, exit);

	return vantage_check_register(vantage, result_register) &&
	       (!(writes >> result_register & 1) || vantage_fail(vantage, REASON_NOT_RETURNING));
}

bool result_object(const struct vantage *vantage, struct object *result)
{
	const struct image *image = vantage->image;
	const struct arch *arch = image->arch;
	struct debug_ref function = vantage->spot->copy->ref;
	/* Without DWARF, the register is all that can be said. */
	struct type type = has_signature(vantage)
				   ? type_of(function)
				   : (struct type){.kind = TYPE_POINTER, .size = image->word_size};

	if (type.kind == TYPE_VOID)
		return false;
	bool is_readable = check_result(vantage, &type);
	piece_vec pieces = {0};

	for (uint64_t i = 0; is_readable && i * image->word_size < MAX(type.size, 1); i++) {
		struct piece piece = {
			.kind = PIECE_VALUE,
			.start = i * word_bits(vantage),
			.size = 8 * MIN(image->word_size, type.size - i * image->word_size),
			.value = value_register(arch->result_registers[i]),
		};

		if (type.size <= image->word_size && takes_retval(vantage))
			piece.value =
				value_starting_at(vantage, (struct fetch){.base = FETCH_RESULT});
		if (vantage->spot->kind == SPOT_EXIT)
			is_readable = is_set_at_exit(vantage, arch->result_registers[i]);
		vec_push(vantage->scratch, &pieces, piece);
	}
	*result = object_from(type, is_readable ? pieces : pieces_failed(vantage));
	result->role = ROLE_RESULT;
	return true;
}

void add_result(const struct vantage *vantage, field_vec *fields, const struct object *result)
{
	size_t first = fields->count;

	if (!has_signature(vantage)) {
		add_reading(vantage, fields, (struct naming){"ret", "$retval", false, false}, NULL,
			    reading_of_number(vantage, result, 0, word_bits(vantage), CAST_HEX));
		remark_fields(vantage, fields, first,
			      "the whole result register: the debug info gives neither its type "
			      "nor whether the function sets it",
			      true);
		return;
	}
	add_object(vantage, fields, (struct naming){"ret", "$retval", false, false}, result,
		   (struct cast){0});
	if (result->type.kind == TYPE_POINTER && has_fetch_from(fields, first))
		add_object(vantage, fields, (struct naming){"err", "$retval", false, false}, result,
			   (struct cast){.kind = CAST_SIGNED});
}

/* The kernel can keep argument registers from the entry, and calls them $arg1 and so on. */
static bool use_saved_argument(const struct vantage *vantage, struct piece *piece)
{
	struct value *value = &piece->value;

	if (piece->kind == PIECE_MISSING || piece->kind == PIECE_BYTES)
		return true;
	if (piece->kind != PIECE_VALUE || value->depth)
		return false;
	if (value->base != BASE_REGISTER)
		return true;
	size_t number = argument_number(vantage, value->number);

	if (!number)
		return false;
	value->base = BASE_FETCH;
	value->start = value_starting_at(vantage, (struct fetch){.base = FETCH_ARGUMENT,
								 .number = (int64_t)number})
			       .start;
	return true;
}

/* Where to probe instead: best, lines that have the parameter beside the result. */
static const char *late_lines(const struct vantage *vantage, const struct variable *parameter)
{
	const u32_vec *lines = lines_with_variable(vantage, parameter);
	const struct variable *result = lines->count ? result_variable(vantage) : NULL;
	u32_vec both = result ? lines_with_both(vantage, parameter, result) : (u32_vec){0};

	if (both.count)
		return arena_printf(vantage->scratch,
				    "; %s%u is the last line that has both it and '%s' (line%s %s)",
				    vantage->dialect->line_prefix, *vec_last(&both), result->name,
				    plural(both.count), spell_lines(vantage, &both));
	if (lines->count)
		return arena_printf(vantage->scratch, "; %s%u is the last line that has it",
				    vantage->dialect->line_prefix, *vec_last(lines));
	return "";
}

struct object parameter_at_return(const struct vantage *vantage, const struct variable *parameter)
{
	struct spot entry = {
		.kind = SPOT_ENTRY, .at = vantage->spot->copy->entry, .copy = vantage->spot->copy};
	struct vantage at_entry = *vantage;

	at_entry.spot = &entry;
	at_entry.address = entry.at.address;
	at_entry.move = (struct move){0};
	struct object object = object_of_variable(&at_entry, parameter);
	bool is_saved = rules_abilities(vantage->rules)->entry_arguments_at_return &&
			vantage->image->kind != IMAGE_PROGRAM;

	vec_each(piece, &object.pieces)
		is_saved = is_saved && use_saved_argument(vantage, piece);
	if (is_saved)
		return object;

	object.pieces = pieces_missing(
		vantage,
		arena_printf(vantage->arena, "this target does not keep it for a return probe%s",
			     late_lines(&at_entry, parameter)));
	return object;
}
