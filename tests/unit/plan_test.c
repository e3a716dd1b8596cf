/* The planner, with many points at once. */
#include "fs/event/plan.h"
#include "tests/unit/testing.h"

enum {
	MAX_POINTS = 64
};

static struct {
	struct arena arena;
	struct image image;
	struct abilities abilities;
	struct target target;
	struct query queries[MAX_POINTS];
	struct point points[MAX_POINTS];
	struct answer answers[MAX_POINTS];
	size_t count;
} scene;

static int set_scene(void **state)
{
	(void)state;
	memset(&scene, 0, sizeof(scene));
	scene.image.word_size = 8;
	scene.abilities.shared_events = true;
	scene.target =
		(struct target){.image = &scene.image, .abilities = &scene.abilities, .group = "g"};
	return 0;
}

static int clear_scene(void **state)
{
	(void)state;
	arena_release(&scene.arena);
	return 0;
}

/* `event` may be NULL. */
static struct point *add_point(const char *function, const char *event, enum probe_kind kind)
{
	size_t i = scene.count++;

	scene.queries[i] = (struct query){
		.request = {.kind = kind == PROBE_RETURN ? POINT_RETURN : POINT_ENTRY,
			    .function = function},
		.event = event,
	};
	scene.points[i].kind = kind;
	scene.answers[i] =
		(struct answer){&scene.target, &scene.queries[i], &scene.points[i], &scene.arena};
	return &scene.points[i];
}

/* With a field for each letter. A capital one cannot be had. */
static struct site *add_site(struct point *point, uint64_t offset, const char *letters)
{
	static const struct fetch x0 = {.base = FETCH_REGISTER, .name = "x0"};
	struct site site = {.place = {"f", offset, false}};

	for (; *letters; letters++)
		vec_push(&scene.arena, &site.fields,
			 {.name = arena_strndup(&scene.arena, letters, 1),
			  .fetch = *letters >= 'a' ? &x0 : NULL,
			  .cast = {.kind = CAST_UNSIGNED, .bits = 8}});
	vec_push(&scene.arena, &point->sites, site);
	return vec_last(&point->sites);
}

static probe_vec plan(const struct budget *budget)
{
	return plan_probes((struct answers){scene.answers, scene.count}, budget);
}

static const char *events_of(const struct budget *budget)
{
	probe_vec probes = plan(budget);
	AUTO_TEXT struct text text = {0};

	vec_each(probe, &probes)
		text_printf(&text, "%s%s", text.length ? " " : "", probe->event);
	return arena_strdup(&scene.arena, text_string(&text));
}

static void probes_share_an_event_if_their_fields_agree(void **state)
{
	struct point *first = add_point("f", NULL, PROBE_INSTRUCTION);

	(void)state;
	add_site(first, 0, "ab");
	add_site(first, 4, "aB");
	add_site(first, 8, "ab");
	add_site(add_point("other", "f", PROBE_INSTRUCTION), 12, "a");
	add_site(add_point("other", NULL, PROBE_INSTRUCTION), 16, "ab");
	assert_string_equal(events_of(&tracefs_budget), "f f__2 f f__2 other");
	assert_string_equal(probe_line(&plan(&tracefs_budget).items[1]), "p:g/f__2 f+4 a=%x0:u8");
	scene.abilities.shared_events = false;
	assert_string_equal(events_of(&tracefs_budget), "f f__2 f__3 f__4 other");
}

static void a_repeat_or_another_kind_gets_an_event_of_its_own(void **state)
{
	(void)state;
	add_site(add_point("f", "mine", PROBE_INSTRUCTION), 0, "a");
	add_site(add_point("f", "mine", PROBE_INSTRUCTION), 0, "a");
	add_site(add_point("f", "mine", PROBE_RETURN), 0, "a");
	assert_string_equal(events_of(&tracefs_budget), "mine mine__2 mine__3");
}

static void a_numbered_name_does_not_take_one_that_was_chosen(void **state)
{
	struct point *first = add_point("f", "mine", PROBE_INSTRUCTION);

	(void)state;
	add_site(first, 0, "a");
	add_site(first, 4, "b");
	add_site(add_point("f", "mine__2", PROBE_INSTRUCTION), 8, "c");
	probe_vec probes = plan(&tracefs_budget);

	assert_string_not_equal(probes.items[1].event, probes.items[2].event);
}

static void only_boot_takes_init_code(void **state)
{
	struct budget boot = tracefs_budget;

	(void)state;
	boot.is_for_boot = true;
	add_site(add_point("lasting", NULL, PROBE_INSTRUCTION), 0, "");
	site_omit(add_site(add_point("setup", NULL, PROBE_INSTRUCTION), 4, ""), OMISSION_AFTER_BOOT,
		  "");
	site_omit(add_site(add_point("banned", NULL, PROBE_INSTRUCTION), 8, ""), OMISSION_VERDICT,
		  "");
	assert_string_equal(events_of(&tracefs_budget), "lasting");
	assert_string_equal(events_of(&boot), "lasting setup");
}

static void fields_are_cut_to_the_budget_and_named(void **state)
{
	struct budget budget = tracefs_budget;
	string_vec lines = {0};

	(void)state;
	budget.field_limit = 2;
	add_site(add_point("f", NULL, PROBE_INSTRUCTION), 0, "aBcde");
	probe_vec probes = plan(&budget);

	assert_string_equal(probes.items->fields, " a=%x0:u8 c=%x0:u8");
	explain_cuts(scene.answers, &probes, "kprobe", "the limit", &lines);
	assert_int_equal(lines.count, 1);
	assert_contains(lines.items[0], "need: d, e");
}

static void any_plan_keeps_its_budget_and_its_events_apart(void **state)
{
	static const char *const names[] = {"e",
					    "e__2",
					    "e__2__2",
					    "e__3",
					    "a_name_that_is_too_long_for_the_budget",
					    "a_name_that_is_too_long_for_the_budget_too"};
	static const char *const fields[] = {"", "a", "b", "aB", "abcdefghijklmnop"};
	const struct budget budget = {24, 8, 90, .is_for_lines = true};
	uint64_t seed = 11;

	(void)state;
	for (size_t i = 0; i < MAX_POINTS; i++) {
		struct point *point = add_point("f", random_of(&seed, names), PROBE_INSTRUCTION);

		for (size_t left = 1 + random_below(&seed, 3); left--;)
			add_site(point, 4 * random_below(&seed, 4), random_of(&seed, fields));
	}
	probe_vec probes = plan(&budget);

	vec_each(probe, &probes) {
		assert_true(strlen(probe->event) <= budget.name_limit);
		assert_true(strlen(probe_line(probe)) <= budget.length_limit);
		for (const struct probe *other = probes.items; other < probe; other++) {
			bool is_shared = str_equal(other->event, probe->event);

			assert_int_equal(is_shared, other->event_number == probe->event_number);
			assert_true(!is_shared || str_equal(other->fields, probe->fields));
			assert_true(!is_shared || !str_equal(other->place, probe->place));
		}
	}
}

#define scene_test(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(probes_share_an_event_if_their_fields_agree),
		scene_test(a_repeat_or_another_kind_gets_an_event_of_its_own),
		scene_test(a_numbered_name_does_not_take_one_that_was_chosen),
		scene_test(only_boot_takes_init_code),
		scene_test(fields_are_cut_to_the_budget_and_named),
		scene_test(any_plan_keeps_its_budget_and_its_events_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
