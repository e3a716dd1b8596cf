#include "fs/tree/content.h"

#include <stdlib.h>

void content_release(struct content *content)
{
	text_release(&content->text);
	free(content->entries.items);
	used_files_release(&content->sources);
}

size_t content_trim(struct content *content)
{
	struct text *text = &content->text;

	if (text->bytes) {
		text->capacity = text->length + 1;
		text->bytes = xrealloc(text->bytes, text->capacity, 1);
	}
	return text->capacity + content->entries.capacity * sizeof(struct entry);
}

void add_entry(struct content *listing, const char *name, struct node child)
{
	vec_push(NULL, &listing->entries, {node_pack(child), listing->text.length});
	text_add_bytes(&listing->text, name, strlen(name) + 1);
}
