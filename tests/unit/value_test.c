/* From a variable's location and an argument to fields, and from those to readable values. */
#include "fs/event/spelling.h"
#include "fs/explain/errnos.h"
#include "fs/explain/readable.h"
#include "resolver/value/site_fields.h"
#include "tests/unit/mock_kernel.h"

#define OP(name, ...) ((struct operation){.kind = OP_##name, __VA_ARGS__})
#define IN(dwarf_register) OP(IN_REGISTER, .number = (dwarf_register))
#define AT(dwarf_register, bytes) OP(REGISTER_PLUS, .number = (dwarf_register), .offset = (bytes))
#define TYPE(type_name, ...) RECORD(.name = (type_name), .link = {__VA_ARGS__})
#define VARIABLE(name, type, ...) add_variable(name, type, ARRAY_OF(struct operation, __VA_ARGS__))

enum {
	LINE = 20,
	PROBED = 2, /* the instruction of that line */
};

static struct {
	struct range code;
	struct debug_ref function;
	struct debug_ref u16, u32, integer, word, be16, be32, sock;
	struct move move;
} scene;

static struct debug_ref pointer_to(struct debug_ref target)
{
	return TYPE(NULL, .tag = TAG_POINTER, .target = target, .size = 8);
}

static void add_member(struct debug_ref record, const char *name, struct debug_ref type,
		       uint64_t bit_offset, uint64_t bit_size)
{
	vec_push(&mock.arena, &record_of(record)->parts,
		 {name, type, bit_offset, .bit_size = bit_size});
}

static struct debug_ref add_variable(const char *name, struct debug_ref type,
				     const struct operation *operations, size_t count)
{
	struct debug_ref ref =
		RECORD(.name = name, .parent = scene.function, .type = type, .line = 11);

	mock_stay(ref, (struct moment){nth(scene.code, PROBED), 0},
		  (struct moment){scene.code.end, 0}, operations, count);
	return ref;
}

static void add_types(void)
{
	struct debug_ref common = TYPE("sock_common", .tag = TAG_STRUCT, .size = 8);

	scene.u16 = TYPE("unsigned short", .tag = TAG_UNSIGNED, .size = 2);
	scene.u32 = TYPE("unsigned int", .tag = TAG_UNSIGNED, .size = 4);
	scene.integer = TYPE("int", .tag = TAG_SIGNED, .size = 4);
	scene.word = TYPE("unsigned long", .tag = TAG_UNSIGNED, .size = 8);
	scene.be16 = TYPE("__be16", .tag = TAG_TYPEDEF, .target = scene.u16);
	scene.be32 = TYPE("__be32", .tag = TAG_TYPEDEF, .target = scene.u32);
	scene.sock = TYPE("sock", .tag = TAG_STRUCT, .size = 32);
	add_member(common, "skc_daddr", scene.be32, 0, 0);
	add_member(common, "skc_dport", scene.be16, 32, 0);
	add_member(common, "skc_state", scene.u16, 48, 0);
	add_member(scene.sock, "__sk_common", common, 0, 0);
	add_member(scene.sock, "sk_peer", pointer_to(scene.sock), 64, 0);
	add_member(scene.sock, "sk_stamp", scene.word, 128, 0);
	add_member(scene.sock, "sk_kind", scene.u32, 192 + 3, 4);
	add_member(scene.sock, "sk_bias", scene.integer, 192 + 8, 5);
}

/* A function that has changed x1 before the probed line, and `sk` in x0. */
static int set_scene(void **state)
{
	mock_setup(state);
	scene.code = CODE("f", ADD(SP, SP, 0), MOV(1, 7), MOV(9, 0), STR(9, SP, 24), RET);
	scene.function = RECORD(.name = "f", .code = scene.code, .line = 10);
	scene.move = (struct move){0};
	mock_row(scene.code.start, 10, 5, true);
	mock_statement(nth(scene.code, PROBED), LINE, 2);
	add_types();
	VARIABLE("sk", pointer_to(scene.sock), IN(0));
	return 0;
}

