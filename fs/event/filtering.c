/*
 * The kernel's filters compare a field's raw bits with a plain number. People mean more: a name for
 * the number, a port in the order that they read it, an errno whether it comes in an int or in a
 * pointer. So each FIELD OPERATOR VALUE is rewritten by what its field means, and all that is
 * around those is copied. But what the kernel takes as it stands, and can match, keeps the kernel's
 * meaning: people have such filters in their scripts.
 */
#include "fs/event/filtering.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "fs/explain/errnos.h"
#include "resolver/base/text.h"

enum relation {
	EQUAL,
	UNEQUAL,
	SHARES_BITS,
	/* These go by order. */
	AT_MOST,
	AT_LEAST,
	BELOW,
	ABOVE,
	RELATIONS,
};

static const char *const operators[RELATIONS] = {"==", "!=", "&", "<=", ">=", "<", ">"};

/* The kernel's names for a number in another byte order. */
static const struct conversion {
	const char *name;
	uint8_t size;
	bool is_big_endian;
} conversions[] = {
	{"htons", 2, true},	   {"htonl", 4, true},	      {"cpu_to_be16", 2, true},
	{"cpu_to_be32", 4, true},  {"cpu_to_be64", 8, true},  {"cpu_to_le16", 2, false},
	{"cpu_to_le32", 4, false}, {"cpu_to_le64", 8, false},
};

struct comparison {
	struct filtering *filtering;
	const struct probe *probe;
	struct arena *arena;
	const struct field *field;
	enum relation relation;
	const struct conversion *conversion; /* that is around the value, or NULL */
	const char *word;		     /* the value as it was written */
	uint64_t value;			     /* with its sign extended */
	bool is_negative;
	bool is_stand_in; /* the filter names another field, which the event lacks */
	bool is_address;  /* `value` is an IPv4 address, with its first byte on top */
};

PRINTF(2, 3) static void warn(const struct comparison *comparison, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vec_push(comparison->arena, &comparison->filtering->warnings,
		 arena_vprintf(comparison->arena, format, values));
	va_end(values);
}

static const struct image *image_of(const struct comparison *comparison)
{
	return comparison->probe->answer->target->image;
}

static const struct field *number_field(const struct probe *probe, const char *name)
{
	for (size_t i = 0; i < probe->first_cut; i++) {
		const struct field *field = &probe->site->fields.items[i];

		if (field->fetch && str_equal(field->name, name) && !field->cast.count &&
		    (field->cast.kind <= CAST_HEX || field->cast.kind == CAST_BITFIELD))
			return field;
	}
	return NULL;
}

/* Only a pointer's result comes as `err` too, so at a return either name stands for the other. */
static const struct field *field_meant(const struct probe *probe, const char *name)
{
	const struct field *field = number_field(probe, name);

	if (field || probe->answer->query->request.kind != POINT_RETURN)
		return field;
	if (str_equal(name, "err"))
		return number_field(probe, "ret");
	return str_equal(name, "ret") ? number_field(probe, "err") : NULL;
}

static const struct searched_name *search_image(const struct comparison *comparison,
						const char *name)
{
	struct filtering *filtering = comparison->filtering;
	struct searched_name fresh = {.name = name};
	struct error error;

	vec_each(searched, &filtering->searched) {
		if (str_equal(searched->name, name))
			return searched;
	}
	if (!resolver_enumerator(comparison->probe->answer->target->resolver, name,
				 &fresh.enumerator, &error))
		fresh.failure = arena_strdup(comparison->arena, error.text);
	vec_push(comparison->arena, &filtering->searched, fresh);
	return vec_last(&filtering->searched);
}

/* Without a name, if it means nothing. */
static struct enumerator look_up(const struct comparison *comparison, const char *name)
{
	static const struct enumerator words_of_c[] = {
		{"false", 0, false}, {"true", 1, false}, {"NULL", 0, false}};
	const struct probe *probe = comparison->probe;
	uint32_t error_number = errno_named(image_of(comparison)->arch, name);

