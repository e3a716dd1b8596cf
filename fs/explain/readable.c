#include "fs/explain/readable.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "fs/explain/errnos.h"

struct display {
	const struct target *target;
	const struct field_meaning *meaning;
	const uint64_t *load_offset; /* NULL if it is not known */
	bool is_hex;
};

struct numbers {
	uint64_t items[MAX_ARRAY_LENGTH];
	size_t count;
};

/* Returns where the number ends, or NULL if there is none. */
static const char *parse_number(const char *printed, uint64_t *number)
{
	const char *digits = printed + (*printed == '-');
	char *end;

	if (!is_digit(*digits))
		return NULL;
	errno = 0;
	*number = strtoull(printed, &end, str_starts_with(digits, "0x") ? 16 : 10);
	return errno ? NULL : end;
}

/* "NUMBER", or "{NUMBER,...}" with as many as the cast has. */
static bool parse_numbers(const char *printed, struct cast cast, struct numbers *numbers)
{
	for (numbers->count = 0; numbers->count < MAX(cast.count, 1U); numbers->count++) {
		if (cast.count && *printed++ != (numbers->count ? ',' : '{'))
			return false;
		printed = parse_number(printed, &numbers->items[numbers->count]);
		if (!printed)
			return false;
	}
	return str_equal(printed, cast.count ? "}" : "");
}

static bool add_address(const struct display *display, const struct numbers *numbers,
			struct text *text)
{
	const struct field_meaning *meaning = display->meaning;
	bool is_ipv4 = meaning->kind == MEANING_IPV4;
	uint8_t bytes[sizeof(struct in6_addr)];
	char spelling[INET6_ADDRSTRLEN];
	size_t size = meaning->size;

	if (numbers->count * size != (is_ipv4 ? sizeof(struct in_addr) : sizeof(bytes)))
		return false;
	for (size_t i = 0; i < numbers->count * size; i++) {
		size_t place = display->target->image->big_endian ? size - 1 - i % size : i % size;

		bytes[i] = (uint8_t)(numbers->items[i / size] >> 8 * place);
	}
	text_add(text, inet_ntop(is_ipv4 ? AF_INET : AF_INET6, bytes, spelling, sizeof(spelling)));
	return true;
}

static const char *error_name(const struct display *display, uint64_t number)
{
	int64_t value = sign_extend(number, 8 * (uint64_t)display->meaning->size);

	return value < 0 && value >= -MAX_ERRNO
		       ? errno_name(display->target->image->arch, (uint32_t)-value)
		       : NULL;
}

static const char *function_name(const struct display *display, uint64_t pointer)
{
	const struct target *target = display->target;
	const struct image *image = target->kernel ? resolver_image(target->kernel) : target->image;

	if (!display->load_offset || image->kind == IMAGE_MODULE)
		return NULL;
	uint64_t address = image_wrap(image, pointer - *display->load_offset) &
			   ~(uint64_t)image->arch->has_mode_bit;
	const struct symbol *symbol = symbol_at(&image->symbols, address);

	return symbol && symbol->address == address ? symbol->name : NULL;
}

static bool add_pointer(const struct display *display, uint64_t pointer, struct text *text)
{
	bool is_kernel = display->target->image->kind != IMAGE_PROGRAM;
	const char *error = is_kernel ? error_name(display, pointer) : NULL;
	const char *function =
		display->meaning->kind == MEANING_FUNCTION ? function_name(display, pointer) : NULL;

	if (!pointer)
		text_add(text, "NULL");
	else if (error)
		text_printf(text, "ERR_PTR(-%s)", error);
	else if (function)
		text_add_clean(text, function);
	return !pointer || error || function;
}

/* In a count from 0 or 1, such as A, B, C = 2, an odd value is no union of the others. */
static bool are_flags(const struct field_meaning *meaning, uint64_t bits)
{
	uint64_t all = 0;

	vec_each(enumerator, &meaning->enumerators) {
		uint64_t value = low_bits(enumerator->value, bits);

		if (value & (value - 1))
			return false;
		all |= value;
	}
	return all > 3;
}