static struct field field_at(enum spot_kind kind, const char *list)
{
	if (!mock.debug)
		mock_open();
	struct body *body = mock_body(scene.code);
	uint64_t address = nth(scene.code, kind == SPOT_LINE ? PROBED : 0);
	struct spot spot = {kind, {address, 0}, .copy = body_located_copy(body, 0), .line = LINE};
	struct error error;
	struct vantage vantage = {
		.image = &mock.image,
		.debug = mock.debug,
		.rules = mock.rules,
		.dialect = &tracefs_dialect,
		.body = body,
		.spot = &spot,
		.address = address,
		.move = scene.move,
		.detail = DETAIL_FULL,
		.arena = &mock.arena,
		.scratch = &mock.arena,
		.error = &error,
	};
	struct query query = {0};
	struct site site = {0};

	assert_true(parse_argument_list(list, &query, &mock.arena, &error));
	site_fill(&vantage, &query.request, NULL, &(struct argument_record){0}, &site);
	assert_true(site.fields.count);
	assert_int_equal(site_is_given(&site), site.fields.items->fetch || *list == '+');
	return *vec_last(&site.fields);
}

/* The last field of an argument as NAME=FETCH:TYPE, or the reason why there is none. */
static const char *given(const char *argument)
{
	struct field field = field_at(SPOT_LINE, argument);
	AUTO_TEXT struct text text = {0};

	if (!field.fetch)
		return field.note;
	field_spell(&field, &text);
	return arena_printf(&mock.arena, "%s=%s", field.name, text.bytes);
}

static const char *readable(struct field field, const char *printed)
{
	AUTO_TEXT struct text text = {0};

	readable_add(&(struct target){.image = &mock.image}, &field, printed, 0x1000, true, &text);
	return arena_strdup(&mock.arena, text_string(&text));
}

static const char *shown(const char *argument, const char *printed)
{
	return readable(field_at(SPOT_LINE, argument), printed);
}

static void a_location_becomes_a_fetch(void **state)
{
	(void)state;
	VARIABLE("held", scene.integer, IN(3));
	VARIABLE("spilled", scene.u16, AT(SP, 16));
	VARIABLE("constant", scene.integer, OP(CONSTANT, .number = (uint64_t)-22), OP(IS_VALUE));
	VARIABLE("indirect", scene.word, AT(2, 8), OP(LOAD, .number = 64), OP(ADD, .offset = 24));
	VARIABLE("upper", scene.u32, AT(4, 0), OP(CONSTANT, .number = 32), OP(SHIFT_RIGHT),
		 OP(IS_VALUE));
	assert_string_equal(given("held"), "held=%x3:s32");
	assert_string_equal(given("spilled"), "spilled=+16(%sp):u16");
	assert_string_equal(given("constant"), "constant=\\-22:s32");
	assert_string_equal(given("indirect"), "indirect=+24(+8(%x2)):u64");
	assert_string_equal(given("upper"), "upper=%x4:b32@32/64");
}

static void what_a_fetch_cannot_say_is_refused(void **state)
{
	(void)state;
	VARIABLE("next", scene.word, AT(3, 1), OP(IS_VALUE));
	VARIABLE("sum", scene.word, AT(3, 0), AT(4, 0), OP(PLUS), OP(IS_VALUE));
	VARIABLE("below", scene.word, AT(SP, -8));
	VARIABLE("broken", scene.word, OP(PLUS));
	assert_contains(given("next"), "cannot add");
	assert_contains(given("+sum"), "computed");
	assert_contains(given("below"), "not on the stack");
	assert_contains(given("broken"), "malformed");
}

static void an_old_kernel_takes_no_constant(void **state)
{
	(void)state;
	VARIABLE("constant", scene.integer, OP(CONSTANT, .number = 5), OP(IS_VALUE));
	mock_open_as("5.3.0");
	assert_contains(given("constant"), "takes no constants");
}

