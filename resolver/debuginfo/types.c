#include "resolver/debuginfo/types.h"

/* It ends cycles, and is far above what programs have. */
enum {
	MAX_MEMBERS = 1 << 14
};

static const enum type_kind kinds[TAG_TYPEDEF] = {
	[TAG_SIGNED] = TYPE_SIGNED,	[TAG_UNSIGNED] = TYPE_UNSIGNED, [TAG_FLOAT] = TYPE_FLOAT,
	[TAG_ODD_FLOAT] = TYPE_FLOAT,	[TAG_STRUCT] = TYPE_RECORD,	[TAG_UNION] = TYPE_RECORD,
	[TAG_CLASS] = TYPE_RECORD,	[TAG_POINTER] = TYPE_POINTER,	[TAG_ARRAY] = TYPE_ARRAY,
	[TAG_FUNCTION] = TYPE_FUNCTION,
};

static struct type describe(struct debug_ref declared, size_t depth)
{
	struct type type = {.declared = declared, .plain = declared};
	struct type_link link = debug_type_link(declared);

	for (; link.tag >= TAG_TYPEDEF && depth < MAX_TYPE_DEPTH; depth++) {
		type.plain = link.target;
		link = debug_type_link(type.plain);
	}
	type.is_too_deep = depth >= MAX_TYPE_DEPTH;
	if (type.is_too_deep)
		return type;
	type.kind = type.plain.unit ? kinds[link.tag] : TYPE_VOID;
	type.target = link.target;
	type.length = link.length;
	type.is_incomplete = link.is_incomplete;
	type.size = link.tag == TAG_ARRAY ? link.length * describe(link.target, depth + 1).size
					  : link.size;
	if (link.tag == TAG_ENUM && !link.target.unit) {
		type.kind = link.has_negatives ? TYPE_SIGNED : TYPE_UNSIGNED;
	} else if (link.tag == TAG_ENUM) {
		struct type stored = describe(link.target, depth + 1);

		type.kind = type_is_scalar(&stored) ? stored.kind : TYPE_UNKNOWN;
	}
	return type;
}

struct type type_from(struct debug_ref type)
{
	return describe(type, 0);
}

struct type type_of(struct debug_ref typed)
{
	return type_from(typed.unit ? typed.unit->reader->type_of(typed) : typed);
}

struct type type_pointer_to(struct debug_ref target)
{
	return (struct type){
		.kind = TYPE_POINTER,
		.target = target,
		.size = target.unit->image->word_size,
		.is_cast = true,
	};
}

struct collection {
	member_vec members;
	size_t visited;
	struct arena *arena;
};

static void collect_members(struct collection *collection, struct debug_ref record,
			    uint64_t bit_offset, size_t depth)
{
	type_part_vec parts = record.unit->reader->type_parts(record, collection->arena);

	collection->visited += parts.count;
	vec_each(part, &parts) {
		struct member member = {part->name, type_from(part->type),
					bit_offset + part->bit_offset, part->bit_size, NULL};

		if (member.name)
			vec_push(collection->arena, &collection->members, member);
		else if (member.type.kind == TYPE_RECORD && !part->is_base &&
			 depth < MAX_TYPE_DEPTH && collection->visited < MAX_MEMBERS)
			collect_members(collection, member.type.plain, member.bit_offset,
					depth + 1);
	}
}

member_vec type_members(const struct type *type, struct arena *arena)
{
	struct collection collection = {.arena = arena};

	if (type->plain.unit)
		collect_members(&collection, type->plain, 0, 0);
	return collection.members;
}

member_vec type_bases(const struct type *type, struct arena *arena)
{
	member_vec bases = {0};

	if (!type->plain.unit || type->plain.unit->language == LANGUAGE_C)
		return bases;
	type_part_vec parts = type->plain.unit->reader->type_parts(type->plain, arena);

	vec_each(part, &parts) {
		if (!part->is_base)
			continue;
		struct member base = {.type = type_from(part->type),
				      .bit_offset = part->bit_offset};

		if (part->is_virtual)
			base.virtual_base = debug_name(base.type.plain) ?: "?";
		vec_push(arena, &bases, base);
	}
	return bases;
}

enumerator_vec type_enumerators(const struct type *type, struct arena *arena)
{
	if (debug_type_link(type->plain).tag != TAG_ENUM)
		return (enumerator_vec){0};
	return type->plain.unit->reader->enumerators(type->plain, arena);
}

string_vec type_aliases(const struct type *type, struct arena *arena)
{
	struct debug_ref ref = type->declared;
	string_vec names = {0};

	for (size_t depth = 0; depth < MAX_TYPE_DEPTH && !debug_ref_equal(ref, type->plain);
	     depth++) {
		struct type_link link = debug_type_link(ref);
		const char *name = link.tag == TAG_TYPEDEF ? debug_name(ref) : NULL;

		if (name)
			vec_push(arena, &names, name);
		ref = link.target;
	}
	return names;
}
