#include "resolver/debuginfo/btf/btf_types.h"

#include "arch/conventions.h"
#include "resolver/base/hash.h"
#include "resolver/base/str.h"

enum {
	MAX_TAGS = 8,
	MAX_TYPEDEFS = 32,
	MOST_NEGATIVE = -4095,
};

/* Tags such as `__user` say nothing that C's types do, so they are passed over. */
struct debug_ref btf_type_ref(const struct debug_unit *unit, uint32_t id)
{
	for (size_t i = 0; i < MAX_TAGS; i++) {
		struct btf_record record = btf_record(&btf_store_of(unit)->table, id);

		if (record.kind != BTF_TYPE_TAG)
			break;
		id = record.target;
	}
	return id ? (struct debug_ref){unit, MIN(id, ROUTINE_BIT - 1), 0} : (struct debug_ref){0};
}

/* A prototype ends with a parameter of no type for `...`. */
static bool is_variadic(struct btf_record prototype)
{
	if (!prototype.count)
		return false;
	cursor_take(&prototype.rest, (2 * (uint64_t)prototype.count - 1) * sizeof(uint32_t));
	return !btf_word(&prototype);
}

/* Unless it is told otherwise, pahole writes a floating-point type as an integer. */
static bool is_named_as_float(const char *name)
{
	return name && (strstr(name, "float") || strstr(name, "double") || strstr(name, "_Float"));
}

static bool is_stub(struct debug_ref type)
{
	const struct btf_store *btf = btf_store_of(type.unit);

	return btf->base_is_stubs && type.offset < btf->table.first_id;
}

static bool is_signed_integer(struct debug_ref type, struct btf_record record)
{
	const struct convention *convention = type.unit->image->arch->convention;

	if (btf_store_of(type.unit)->table.has_signed_chars || record.size != 1 || !record.name)
		return btf_word(&record) & BTF_INT_IS_SIGNED;
	return str_equal(record.name, "signed char") ||
	       (str_equal(record.name, "char") && convention && convention->has_signed_char);
}

/* Where BTF does not say, a value just below zero does, and so does a first one of INT_MIN. */
static bool is_signed_enum(struct debug_ref type, struct btf_record record)
{
	if (btf_store_of(type.unit)->table.has_signed_enums || record.kind != BTF_ENUM ||
	    record.size > sizeof(uint32_t))
		return record.flag;
	for (uint32_t i = 0; i < record.count; i++) {
		btf_word(&record);
		int32_t value = (int32_t)btf_word(&record);

		if ((value < 0 && value >= MOST_NEGATIVE) || (!i && value == INT32_MIN))
			return true;
	}
	return false;
}

struct type_link btf_type_link(struct debug_ref type)
{
	static const enum type_tag tags[BTF_KINDS] = {
		[BTF_INT] = TAG_UNSIGNED,	[BTF_POINTER] = TAG_POINTER,
		[BTF_ARRAY] = TAG_ARRAY,	[BTF_STRUCT] = TAG_STRUCT,
		[BTF_UNION] = TAG_UNION,	[BTF_ENUM] = TAG_ENUM,
		[BTF_ENUM64] = TAG_ENUM,	[BTF_FORWARD] = TAG_STRUCT,
		[BTF_TYPEDEF] = TAG_TYPEDEF,	[BTF_VOLATILE] = TAG_VOLATILE,
		[BTF_CONST] = TAG_CONST,	[BTF_RESTRICT] = TAG_RESTRICT,
		[BTF_PROTOTYPE] = TAG_FUNCTION, [BTF_FLOAT] = TAG_FLOAT,
	};
	struct btf_record record = btf_record_of(type);
	struct type_link link = {.tag = tags[record.kind]};

	switch (record.kind) {
	case BTF_INT:
		link.size = record.size;
		if (is_named_as_float(record.name))
			link.tag = TAG_FLOAT;
		else if (is_signed_integer(type, record))
			link.tag = TAG_SIGNED;
		break;
	case BTF_ARRAY:
		link.target = btf_type_ref(type.unit, btf_word(&record));
		btf_word(&record);
		link.length = btf_word(&record);
		break;
	case BTF_FORWARD:
		link.tag = record.flag ? TAG_UNION : TAG_STRUCT;
		link.is_incomplete = true;
		break;
	case BTF_STRUCT:
	case BTF_UNION:
		link.size = record.size;
		link.is_incomplete = is_stub(type);
		break;
	case BTF_ENUM:
	case BTF_ENUM64:
	case BTF_FLOAT:
		link.size = record.size;
		link.has_negatives = is_signed_enum(type, record);
		break;
	default:
		if (link.tag != TAG_UNREADABLE)
			link.target = btf_type_ref(type.unit, record.target);
		if (record.kind == BTF_POINTER)
			link.size = type.unit->image->word_size;
		link.is_variadic = record.kind == BTF_PROTOTYPE && is_variadic(record);
	}
	return link;
}