static bool add_enumerators(const struct field_meaning *meaning, uint64_t number, struct text *text)
{
	uint64_t bits = 8 * (uint64_t)meaning->size;
	uint64_t left = low_bits(number, bits);
	const char *separator = "";

	vec_each(enumerator, &meaning->enumerators) {
		if (low_bits(enumerator->value, bits) == left) {
			text_add_clean(text, enumerator->name);
			return true;
		}
	}
	if (!left || !are_flags(meaning, bits))
		return false;
	vec_each(enumerator, &meaning->enumerators) {
		if (!(left & enumerator->value))
			continue;
		text_add(text, separator);
		text_add_clean(text, enumerator->name);
		left &= ~enumerator->value;
		separator = "|";
	}
	return !left;
}

/* The number is not the one that the trace has, so it says why: "be16(2048)". */
static bool add_reordered(const struct display *display, uint64_t number, struct text *text)
{
	const struct field_meaning *meaning = display->meaning;

	if (!meaning_is_swapped(meaning, display->target->image->big_endian))
		return false;
	text_printf(text, display->is_hex ? "%ce%u(0x%" PRIx64 ")" : "%ce%u(%" PRIu64 ")",
		    meaning->order == ORDER_BIG ? 'b' : 'l', 8U * meaning->size,
		    swap_bytes(number, meaning->size));
	return true;
}

/* False if it has nothing to say. It may have added some text even so. */
static bool add_number(const struct display *display, uint64_t number, struct text *text)
{
	const struct field_meaning *meaning = display->meaning;
	const char *error;

	switch (meaning->kind) {
	case MEANING_STATUS:
		error = error_name(display, number);
		if (error)
			text_printf(text, "-%s", error);
		return error;
	case MEANING_BOOL:
		text_add(text, number ? "true" : "false");
		return number <= 1;
	case MEANING_ENUM:
		return add_enumerators(meaning, number, text);
	case MEANING_POINTER:
	case MEANING_FUNCTION:
		return add_pointer(display, number, text);
	case MEANING_PORT:
		if (meaning_is_swapped(meaning, display->target->image->big_endian))
			number = swap_bytes(number, meaning->size);
		text_printf(text, "%" PRIu64, number);
		return true;
	default:
		return add_reordered(display, number, text);
	}
}

static bool add_numbers(const struct display *display, const struct numbers *numbers, bool is_array,
			struct text *text)
{
	if (display->meaning->kind == MEANING_IPV4 || display->meaning->kind == MEANING_IPV6)
		return add_address(display, numbers, text);
	if (!is_array)
		return add_number(display, numbers->items[0], text);
	for (size_t i = 0; i < numbers->count; i++) {
		text_add(text, i ? "," : "{");
		if (!add_number(display, numbers->items[i], text))
			return false;
	}
	text_add(text, "}");
	return true;
}

void readable_add(const struct target *target, const struct field *field, const char *printed,
		  uint64_t load_offset, bool load_offset_is_known, struct text *text)
{
	const struct field_meaning *meaning = field_meaning(field);
	struct display display = {target, meaning, load_offset_is_known ? &load_offset : NULL,
				  field->cast.kind == CAST_HEX};
	AUTO_TEXT struct text reading = {0};
	struct numbers numbers;

	if (!meaning->size || !parse_numbers(printed, field->cast, &numbers) ||
	    !add_numbers(&display, &numbers, field->cast.count, &reading)) {
		text_add_clean(text, printed);
		return;
	}
	/* -1 is as often a plain "no" as it is EPERM. */
	if (meaning->is_guess || str_equal(text_string(&reading), "-EPERM"))
		text_printf(text, "%s (%s%s)", printed, text_string(&reading),
			    meaning->is_guess ? "?" : "");
	else
		text_add(text, text_string(&reading));
}