	vec_each(enumerator, &field_meaning(comparison->field)->enumerators) {
		if (str_equal(enumerator->name, name))
			return *enumerator;
	}
	for (size_t i = 0; i < COUNT_OF(words_of_c); i++) {
		if (str_equal(words_of_c[i].name, name))
			return words_of_c[i];
	}
	if (error_number && *comparison->word != '-' && str_equal(comparison->field->name, "ret"))
		warn(comparison, "%s is positive, and the kernel's functions return -%s", name,
		     name);
	if (error_number)
		return (struct enumerator){name, error_number, false};
	struct enumerator nearby =
		resolver_enumerator_at(probe->answer->target->resolver, probe->site->address, name);

	if (nearby.name)
		return nearby;
	const struct searched_name *searched = search_image(comparison, name);

	if (!searched->failure)
		return searched->enumerator;
	warn(comparison, "%s", searched->failure);
	return (struct enumerator){0};
}

static bool read_value(struct comparison *comparison)
{
	bool has_minus = *comparison->word == '-';
	const char *rest = comparison->word + has_minus;
	struct enumerator number = {0};
	struct in_addr address;
	char *end;

	if (inet_pton(AF_INET, comparison->word, &address) == 1) {
		comparison->value = ntohl(address.s_addr);
		comparison->is_address = true;
		return comparison->field->cast.bits == 32;
	}
	if (str_is_identifier(rest)) {
		number = look_up(comparison, rest);
	} else if (is_digit(*rest)) {
		errno = 0;
		number.value = strtoull(rest, &end, 0);
		number.name = errno || *end ? NULL : rest;
	}
	comparison->value = has_minus ? -number.value : number.value;
	comparison->is_negative = number.value && has_minus != number.is_negative;
	return number.name;
}

/* A field that holds all of its number can be compared with a negative one by its bits. */
static void add_plain(const struct comparison *comparison, enum relation relation, uint64_t value,
		      bool is_negative, struct text *text)
{
	const struct field *field = comparison->field;
	uint8_t bits = field->cast.bits;

	text_printf(text, "%s %s ", field->name, operators[relation]);
	if (!is_negative)
		text_printf(text, "%" PRIu64, value);
	else if (field->cast.kind != CAST_SIGNED && bits >= 32 &&
		 bits == 8 * field_meaning(field)->size)
		text_printf(text, "0x%" PRIx64, low_bits(value, bits));
	else
		text_printf(text, "%" PRId64, (int64_t)value);
}

/* Each test by order is `FIELD <= bound`, or the opposite of that. */
static uint64_t bound_of(const struct comparison *comparison)
{
	return comparison->value -
	       (comparison->relation == BELOW || comparison->relation == AT_LEAST);
}

static bool is_above_bound(const struct comparison *comparison)
{
	return comparison->relation == ABOVE || comparison->relation == AT_LEAST;
}

static bool tests_for_error_pointers(const struct comparison *comparison)
{
	const struct field *field = comparison->field;
	int64_t bound = (int64_t)bound_of(comparison);

	if ((field_meaning(field)->kind != MEANING_POINTER &&
	     field_meaning(field)->kind != MEANING_FUNCTION) ||
	    image_of(comparison)->kind == IMAGE_PROGRAM ||
	    (comparison->value && !comparison->is_negative))
		return false;
	/* Who bounds a signed one from below tells errors from addresses already. */
	return bound >= -MAX_ERRNO || field->cast.kind != CAST_SIGNED;
}

/* An error pointer counts as its negative errno, and any other but NULL as positive. */
static void add_error_range(const struct comparison *comparison, struct text *text)
{
	uint64_t bound = bound_of(comparison);
	bool is_above = is_above_bound(comparison);

	text_add(text, "(");
	if (!bound) {
		add_plain(comparison, is_above ? UNEQUAL : EQUAL, 0, false, text);
		text_add(text, is_above ? " && (" : " || (");
	}
	add_plain(comparison, is_above ? BELOW : AT_LEAST, (uint64_t)-MAX_ERRNO, true, text);
	text_add(text, is_above ? " || " : " && ");
	add_plain(comparison, is_above ? ABOVE : AT_MOST, bound ?: UINT64_MAX, true, text);
	text_add(text, bound ? ")" : "))");
}