/* In the older form, a bitfield has an integer type of its own that is so many bits wide. */
static void find_old_bitfield(struct type_part *member)
{
	struct debug_ref type = member->type;

	for (size_t i = 0; i < MAX_TYPEDEFS && debug_type_link(type).tag >= TAG_TYPEDEF; i++)
		type = btf_type_link(type).target;
	struct btf_record record = type.unit ? btf_record_of(type) : (struct btf_record){0};
	uint32_t encoding = btf_word(&record);

	if (record.kind == BTF_INT && (encoding & 0xff) != 8 * (uint64_t)record.size) {
		member->bit_size = encoding & 0xff;
		member->bit_offset += encoding >> 16 & 0xff;
	}
}

type_part_vec btf_type_parts(struct debug_ref type, struct arena *arena)
{
	const struct btf_table *table = &btf_store_of(type.unit)->table;
	struct btf_record record = btf_record_of(type);
	bool has_members = record.kind == BTF_STRUCT || record.kind == BTF_UNION;
	type_part_vec parts = {0};

	if (record.kind == BTF_PROTOTYPE)
		record.count -= is_variadic(record);
	else if (!has_members)
		return parts;
	for (uint32_t i = 0; i < record.count; i++) {
		struct type_part part = {.name = btf_string(table, btf_word(&record))};

		part.type = btf_type_ref(type.unit, btf_word(&record));
		part.bit_offset = has_members ? btf_word(&record) : 0;
		if (has_members && record.flag) {
			part.bit_size = part.bit_offset >> 24;
			part.bit_offset &= 0xffffff;
		} else if (has_members) {
			find_old_bitfield(&part);
		}
		vec_push(arena, &parts, part);
	}
	return parts;
}

enumerator_vec btf_enumerators(struct debug_ref type, struct arena *arena)
{
	struct btf_record record = btf_record_of(type);
	enumerator_vec enumerators = {0};

	if (record.kind != BTF_ENUM && record.kind != BTF_ENUM64)
		return enumerators;
	bool is_signed = is_signed_enum(type, record);

	for (uint32_t i = 0; i < record.count; i++) {
		const char *name = btf_string(&btf_store_of(type.unit)->table, btf_word(&record));
		uint64_t value = btf_word(&record);

		if (record.kind == BTF_ENUM64)
			value |= (uint64_t)btf_word(&record) << 32;
		else if (record.size > sizeof(uint32_t))
			continue; /* Before there was BTF_ENUM64, its upper half was cut off. */
		else if (is_signed)
			value = (uint64_t)sign_extend(value, 32);
		if (name)
			vec_push(arena, &enumerators,
				 {name, value, is_signed && (int64_t)value < 0});
	}
	return enumerators;
}

/* Equal types are merged, but not those that differ in what they merely point to. */
static uint32_t layout_hash(struct debug_ref type, struct btf_record record)
{
	const struct btf_table *table = &btf_store_of(type.unit)->table;
	uint64_t hash = hash_number(record.kind, record.size);

	for (uint32_t i = 0; i < record.count; i++) {
		hash = hash_string(hash, btf_string(table, btf_word(&record)));
		struct btf_record member = btf_record(table, btf_word(&record));

		hash = hash_number(hash_string(hash, member.name), btf_word(&record));
	}
	return (uint32_t)hash;
}

/* False for a record that is no global. */
static bool describe_global(struct btf_record record, struct global *global)
{
	switch (record.kind) {
	case BTF_STRUCT:
	case BTF_UNION:
		global->kind = GLOBAL_RECORD;
		global->shape = record.name ? layout_hash(global->ref, record) : 0;
		return record.name;
	case BTF_TYPEDEF:
	case BTF_INT:
		global->kind = GLOBAL_TYPEDEF;
		global->shape = record.size;
		return record.name;
	case BTF_ENUM:
	case BTF_ENUM64:
		global->kind = GLOBAL_ENUM;
		global->name = NULL;
		return true;
	case BTF_VARIABLE:
		global->kind = btf_word(&record) == BTF_EXTERN ? GLOBAL_EXTERN : GLOBAL_VARIABLE;
		return record.name;
	default:
		return false;
	}
}

void btf_globals(const struct debug_unit *unit, global_visitor *visit, void *context)
{
	const struct btf_table *table = &btf_store_of(unit)->table;

	for (uint32_t id = table->first_id; id < btf_end_id(table); id++) {
		struct btf_record record = btf_record(table, id);
		struct global global = {.name = record.name, .ref = {unit, id, 0}};

		if (describe_global(record, &global) && !visit(context, &global))
			return;
	}
}
