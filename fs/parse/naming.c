/* The names that users give to groups and events. */
#include "fs/parse/scanner.h"

const char *group_name_fault(const char *name)
{
	if (!is_identifier(name))
		return "needs letters, digits and '_' only, and no digit first";
	return strlen(name) > MAX_EVENT_NAME ? "may have at most 63 characters" : NULL;
}

const char *event_name_fault(const char *name)
{
	if (equal(name, "enable") || equal(name, "filter"))
		return "cannot be that of a file in the group's folder";
	return group_name_fault(name);
}

bool scan_event_name(struct scanner *scanner, struct query *query)
{
	const char *colon = memchr(scanner->at, ':', (size_t)(scanner->end - scanner->at));
	const char *fault;

	if (colon) {
		query->group =
			arena_strndup(scanner->arena, scanner->at, (size_t)(colon - scanner->at));
		fault = group_name_fault(query->group);
		if (fault)
			return scan_fail(scanner, "a group's name %s", fault);
		scanner->at = colon + 1;
	}
	query->event =
		arena_strndup(scanner->arena, scanner->at, (size_t)(scanner->end - scanner->at));
	fault = event_name_fault(query->event);
	if (fault)
		return scan_fail(scanner, "an event's name %s", fault);
	scanner->at = scanner->end;
	return true;
}