static void the_view_chooses_the_stay(void **state)
{
	struct debug_ref ref = RECORD(.name = "n", .parent = scene.function, .type = scene.word);
	uint64_t address = nth(scene.code, PROBED);

	(void)state;
	mock_stay(ref, (struct moment){address, 1}, (struct moment){scene.code.end, 0}, &IN(6), 1);
	mock_stay(ref, (struct moment){address, 0}, (struct moment){address, 1}, &IN(5), 1);
	assert_string_equal(given("n"), "n=%x5:u64");
}

static void the_code_can_disprove_a_location(void **state)
{
	(void)state;
	VARIABLE("kept", scene.word, OP(ENTRY_REGISTER, .number = 2), OP(IS_VALUE));
	VARIABLE("lost", scene.word, OP(ENTRY_REGISTER, .number = 1), OP(IS_VALUE));
	VARIABLE("early", scene.word, AT(SP, 24));
	assert_string_equal(given("kept"), "kept=%x2:u64");
	assert_contains(given("lost"), "has been reused");
	assert_contains(given("early"), "filled only after");
}

static void a_moved_probe_lacks_what_changed_on_the_way(void **state)
{
	(void)state;
	VARIABLE("changed", scene.word, IN(3));
	scene.move = (struct move){true, true, {.registers = 1 << 3, .memory = true}};
	assert_string_equal(given("sk"), "sk=%x0:x64");
	assert_contains(given("changed"), "had to be moved");
	assert_contains(given("sk.sk_stamp"), "had to be moved");
}

static void members_are_followed_through_pointers_and_pieces(void **state)
{
	struct debug_ref pair = TYPE("pair", .tag = TAG_STRUCT, .size = 16);

	(void)state;
	add_member(pair, "low", scene.word, 0, 0);
	add_member(pair, "high", scene.word, 64, 0);
	VARIABLE("pair", pair, OP(PIECE, .number = 64), IN(7), OP(PIECE, .number = 64));
	assert_string_equal(given("n=sk.sk_peer->sk_stamp"), "n=+16(+8(%x0)):u64");
	assert_string_equal(given("n=sk[2].sk_stamp:x16"), "n=+80(%x0):x16");
	assert_string_equal(given("n=((struct pair *)sk).high"), "n=+8(%x0):u64");
	assert_string_equal(given("sk.sk_kind"), "sk_sk_kind=+24(%x0):b4@3/8");
	assert_string_equal(given("sk.sk_bias"), "sk_sk_bias_bits=+25(%x0):b5@0/8");
	assert_string_equal(given("pair.high"), "pair_high=%x7:u64");
	assert_contains(given("pair.low"), "optimised out");
}

static void a_near_name_is_found_among_nested_members(void **state)
{
	(void)state;
	assert_contains(given("sk.sk_state"), "did you mean '__sk_common.skc_state'?");
	assert_contains(given("sk.sk_stomp"), "did you mean 'sk_stamp'?");
}

static void an_address_is_given_where_nothing_must_be_added(void **state)
{
	(void)state;
	assert_string_equal(given("&sk.__sk_common"), "sk___sk_common_addr=%x0:x64");
	assert_string_equal(given("n=&sk.sk_peer.__sk_common.skc_daddr"), "n=+8(%x0):x64");
	assert_string_equal(given("n=((struct sock *)&sk.sk_stamp).sk_peer"), "n=+24(%x0):x64");
	assert_string_equal(field_at(SPOT_LINE, "&sk.__sk_common").c_type, "struct sock_common *");
	assert_contains(given("&sk.sk_stamp"), "a pointer +16, and a probe cannot add");
	assert_contains(given("&sk"), "not in memory");
	assert_contains(given("&sk.sk_kind"), "a bitfield has no address");
}

