#include "resolver/boot/symbol_list.h"

#include <ctype.h>

#include "resolver/base/str.h"

bool take_line(struct bytes *text, struct bytes *line)
{
	if (!text->size)
		return false;
	const uint8_t *end = memchr(text->data, '\n', text->size);
	size_t taken = end ? (size_t)(end - text->data) + 1 : text->size;

	*line = (struct bytes){text->data, taken};
	*text = (struct bytes){text->data + taken, text->size - taken};
	while (line->size && isspace(line->data[line->size - 1]))
		line->size--;
	return true;
}

bool line_is_of(struct bytes *line, const char *module)
{
	const uint8_t *bracket = line->size && line->data[line->size - 1] == ']'
					 ? memrchr(line->data, '[', line->size)
					 : NULL;

	if (!bracket || bracket == line->data)
		return !module;
	size_t length = (size_t)(line->data + line->size - bracket) - 2;

	line->size = (size_t)(bracket - line->data) - 1;
	return module && length == strlen(module) && !memcmp(bracket + 1, module, length);
}

static bool parse_line(struct bytes line, struct listed_symbol *symbol, struct arena *arena)
{
	size_t at = 0;

	for (symbol->address = 0; at < MIN(line.size, 16) && isxdigit(line.data[at]); at++) {
		int digit = tolower(line.data[at]);

		symbol->address =
			symbol->address << 4 | (digit - (isdigit(digit) ? '0' : 'a' - 10));
	}
	if (!at || line.size < at + 4 || line.data[at] != ' ' || line.data[at + 2] != ' ')
		return false;
	symbol->letter = (char)line.data[at + 1];
	symbol->name = arena_strndup(arena, (const char *)line.data + at + 3, line.size - at - 3);
	return true;
}

symbol_list symbol_list_parse(struct bytes text, const char *module, struct arena *arena)
{
	symbol_list list = {0};

	for (struct bytes line; list.count < MAX_LISTED_SYMBOLS && take_line(&text, &line);) {
		struct listed_symbol symbol;

		if (line_is_of(&line, module) && parse_line(line, &symbol, arena))
			vec_push(arena, &list, symbol);
	}
	symbol_list_sort(&list);
	return list;
}

static int compare_listed(const void *left, const void *right)
{
	const struct listed_symbol *a = left;
	const struct listed_symbol *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: strcmp(a->name, b->name);
}

void symbol_list_sort(symbol_list *list)
{
	vec_sort(list, compare_listed);
}

void symbol_list_shift(symbol_list *list, uint64_t distance)
{
	if (!distance)
		return;
	vec_each(symbol, list)
		symbol->address += distance;
	symbol_list_sort(list);
}

const struct listed_symbol *listed_named(const symbol_list *list, const char *name)
{
	vec_each(symbol, list) {
		if (*symbol->name == *name && str_equal(symbol->name, name))
			return symbol;
	}
	return NULL;
}

size_t listed_from(const symbol_list *list, uint64_t address)
{
	return partition_point(list->items, list->count, symbol, symbol->address < address);
}

bool is_listed_at(const symbol_list *list, uint64_t address)
{
	size_t index = listed_from(list, address);

	return index < list->count && list->items[index].address == address;
}

struct range listed_range(const symbol_list *list, const char *start, const char *end)
{
	const struct listed_symbol *first = listed_named(list, start);
	const struct listed_symbol *last = listed_named(list, end);

	return first && last && first->address < last->address
		       ? (struct range){first->address, last->address}
		       : (struct range){0};
}
