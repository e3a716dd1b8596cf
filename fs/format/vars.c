/* A row for each variable and site: name, C type, fetch, site and note, with tabs between. */
#include <inttypes.h>

#include "fs/event/spelling.h"
#include "fs/format/format.h"

static void add_cell(struct text *text, const char *cell)
{
	text_add_clean(text, cell ?: "-");
	text_add(text, "\t");
}

/* Members go by their expressions, which is what an argument list takes. */
static const char *row_name(const struct request *request, const struct field *field)
{
	if (!request->list_members || !field->expression || *field->expression == '$')
		return field->name;
	vec_each(argument, &request->arguments) {
		if (argument->name && str_equal(argument->name, field->name))
			return field->name;
	}
	return field->expression;
}

static const char *meaning_note(const struct field_meaning *meaning, struct arena *arena)
{
	AUTO_TEXT struct text note = {0};

	if (meaning->order != ORDER_NATIVE)
		return meaning->order == ORDER_BIG ? "big-endian" : "little-endian";
	vec_each(enumerator, &meaning->enumerators)
		text_printf(&note, "%s %s=%s%" PRIu64,
			    note.length ? "" : "enumerators:", enumerator->name,
			    enumerator->is_negative ? "-" : "",
			    enumerator->is_negative ? -enumerator->value : enumerator->value);
	return note.length ? arena_strdup(arena, note.bytes) : NULL;
}

static void add_note(struct text *text, const struct site *site, const struct field *field,
		     struct arena *arena)
{
	const char *remarks[] = {
		field->note,
		site->moved_from.base ? arena_printf(arena, "the site was moved from %s",
						     place_spelling(&site->moved_from, arena))
				      : NULL,
		!site_is_given_at_boot(site) ? "the site is left out: see why" : NULL,
		meaning_note(field_meaning(field), arena),
	};
	const char *separator = "";

	for (size_t i = 0; i < COUNT_OF(remarks); i++) {
		if (!remarks[i])
			continue;
		text_add(text, separator);
		text_add_clean(text, remarks[i]);
		separator = "; ";
	}
}

static void render(const struct answer *answer, struct text *text)
{
	vec_each(site, &answer->point->sites) {
		const char *label = site_label(site, answer->arena);

		vec_each(field, &site->fields) {
			AUTO_TEXT struct text fetch = {0};

			if (field->fetch)
				field_spell(field, &fetch);
			add_cell(text, row_name(&answer->query->request, field));
			add_cell(text, field->c_type);
			add_cell(text, fetch.bytes);
			add_cell(text, label);
			add_note(text, site, field, answer->arena);
			text_add(text, "\n");
		}
	}
}

const struct format vars_format = {
	.name = "vars",
	.detail = DETAIL_FULL,
	.lists_members = true,
	.render = render,
};
