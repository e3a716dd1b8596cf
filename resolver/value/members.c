#include "resolver/value/members.h"

#include "resolver/base/text.h"

/* It ends cycles, and is far above what programs have. */
enum {
	MAX_BASES = 256
};

struct inheritance {
	const struct vantage *vantage;
	size_t bases;
	const char *undefined_base; /* the first that the image only declares */
};

static const char *last_word(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? colon + 1 : name;
}

/* Without a template's arguments, which a list of values could not hold. */
static const char *class_name(const struct type *type, struct arena *arena)
{
	const char *name = debug_name(type->plain) ?: "base";

	return arena_strndup(arena, name, strcspn(name, "<"));
}

static struct member base_member(struct inheritance *inheritance, struct member base)
{
	base.type = type_completed(inheritance->vantage, base.type);
	base.name = class_name(&base.type, inheritance->vantage->scratch);
	if (base.type.is_incomplete && !inheritance->undefined_base)
		inheritance->undefined_base = base.name;
	return base;
}

static struct member inherited(const struct member *base, struct member member)
{
	member.bit_offset += base->bit_offset;
	member.virtual_base = base->virtual_base ?: member.virtual_base;
	return member;
}

static member_vec all_members(struct inheritance *inheritance, const struct type *record)
{
	struct arena *arena = inheritance->vantage->scratch;
	member_vec members = type_members(record, arena);
	member_vec bases = type_bases(record, arena);
	size_t own = members.count;
	string_vec owners = {0}; /* of each that is inherited */
	struct names words = {0};

	for (size_t i = 0; i < bases.count && inheritance->bases++ < MAX_BASES; i++) {
		struct member base = base_member(inheritance, bases.items[i]);
		member_vec more = all_members(inheritance, &base.type);

		vec_each(member, &more) {
			vec_push(arena, &members, inherited(&base, *member));
			vec_push(arena, &owners, base.name);
		}
	}
	if (!owners.count)
		return members;
	uint32_t *uses = arena_alloc(arena, members.count, sizeof(*uses));

	vec_each(member, &members)
		uses[names_add(&words, member->name)]++;
	for (size_t i = 0; i < owners.count; i++) {
		struct member *member = &members.items[own + i];

		if (uses[names_find(&words, member->name)] > 1)
			member->name = arena_printf(arena, "%s::%s", owners.items[i], member->name);
	}
	names_release(&words);
	return members;
}

member_vec record_members(const struct vantage *vantage, const struct type *record)
{
	return all_members(&(struct inheritance){.vantage = vantage}, record);
}

/* Counts the bases of that name, at any depth. */
static size_t find_base(struct inheritance *inheritance, const struct member *derived,
			const char *name, struct member *found)
{
	member_vec bases = type_bases(&derived->type, inheritance->vantage->scratch);
	size_t count = 0;

	for (size_t i = 0; i < bases.count && inheritance->bases++ < MAX_BASES; i++) {
		struct member base = inherited(derived, base_member(inheritance, bases.items[i]));
		bool is_wanted = str_equal(base.name, name);

		if (is_wanted)
			*found = base;
		count += is_wanted ? 1 : find_base(inheritance, &base, name, found);
	}
	return count;
}

/* Takes each "Class::" off the front of the name, and steps into that base. */
static bool enter_bases(const struct vantage *vantage, struct member *holder, const char **name)
{
	for (const char *end; (end = strstr(*name, "::")); *name = end + strlen("::")) {
		const char *wanted = arena_strndup(vantage->scratch, *name, (size_t)(end - *name));
		const char *own = class_name(&holder->type, vantage->scratch);
		struct member derived = *holder;
		size_t count = find_base(&(struct inheritance){.vantage = vantage}, &derived,
					 wanted, holder);

		if (count > 1)
			return vantage_fail(vantage, "'%s' has several base classes named '%s'",
					    own, wanted);
		if (!count && !str_equal(wanted, own))
			return vantage_fail(vantage, "'%s' has no base class '%s'", own, wanted);
	}
	return true;
}

bool record_member_named(const struct vantage *vantage, const struct type *record, const char *name,
			 struct member *found, bool *is_absent)
{
	struct inheritance inheritance = {.vantage = vantage};
	struct member holder = {.type = *record};
	const struct member *rival = NULL;

	*is_absent = false;
	if (!enter_bases(vantage, &holder, &name))
		return false;
	member_vec members = all_members(&inheritance, &holder.type);

	vec_each(member, &members) {
		if (!str_equal(last_word(member->name), name))
			continue;
		/* One that several ways lead to is out of reach on each of them. */
		if (str_equal(member->name, name) || (!rival && member->virtual_base)) {
			*found = inherited(&holder, *member);
			return true;
		}
		rival = rival ?: member;
	}
	if (rival)
		return vantage_fail(vantage,
				    "several base classes have a '%s'; name one, as in '%s'", name,
				    rival->name);
	if (inheritance.undefined_base || holder.type.is_incomplete)
		return vantage_fail(vantage,
				    "no member '%s' is known, and the base class '%s' has no one "
				    "definition in this image",
				    name, inheritance.undefined_base ?: holder.name);
	*is_absent = true;
	return false;
}

struct object record_member_object(const struct vantage *vantage, const struct object *record,
				   const struct member *member)
{
	struct object object = object_member(record, member);

	if (member->virtual_base)
		object.pieces = pieces_missing(
			vantage,
			arena_printf(vantage->arena,
				     "it is in the virtual base class '%s', whose offset is in the "
				     "object's vtable, and a probe cannot add what it has loaded",
				     member->virtual_base));
	return object;
}
