#include "resolver/browse/unlisted_names.h"

#include "resolver/base/str.h"

struct unlisted_name {
	uint32_t number;
	const char *name;
};

static size_t position_of(const struct unlisted_names *names, uint32_t number)
{
	return partition_point(names->all.items, names->all.count, item, item->number < number);
}

static const char *name_with(const struct unlisted_names *names, uint32_t number)
{
	size_t at = position_of(names, number);

	return at < names->all.count && names->all.items[at].number == number
		       ? names->all.items[at].name
		       : NULL;
}

static void insert(struct unlisted_names *names, uint32_t number, const char *name)
{
	size_t at = position_of(names, number);

	vec_push(&names->arena, &names->all, {0});
	memmove(&names->all.items[at + 1], &names->all.items[at],
		(names->all.count - 1 - at) * sizeof(struct unlisted_name));
	names->all.items[at] = (struct unlisted_name){number, arena_strdup(&names->arena, name)};
}

uint32_t unlisted_number(struct unlisted_names *names, const char *name, uint32_t first,
			 uint32_t end)
{
	if (first >= end)
		return NO_INDEX;
	uint32_t number = first + name_hash(name) % (end - first);
	const char *held;

	pthread_mutex_lock(&names->lock);
	/* One number stays free, at which the search ends. */
	while ((held = name_with(names, number)) && !str_equal(held, name))
		number = number + 1 < end ? number + 1 : first;
	if (!held && names->all.count < MIN(MAX_UNLISTED_NAMES, end - first - 1))
		insert(names, number, name);
	else if (!held)
		number = NO_INDEX;
	pthread_mutex_unlock(&names->lock);
	return number;
}

const char *unlisted_name(struct unlisted_names *names, uint32_t number)
{
	pthread_mutex_lock(&names->lock);
	const char *name = name_with(names, number);

	pthread_mutex_unlock(&names->lock);
	return name;
}