static void a_number_in_memory_can_be_read_as_its_bytes(void **state)
{
	(void)state;
	VARIABLE("held", scene.u32, IN(3));
	assert_string_equal(given("n=sk.__sk_common.skc_dport:u8[2]"), "n=+4(%x0):u8[2]");
	assert_contains(given("sk.__sk_common.skc_dport:u8[4]"), "only 2 bytes");
	assert_contains(given("sk.__sk_common.skc_dport:string"), "neither a pointer nor an array");
	assert_contains(given("held:u8[4]"), "not in memory");
	/* A word may be an address. */
	assert_string_equal(given("n=sk.sk_stamp:u8[8]"), "n=+0(+16(%x0)):u8[8]");
	assert_true(field_at(SPOT_LINE, "sk.sk_stamp:u8[8]").is_doubtful);
	assert_string_equal(given("n=&sk.sk_stamp:u8[8]"), "n=+16(%x0):u8[8]");
}

static void network_numbers_are_shown_in_their_own_order(void **state)
{
	struct debug_ref in6_addr = TYPE("in6_addr", .tag = TAG_STRUCT, .size = 16);

	(void)state;
	VARIABLE("protocol", TYPE("proto_t", .tag = TAG_TYPEDEF, .target = scene.be16), IN(3));
	VARIABLE("length", TYPE("__le32", .tag = TAG_TYPEDEF, .target = scene.u32), IN(4));
	VARIABLE("dma_addr", scene.be32, IN(5));
	VARIABLE("peer", pointer_to(in6_addr), IN(6));
	assert_string_equal(shown("sk.__sk_common.skc_daddr", "16777343"), "127.0.0.1");
	assert_string_equal(shown("sk.__sk_common.skc_daddr:x8[4]", "{0xa,0x0,0x2,0xf}"),
			    "10.0.2.15");
	assert_string_equal(shown("sk.__sk_common.skc_daddr:u16", "127"), "127");
	assert_string_equal(shown("sk.__sk_common.skc_dport", "20480"), "80");
	assert_string_equal(shown("protocol:x", "0x8"), "be16(0x800)");
	assert_string_equal(shown("length", "512"), "512");
	assert_string_equal(shown("dma_addr", "1"), "1 (1.0.0.0?)");
	assert_string_equal(shown("peer:x32[4]", "{0x80fe,0x0,0x0,0x1000000}"), "fe80::1");

	mock.image.big_endian = true;
	assert_string_equal(shown("sk.__sk_common.skc_daddr", "2130706433"), "127.0.0.1");
	assert_string_equal(shown("sk.__sk_common.skc_dport", "80"), "80");
	assert_string_equal(shown("length", "131072"), "le32(512)");
}

static void an_errno_is_named_as_surely_as_it_is_one(void **state)
{
	(void)state;
	record_of(scene.function)->type = scene.integer;
	VARIABLE("err", scene.integer, IN(3));
	VARIABLE("copied", scene.integer, IN(4));
	record_of(VARIABLE("dfd", scene.integer, IN(5)))->is_parameter = true;
	assert_string_equal(readable(field_at(SPOT_RETURN, "ret"), "-22"), "-EINVAL");
	assert_string_equal(shown("err:x", "0xfffffdfb"), "-EPROBE_DEFER");
	assert_string_equal(shown("err", "-1"), "-1 (-EPERM)");
	assert_string_equal(shown("err", "22"), "22");
	assert_string_equal(shown("err", "-4000"), "-4000");
	assert_string_equal(shown("copied", "-14"), "-14 (-EFAULT?)");
	assert_string_equal(shown("dfd", "-100"), "-100");
}

static void pointers_and_bools_are_shown_as_c_has_them(void **state)
{
	(void)state;
	VARIABLE("handler", pointer_to(TYPE(NULL, .tag = TAG_FUNCTION)), IN(3));
	VARIABLE("is_set", TYPE("_Bool", .tag = TAG_UNSIGNED, .size = 1), IN(4));
	assert_string_equal(shown("sk", "0xfffffffffffffffe"), "ERR_PTR(-ENOENT)");
	assert_string_equal(shown("sk", "0x0"), "NULL");
	assert_string_equal(shown("sk", "0xffff800008011004"), "0xffff800008011004");
	assert_string_equal(shown("handler", "0xffff800008011004"), "f");
	assert_string_equal(shown("handler", "0xffff800008011008"), "0xffff800008011008");
	assert_string_equal(shown("is_set", "1"), "true");
	assert_string_equal(shown("is_set", "2"), "2");
}

