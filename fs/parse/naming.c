/* The names that users give to groups, events and fields. */
#include <errno.h>

#include "fs/parse/scanner.h"

/* `what` is "a group" or "an event". */
static bool check_name(const char *what, const char *name, struct error *error)
{
	if (!str_is_identifier(name))
		return error_fail(
			error, ENOENT,
			"%s's name needs letters, digits and '_' only, and no digit first", what);
	return strlen(name) <= MAX_EVENT_NAME ||
	       error_fail(error, ENOENT, "%s's name may have at most %d characters", what,
			  MAX_EVENT_NAME);
}

bool group_name_check(const char *name, struct error *error)
{
	return check_name("a group", name, error);
}

bool event_name_check(const char *name, struct error *error)
{
	if (str_equal(name, "enable") || str_equal(name, "filter"))
		return error_fail(
			error, ENOENT,
			"an event's name cannot be that of a file in the group's directory");
	return check_name("an event", name, error);
}

bool scan_event_name(struct scanner *scanner, struct query *query)
{
	const char *colon = memchr(scanner->at, ':', (size_t)(scanner->end - scanner->at));

	if (colon) {
		query->group =
			arena_strndup(scanner->arena, scanner->at, (size_t)(colon - scanner->at));
		if (!group_name_check(query->group, scanner->error))
			return scan_fail(scanner, "%s", scanner->error->text);
		scanner->at = colon + 1;
	}
	query->event =
		arena_strndup(scanner->arena, scanner->at, (size_t)(scanner->end - scanner->at));
	if (!event_name_check(query->event, scanner->error))
		return scan_fail(scanner, "%s", scanner->error->text);
	scanner->at = scanner->end;
	return true;
}

bool field_name_is_reserved(const char *name)
{
	static const char *const reserved[] = {
		"common_type", "common_flags", "common_preempt_count", "common_pid",
		"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
	};

	for (size_t i = 0; i < COUNT_OF(reserved); i++) {
		if (str_equal(name, reserved[i]))
			return true;
	}
	return false;
}
