/* The tree's small parts: ids, names, the cache and padding. */
#include "tests/unit/testing.h"

#include <limits.h>

#include "fs/event/padding.h"
#include "fs/shelf/numbering.h"
#include "fs/tree/cache.h"
#include "fs/tree/content.h"
#include "fs/tree/entry_names.h"
#include "resolver/resolver.h"

enum {
	CASES = 2000
};

static void any_node_survives_packing(void **state)
{
	uint64_t seed = 3;

	(void)state;
	assert_int_equal(node_pack((struct node){.kind = NODE_ROOT}), ROOT_ID);
	for (uint64_t i = 0; i < CASES; i++) {
		enum node_kind kind = (enum node_kind)random_below(&seed, NODE_KIND_COUNT);
		bool is_line = kind == NODE_LINE || kind == NODE_FILE_LINE;
		struct node node = {
			.kind = kind,
			.leaf = (uint32_t)random_below(
				&seed, 1 + (is_line ? MAX_LINE_LEAVES : MAX_LEAVES)),
			.image = (uint32_t)random_below(&seed, MAX_IMAGES),
			.is_definition = kind != NODE_FILE_LINE && random_below(&seed, 2),
			.subject = (uint32_t)random_below(&seed, MAX_SUBJECTS),
			.line = (uint32_t)random_below(&seed,
						       is_line ? MAX_LINES : MAX_FOLDER_DEPTH + 1),
		};
		struct node back = node_unpack(node_pack(node));

		assert_true(back.kind == node.kind && back.leaf == node.leaf &&
			    back.image == node.image && back.is_definition == node.is_definition &&
			    back.subject == node.subject && back.line == node.line);
		assert_int_equal(node_unpack(unlisted_id(node_pack(node), "name")).kind,
				 NODE_UNLISTED);
	}
}

static void any_words_make_a_name_that_leads_back(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (uint32_t i = 0; i < CASES; i++) {
		AUTO_ARENA struct arena arena = {0};
		size_t length = random_below(&seed, i % 10 ? 5 : 400);
		char *words = arena_alloc(&arena, length + 1, 1);

		while (length--)
			words[length] = "a./%2F~7\n"[random_below(&seed, i % 20 ? 9 : 3)];
		const char *name = listed_name(words, i, &arena);

		assert_in_range(strlen(name), 1, NAME_MAX);
		assert_null(strpbrk(name, "/\n"));
		assert_false(str_equal(name, ".") || str_equal(name, ".."));
		if (number_in_name(name) != NO_INDEX)
			assert_int_equal(number_in_name(name), i);
		else
			assert_string_equal(decoded_name(name, &arena), words);
	}
}

static bool make_kilobyte(void *made, void *content, struct error *error)
{
	(void)error;
	++*(size_t *)made;
	text_repeat(&((struct content *)content)->text, 'x', 1024);
	return true;
}

static size_t weigh(void *content)
{
	return content_trim(content);
}

static void release(void *content)
{
	content_release(content);
}

static bool is_kept(struct cache *cache, node_id id)
{
	struct error error;
	const struct content *content = cache_hold(cache, id, NULL, NULL, &error);

	if (content)
		cache_let_go(cache, content);
	return content;
}

static void the_cache_keeps_what_is_held_or_recent_within_its_budget(void **state)
{
	static const struct cache_type type = {sizeof(struct content), 10240, true, weigh, release};
	struct cache *cache = cache_create(&type);
	size_t made = 0;
	size_t kept = 0;
	const struct content *held = cache_hold(cache, 1, make_kilobyte, &made, NULL);

	(void)state;
	for (node_id id = 3; id < 100; id++) {
		cache_let_go(cache, cache_hold(cache, id, make_kilobyte, &made, NULL));
		cache_let_go(cache, cache_hold(cache, 2, make_kilobyte, &made, NULL));
	}
	assert_int_equal(made, 99);
	for (node_id id = 1; id < 100; id++)
		kept += is_kept(cache, id);
	assert_in_range(kept, 5, 10);
	assert_true(is_kept(cache, 1) && is_kept(cache, 2) && is_kept(cache, 99));
	cache_let_go(cache, held);
	cache_destroy(cache);
}

static void padding_keeps_each_line_within_one_write(void **state)
{
	AUTO_TEXT struct text padded = {0};
	uint64_t seed = 2;
	size_t letters = 0;

	(void)state;
	for (size_t i = 0; i < CASES; i++) {
		AUTO_TEXT struct text line = {0};

		text_repeat(&line, 'p',
			    i % 7 ? 1 + random_below(&seed, 300)
				  : MAX_DEFINITION_LENGTH - random_below(&seed, 3));
		letters += line.length;
		add_padded_lines(&padded, line.bytes);
	}
	for (size_t at = 0, length = 0; at < padded.length; at += length + 1) {
		length = strcspn(padded.bytes + at, "\n");
		letters -= strspn(padded.bytes + at, "p");
		assert_true(length <= MAX_DEFINITION_LENGTH);
		assert_int_equal(at / WRITE_SIZE, (at + length) / WRITE_SIZE);
	}
	assert_int_equal(letters, 0);
}

static void a_number_is_not_lent_again_while_it_is_referred_to(void **state)
{
	AUTO_FREE struct numbering *numbering = xcalloc(1, sizeof(*numbering));
	struct borrower gone = {.seed = 1};
	struct borrower idle = {.seed = 2};
	struct borrower greedy = {.seed = 3};
	uint32_t held = numbering_lend(numbering, &gone, 70);
	uint32_t forgotten = numbering_lend(numbering, &idle, 5);
	uint32_t own;

	(void)state;
	numbering_count(numbering, held, 1);
	numbering_take_back(numbering, &gone);
	for (uint32_t i = 0; i < NUMBER_BLOCKS - 2; i++) {
		uint32_t number = numbering_lend(numbering, &greedy, i * NUMBERS_IN_BLOCK + 1);

		assert_ptr_equal(numbering_find(numbering, number, &own), &greedy);
		assert_int_equal(own, i * NUMBERS_IN_BLOCK + 1);
		numbering_count(numbering, number, 1);
	}
	assert_null(numbering_find(numbering, held, &own));
	assert_ptr_equal(numbering_find(numbering, forgotten, &own), &greedy);
	assert_int_equal(numbering_lend(numbering, &idle, 5), NO_INDEX);
	numbering_count(numbering, held, -1);
	assert_int_equal(numbering_lend(numbering, &idle, 70), held);
	numbering_take_back(numbering, &idle);
	numbering_take_back(numbering, &greedy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_node_survives_packing),
		cmocka_unit_test(any_words_make_a_name_that_leads_back),
		cmocka_unit_test(the_cache_keeps_what_is_held_or_recent_within_its_budget),
		cmocka_unit_test(a_number_is_not_lent_again_while_it_is_referred_to),
		cmocka_unit_test(padding_keeps_each_line_within_one_write),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
