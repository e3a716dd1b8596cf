/* Seeded properties of the two parsers: what is spelled reads back, the same in both. */
#include "tests/unit/testing.h"

#include "fs/parse/query.h"
#include "resolver/base/text.h"

enum {
	CASES = 3000
};

static const char *const words[] = {"a", "count", "f_path", "_x9", "structure", "user", "u8"};

static bool is_function(const void *context, const char *name)
{
	(void)context;
	return str_equal(name, "clone.isra.0");
}

static const struct vocabulary vocabulary = {.is_function = is_function};

static void add_random_step(uint64_t *seed, struct argument *argument, struct text *text,
			    struct arena *arena)
{
	struct step step = {.kind = (enum step_kind)random_below(seed, STEP_CAST + 1)};
	const char *so_far = arena_strdup(arena, text_string(text));

	text_truncate(text, 0);
	if (step.kind == STEP_MEMBER) {
		step.word = random_of(seed, words);
		text_printf(text, "%s%s%s", so_far, random_below(seed, 2) ? "." : "->", step.word);
	} else if (step.kind == STEP_INDEX) {
		step.number = (int64_t)random_below(seed, 200) - 100;
		text_printf(text, "%s[%d]", so_far, (int)step.number);
	} else if (step.kind == STEP_DEREFERENCE) {
		text_printf(text, "(*%s)", so_far);
	} else {
		step.word = random_of(seed, words);
		text_printf(text, "((struct %s *)%s)", step.word, so_far);
	}
	vec_push(arena, &argument->steps, step);
}

static const char *random_argument(uint64_t *seed, struct argument *argument, struct arena *arena)
{
	static const struct {
		const char *text;
		struct cast cast;
	} casts[] = {
		{"", {0}},
		{":u", {.kind = CAST_UNSIGNED}},
		{":s16", {.kind = CAST_SIGNED, .bits = 16}},
		{":x8[12]", {.kind = CAST_HEX, .bits = 8, .count = 12}},
		{":string", {.kind = CAST_STRING}},
		{":symbol", {.kind = CAST_SYMBOL}},
		{":b3@4/32", {CAST_BITFIELD, 32, 3, 4, 0}},
	};
	size_t cast = random_below(seed, COUNT_OF(casts));
	AUTO_TEXT struct text value = {0};

	argument->word = random_of(seed, words);
	argument->name = random_below(seed, 2) ? "named" : NULL;
	argument->is_optional = random_below(seed, 2);
	argument->is_user = random_below(seed, 2);
	argument->cast = casts[cast].cast;
	text_add(&value, argument->word);
	for (size_t steps = random_below(seed, 6); steps; steps--)
		add_random_step(seed, argument, &value, arena);
	return arena_printf(arena, "%s%s%s%s%s", argument->is_optional ? "+" : "",
			    argument->name ? "named=" : "", value.bytes, casts[cast].text,
			    argument->is_user ? "@user" : "");
}

static void assert_same_word(const char *actual, const char *expected)
{
	assert_string_equal(actual ? actual : "(none)", expected ? expected : "(none)");
}

static void assert_only_argument(const struct request *request, const struct argument *expected)
{
	assert_int_equal(request->arguments.count, 1);
	vec_each(actual, &request->arguments) {
		assert_same_word(actual->word, expected->word);
		assert_same_word(actual->name, expected->name);
		assert_int_equal(actual->is_optional, expected->is_optional);
		assert_int_equal(actual->is_user, expected->is_user);
		assert_memory_equal(&actual->cast, &expected->cast, sizeof(actual->cast));
		assert_int_equal(actual->steps.count, expected->steps.count);
		for (size_t i = 0; i < MIN(actual->steps.count, expected->steps.count); i++) {
			assert_int_equal(actual->steps.items[i].kind,
					 expected->steps.items[i].kind);
			assert_int_equal(actual->steps.items[i].number,
					 expected->steps.items[i].number);
			assert_same_word(actual->steps.items[i].word,
					 expected->steps.items[i].word);
		}
	}
}