/*
 * Swapped bytes have no order that the kernel could compare by, but it can test bits. A number is
 * above the bound if, at the highest bit in which they differ, it has the 1.
 */
static void add_bitwise_order(const struct comparison *comparison, size_t size, struct text *text)
{
	uint64_t bound = bound_of(comparison);
	size_t lowest = (size_t)__builtin_ctzll(~bound);

	text_add(text, is_above_bound(comparison) ? "" : "!");
	for (size_t bit = 8 * size; bit-- > lowest;) {
		text_add(text, "(");
		add_plain(comparison, SHARES_BITS, swap_bytes(UINT64_C(1) << bit, size), false,
			  text);
		if (bit > lowest)
			text_add(text, bound >> bit & 1 ? " && " : " || ");
	}
	text_repeat(text, ')', 8 * size - lowest);
}

static bool add_swapped(const struct comparison *comparison, size_t size, struct text *text)
{
	const char *name = comparison->field->name;
	uint64_t largest = low_bits(UINT64_MAX, 8 * size);

	if (comparison->is_negative || comparison->value > largest) {
		warn(comparison, "%s has %zu bytes, so it cannot be %s", name, size,
		     comparison->word);
		return false;
	}
	if (comparison->relation < AT_MOST) {
		add_plain(comparison, comparison->relation, swap_bytes(comparison->value, size),
			  false, text);
	} else if (bound_of(comparison) >= largest) {
		/* No number is beyond either end, whatever the order of its bytes. */
		add_plain(comparison, comparison->relation, comparison->value, false, text);
	} else if (size <= sizeof(uint32_t)) {
		add_bitwise_order(comparison, size, text);
	} else {
		warn(comparison,
		     "%s is not in the target's byte order, so '%s' compares swapped bytes", name,
		     operators[comparison->relation]);
		return false;
	}
	return true;
}

static bool add_converted(const struct comparison *comparison, struct text *text)
{
	const struct conversion *conversion = comparison->conversion;
	const struct field *field = comparison->field;

	if (field_meaning(field)->order != ORDER_NATIVE &&
	    field_meaning(field)->size != conversion->size) {
		warn(comparison, "%s has %u bytes, and %s() makes %u", field->name,
		     (unsigned)field_meaning(field)->size, conversion->name, conversion->size);
		return false;
	}
	if (conversion->is_big_endian != image_of(comparison)->big_endian)
		return add_swapped(comparison, conversion->size, text);
	add_plain(comparison, comparison->relation, comparison->value, comparison->is_negative,
		  text);
	return true;
}

/* Whether the kernel takes it as it was written, and some value can match. */
static bool works_as_written(const struct comparison *comparison)
{
	bool is_signed = comparison->field->cast.kind == CAST_SIGNED;
	const char *word = comparison->word;

	return !comparison->is_stand_in && !comparison->conversion && !comparison->is_address &&
	       is_digit(word[is_signed && *word == '-']) &&
	       (is_signed || comparison->value || comparison->relation != BELOW);
}

static void warn_of_swapped_bytes(const struct comparison *comparison)
{
	const struct field *field = comparison->field;
	const char *sign = operators[comparison->relation];
	bool is_big_endian = field_meaning(field)->order == ORDER_BIG;

	if (comparison->relation < AT_MOST
		    ? swap_bytes(comparison->value, field_meaning(field)->size) == comparison->value
		    : !bound_of(comparison))
		return;
	for (size_t i = 0; i < COUNT_OF(conversions); i++) {
		if (conversions[i].size != field_meaning(field)->size ||
		    conversions[i].is_big_endian != is_big_endian)
			continue;
		warn(comparison,
		     "%s is %s-endian, so '%s %s %s' compares swapped bytes: for the number %s, "
		     "write '%s %s %s(%s)'",
		     field->name, is_big_endian ? "big" : "little", field->name, sign,
		     comparison->word, comparison->word, field->name, sign, conversions[i].name,
		     comparison->word);
		return;
	}
}

