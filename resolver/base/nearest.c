#include "resolver/base/nearest.h"

#include "resolver/base/text.h"

enum {
	LONGEST_NAME = 96
};

/* Edits between two names, where a swap of neighbours counts as one. */
static size_t edit_distance(const char *left, size_t left_length, const char *right,
			    size_t right_length)
{
	size_t rows[3][LONGEST_NAME + 1];

	for (size_t j = 0; j <= right_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= left_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= right_length; j++) {
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + (left[i - 1] != right[j - 1]));
			if (i > 1 && j > 1 && left[i - 1] == right[j - 2] &&
			    left[i - 2] == right[j - 1])
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[left_length % 3][right_length];
}

void nearest_consider(struct nearest *nearest, const char *name)
{
	nearest_consider_as(nearest, name, name);
}

void nearest_consider_as(struct nearest *nearest, const char *name, const char *spelling)
{
	size_t typed_length = strlen(nearest->typed);
	size_t length = strlen(name);
	size_t limit = nearest->count ? nearest->distance : MIN(1 + typed_length / 4, 3);

	if (MAX(length, typed_length) > LONGEST_NAME ||
	    MAX(length, typed_length) - MIN(length, typed_length) > limit)
		return;
	size_t distance = edit_distance(nearest->typed, typed_length, name, length);

	if (distance > limit)
		return;
	if (distance < limit)
		nearest->count = 0;
	nearest->distance = distance;
	for (size_t i = 0; i < nearest->count; i++) {
		if (str_equal(nearest->names[i], spelling))
			return;
	}
	if (nearest->count < NEAREST_NAMES)
		nearest->names[nearest->count++] = spelling;
}

const char *nearest_question(const struct nearest *nearest, struct arena *arena)
{
	AUTO_TEXT struct text text = {0};

	for (size_t i = 0; i < nearest->count; i++) {
		const char *joint = i + 1 == nearest->count ? " or" : ",";

		text_printf(&text, "%s '%s'", i ? joint : "; did you mean", nearest->names[i]);
	}
	return arena_printf(arena, "%s%s", text_string(&text), nearest->count ? "?" : "");
}