static void an_argument_reads_back_in_both_spellings(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < CASES; i++) {
		AUTO_ARENA struct arena arena = {0};
		struct argument expected = {0};
		const char *text = random_argument(&seed, &expected, &arena);
		struct query listed = {0};
		struct query spoken = {0};
		struct error error = {0};

		parse_argument_list(text, &listed, &arena, &error);
		parse_probe(arena_printf(&arena, "f %s", text), &vocabulary, &spoken, &arena,
			    &error);
		assert_string_equal(error.text, "");
		assert_only_argument(&listed.request, &expected);
		assert_only_argument(&spoken.request, &expected);
	}
}

static void a_place_reads_back_whatever_its_blanks(void **state)
{
	static const char *const blanks[] = {"", " ", "\t", "  \r"};
	static const char *const functions[] = {"vfs_read", "_f9", "clone.isra.0"};
	static const char *const files[] = {NULL, "open.c", "fs/a-b.c"};
	uint64_t seed = 2;

	(void)state;
	for (size_t i = 0; i < CASES; i++) {
		AUTO_ARENA struct arena arena = {0};
		unsigned number = (unsigned)random_below(&seed, 100000);
		const char *const positions[] = {
			[POINT_ENTRY] = "",
			[POINT_RETURN] = "%return",
			[POINT_LINE] = arena_printf(&arena, ":%u", number),
			[POINT_OFFSET] = arena_printf(&arena, number % 2 ? "+%u" : "+%#x", number),
			[POINT_PATTERN] = ";*a=b@c*",
		};
		size_t kind = random_below(&seed, COUNT_OF(positions));
		const char *function = random_of(&seed, functions);
		const char *file = random_of(&seed, files);
		const char *event = random_below(&seed, 2) ? "name" : NULL;
		const char *before = random_of(&seed, blanks);
		struct query query = {0};
		struct error error;

		if (!positions[kind])
			continue;
		assert_true(parse_probe(arena_printf(&arena, "%s%s%s%s%s%s%s", before,
						     event ? "group:name=" : "", function,
						     file ? "@" : "", file ? file : "",
						     positions[kind], random_of(&seed, blanks)),
					&vocabulary, &query, &arena, &error));
		assert_int_equal(query.request.kind, kind);
		assert_same_word(query.request.function, function);
		assert_same_word(query.request.file, file);
		assert_same_word(query.event, event);
		assert_int_equal(query.request.line, kind == POINT_LINE ? number : 0);
		assert_int_equal(query.request.offset, kind == POINT_OFFSET ? number : 0);
	}
}

static void a_mistake_is_pointed_at(void **state)
{
	uint64_t seed = 3;
	size_t refusals = 0;

	(void)state;
	for (size_t i = 0; i < CASES; i++) {
		AUTO_ARENA struct arena arena = {0};
		struct argument argument = {0};
		char *text = arena_strdup(&arena, random_argument(&seed, &argument, &arena));
		size_t at = random_below(&seed, strlen(text));
		struct error error;

		text[at] = random_of(&seed, "()[],:@%$*->=#\"");
		if (parse_argument_list(text, &(struct query){0}, &arena, &error))
			continue;
		refusals++;
		assert_int_equal(error.code, ENOENT);
		assert_non_null(strstr(error.text, "<HERE>"));
	}
	assert_true(refusals > CASES / 2);
}

static void limits_are_stated(void **state)
{
	static const char *const cases[][3] = {
		{"", "(", "nest at most 32"},
		{"a", ".b", "at most 32 steps"},
		{"a", ",a", "at most 128 arguments"},
		{"a", "_far_too_long_for_any_request", "may have 4095 characters"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_ARENA struct arena arena = {0};
		AUTO_TEXT struct text text = {0};
		struct error error;

		for (text_add(&text, cases[i][0]); text.length < 200 * strlen(cases[i][1]);)
			text_add(&text, cases[i][1]);
		assert_false(parse_argument_list(text.bytes, &(struct query){0}, &arena, &error));
		assert_non_null(strstr(error.text, cases[i][2]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_argument_reads_back_in_both_spellings),
		cmocka_unit_test(a_place_reads_back_whatever_its_blanks),
		cmocka_unit_test(a_mistake_is_pointed_at),
		cmocka_unit_test(limits_are_stated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