static void warn_of_error_pointers(const struct comparison *comparison)
{
	const char *name = comparison->field->name;
	AUTO_TEXT struct text text = {0};

	add_error_range(comparison, &text);
	warn(comparison,
	     "%s is a pointer, so '%s %s %s' does not tell errors from addresses: for that, "
	     "write '%s'",
	     name, name, operators[comparison->relation], comparison->word, text_string(&text));
}

/* False, with nothing added, if it is to stay as it was written. */
static bool add_comparison(struct comparison *comparison, struct text *text)
{
	if (!comparison->field || !read_value(comparison))
		return false;
	const struct field_meaning *meaning = field_meaning(comparison->field);
	bool big_endian = image_of(comparison)->big_endian;
	bool is_error_range =
		comparison->relation >= AT_MOST && tests_for_error_pointers(comparison);

	if (works_as_written(comparison)) {
		if (meaning_is_swapped(meaning, big_endian))
			warn_of_swapped_bytes(comparison);
		else if (is_error_range)
			warn_of_error_pointers(comparison);
		return false;
	}
	if (comparison->conversion)
		return add_converted(comparison, text);
	if (meaning_is_swapped(meaning, big_endian))
		return add_swapped(comparison, meaning->size, text);
	if (comparison->is_address && meaning->order == ORDER_NATIVE && !big_endian) {
		warn(comparison,
		     "the type of %s names no byte order, so it is taken to be the network's",
		     comparison->field->name);
		return add_swapped(comparison, sizeof(struct in_addr), text);
	}
	if (is_error_range)
		add_error_range(comparison, text);
	else
		add_plain(comparison, comparison->relation, comparison->value,
			  comparison->is_negative, text);
	return true;
}

static const char *after_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

static const char *after_word(const char *at)
{
	return at + strcspn(at, " \t()&|\"'");
}

/* Takes VALUE or CONVERSION(VALUE), and returns its end. */
static const char *take_value(struct comparison *comparison, const char *start)
{
	const char *end = after_word(start);
	const char *bracket = after_blanks(end);

	comparison->word = arena_strndup(comparison->arena, start, (size_t)(end - start));
	for (size_t i = 0; i < COUNT_OF(conversions) && *bracket == '('; i++) {
		const char *inner = after_blanks(bracket + 1);
		const char *inner_end = after_word(inner);

		if (str_equal(comparison->word, conversions[i].name) &&
		    *after_blanks(inner_end) == ')') {
			comparison->conversion = &conversions[i];
			comparison->word = arena_strndup(comparison->arena, inner,
							 (size_t)(inner_end - inner));
			return after_blanks(inner_end) + 1;
		}
	}
	return end;
}

/* For text that begins with a word. Returns how far it has got. */
static const char *add_term(struct comparison comparison, const char *start, struct text *text)
{
	const char *end = start;

	while (is_word_char(*end) || *end == '.')
		end++;
	const char *sign = after_blanks(end);

	while (comparison.relation < RELATIONS &&
	       !str_starts_with(sign, operators[comparison.relation]))
		comparison.relation++;
	if (comparison.relation < RELATIONS && !str_starts_with(sign, "&&")) {
		const char *name = arena_strndup(comparison.arena, start, (size_t)(end - start));

		comparison.field = field_meant(comparison.probe, name);
		comparison.is_stand_in =
			comparison.field && !str_equal(comparison.field->name, name);
		end = take_value(&comparison,
				 after_blanks(sign + strlen(operators[comparison.relation])));
		if (add_comparison(&comparison, text))
			return end;
	}
	text_add_bytes(text, start, (size_t)(end - start));
	return end;
}

const char *filter_for_probe(struct filtering *filtering, const struct probe *probe)
{
	struct comparison comparison = {
		.filtering = filtering, .probe = probe, .arena = probe->answer->arena};
	AUTO_TEXT struct text text = {0};

	for (const char *at = filtering->filter; *at;) {
		if (is_word_char(*at)) {
			at = add_term(comparison, at, &text);
			continue;
		}
		const char *last = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;
		size_t length = last ? (size_t)(last - at) + 1 : strlen(at);

		text_add_bytes(&text, at, length);
		at += length;
	}
	return arena_strdup(comparison.arena, text_string(&text));
}