static struct debug_ref add_enum(const struct enumerator *enumerators, size_t count)
{
	return RECORD(.link = {.tag = TAG_ENUM, .target = scene.integer, .size = 4},
		      .enumerators = {
			      arena_copy(&mock.arena, enumerators, count, sizeof(*enumerators)),
			      count, count});
}

static void enumerators_are_shown_only_if_they_are_exact(void **state)
{
	(void)state;
	VARIABLE("step",
		 add_enum(ARRAY_OF(struct enumerator, {"BAD", (uint64_t)-1, true},
				   {"ONE", 1, false}, {"TWO", 2, false})),
		 IN(3));
	VARIABLE("flags",
		 add_enum(ARRAY_OF(struct enumerator, {"READ", 1, false}, {"WRITE", 2, false},
				   {"SYNC", 8, false})),
		 IN(4));
	assert_string_equal(shown("step", "2"), "TWO");
	assert_string_equal(shown("step:x", "0xffffffff"), "BAD");
	assert_string_equal(shown("step", "3"), "3");
	assert_string_equal(shown("flags", "9"), "READ|SYNC");
	assert_string_equal(shown("flags", "5"), "5");
}

static void what_is_no_number_stays_text(void **state)
{
	static const char *const texts[] = {
		"(fault)", "", "-", "0x", "{0}", "0z", "99999999999999999999"};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_string_equal(shown("sk", texts[i]), texts[i]);
	assert_string_equal(shown("sk.__sk_common.skc_daddr:u8[4]", "{1,2,3"), "{1,2,3");
	assert_string_equal(shown("sk", "\033[2J"), "?[2J");
}

static void errnos_are_the_targets_own(void **state)
{
	const struct arch *arch;

	(void)state;
	assert_string_equal(errno_name(mock.image.arch, 39), "ENOTEMPTY");
	assert_string_equal(errno_name(mock.image.arch, 11), "EAGAIN");
	assert_int_equal(errno_named(arch_find(EM_MIPS, 8, 0), "ENOTEMPTY"), 93);
	assert_int_equal(errno_named(arch_find(EM_PARISC, 4, 0), "ENOTEMPTY"), 247);
	assert_int_equal(errno_named(arch_find(EM_SPARCV9, 8, 0), "ENOTEMPTY"), 66);
	assert_int_equal(errno_named(arch_find(EM_PPC, 4, 0), "EDEADLOCK"), 58);
	assert_int_equal(errno_named(mock.image.arch, "EPROCLIM"), 0);
	for (size_t i = 0; (arch = arch_at(i)); i++) {
		assert_null(errno_name(arch, 0));
		for (uint32_t number = 1; number <= MAX_ERRNO; number++) {
			const char *name = errno_name(arch, number);

			assert_true(!name || errno_named(arch, name) == number);
		}
	}
}

#define scene_test(test) cmocka_unit_test_setup_teardown(test, set_scene, mock_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_location_becomes_a_fetch),
		scene_test(what_a_fetch_cannot_say_is_refused),
		scene_test(an_old_kernel_takes_no_constant),
		scene_test(the_view_chooses_the_stay),
		scene_test(the_code_can_disprove_a_location),
		scene_test(a_moved_probe_lacks_what_changed_on_the_way),
		scene_test(members_are_followed_through_pointers_and_pieces),
		scene_test(a_near_name_is_found_among_nested_members),
		scene_test(an_address_is_given_where_nothing_must_be_added),
		scene_test(a_number_in_memory_can_be_read_as_its_bytes),
		scene_test(network_numbers_are_shown_in_their_own_order),
		scene_test(an_errno_is_named_as_surely_as_it_is_one),
		scene_test(pointers_and_bools_are_shown_as_c_has_them),
		scene_test(enumerators_are_shown_only_if_they_are_exact),
		scene_test(what_is_no_number_stays_text),
		scene_test(errnos_are_the_targets_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
