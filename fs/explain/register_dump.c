#include "fs/explain/register_dump.h"

#include <inttypes.h>

#include "fs/explain/printed.h"
#include "resolver/base/str.h"

#define S390_LABEL "Krnl GPRS:"

enum {
	LONGEST_NAME = 3,
	S390_ROW = 4,
	S390_REGISTERS = 16,
	/* It prints blanks for k0 and k1, which the exception itself has used. */
	MIPS_K0 = 26,
};

static void set_register(struct register_dump *dump, uint64_t number, uint64_t value)
{
	if (number >= DUMPED_REGISTERS)
		return;
	dump->is_mixed |= dump->known >> number & 1;
	dump->known |= UINT32_C(1) << number;
	dump->values[number] = value;
}

/* With fewer digits than a register has, it was cut short. */
static const char *read_word(const struct register_dump *dump, const char *at, uint64_t *value)
{
	const char *end = read_hex(at, value);

	return end && end - at == 2L * dump->image->word_size && (!*end || skip_blanks(end) > end)
		       ? end
		       : NULL;
}

/* Returns how many there were. */
static uint32_t take_row(struct register_dump *dump, const char *at, uint64_t first, uint32_t most)
{
	uint32_t count = 0;

	for (uint64_t value; count < most && (at = read_word(dump, skip_blanks(at), &value));)
		set_register(dump, first + count++, value);
	return count;
}

static bool take_s390_row(struct register_dump *dump, const char *text)
{
	const char *label = strstr(text, S390_LABEL);
	uint32_t first = label ? 0 : dump->next_in_row;
	struct register_dump longer = *dump;

	dump->next_in_row = 0;
	if ((!label && !first) || take_row(&longer, label ? label + strlen(S390_LABEL) : text,
					   first, S390_ROW) != S390_ROW)
		return false;
	*dump = longer;
	dump->next_in_row = (first + S390_ROW) % S390_REGISTERS;
	return true;
}

/* "GPR04: ..." on powerpc, and "$ 4   : ..." on mips. */
static bool take_numbered_row(struct register_dump *dump, const char *text, const char *label)
{
	const char *at = strstr(text, label);
	uint64_t first;

	at = at ? read_decimal(skip_blanks(at + strlen(label)), &first) : NULL;
	if (!at || *skip_blanks(at) != ':' || first >= DUMPED_REGISTERS)
		return false;
	bool has_blanks = dump->image->arch->machine == EM_MIPS && first < MIPS_K0;

	return take_row(dump, skip_blanks(at) + 1, first,
			(has_blanks ? MIPS_K0 : DUMPED_REGISTERS) - (uint32_t)first);
}

static bool is_x86(const struct arch *arch)
{
	return arch->machine == EM_X86_64 || arch->machine == EM_386;
}

static uint16_t register_called(const struct arch *arch, const char *word, size_t length)
{
	char name[LONGEST_NAME + 1] = "";
	const char *own = name;

	if (length < 2 || length > LONGEST_NAME)
		return NO_REGISTER;
	for (size_t i = 0; i < length; i++)
		name[i] = (char)(is_x86(arch) ? word[i] | 0x20 : word[i]);
	/* To a probe, RAX and EAX are ax, and R08 is r8. */
	if (is_x86(arch) && *name != 'r' && *name != 'e')
		return NO_REGISTER;
	if (is_x86(arch) && (name[1] == '0' || !is_digit(name[1]))) {
		name[1] = (char)(name[1] == '0' ? 'r' : name[1]);
		own++;
	}
	const struct register_name *known = arch_register_named(arch, own);

	return known ? known->dwarf : NO_REGISTER;
}

/* "NAME: VALUE" or "NAME : VALUE", any number of times. */
static bool take_pairs(struct register_dump *dump, const char *text)
{
	bool has_any = false;

	for (const char *at = text; *at; at++) {
		const char *word = at;
		uint64_t value;

		if (!is_word_char(*at))
			continue;
		while (is_word_char(*at))
			at++;
		const char *colon = skip_blanks(at);

		if (!*colon)
			break;
		uint16_t number = register_called(dump->image->arch, word, (size_t)(at - word));

		if (*colon != ':' || number == NO_REGISTER)
			continue;
		const char *start = skip_blanks(colon + 1);
		const char *segment_end = read_hex(start, &value);

		if (segment_end && *segment_end == ':')
			start = segment_end + 1;
		if (read_word(dump, start, &value)) {
			set_register(dump, number, value);
			has_any = true;
		}
	}
	return has_any;
}

bool register_dump_take(struct register_dump *dump, const char *text)
{
	switch (dump->image->arch->machine) {
	case EM_S390:
		return take_s390_row(dump, text);
	case EM_PPC:
	case EM_PPC64:
		return take_numbered_row(dump, text, "GPR");
	case EM_MIPS:
		return take_numbered_row(dump, text, "$");
	default:
		return take_pairs(dump, text);
	}
}

bool register_dump_comes_first(const struct image *image)
{
	uint16_t machine = image->arch->machine;

	return machine == EM_PPC || machine == EM_PPC64 || machine == EM_MIPS;
}

static bool read_fetch(const struct register_dump *dump, const struct fetch *fetch, uint64_t *word)
{
	*word = (uint64_t)fetch->number;
	if (fetch->base != FETCH_REGISTER)
		return fetch->base == FETCH_SIGNED || fetch->base == FETCH_MASK;
	const struct register_name *known = arch_register_named(dump->image->arch, fetch->name);

	if (!known || known->dwarf >= DUMPED_REGISTERS || !(dump->known >> known->dwarf & 1))
		return false;
	*word = dump->values[known->dwarf];
	return true;
}

const char *register_dump_read(const struct register_dump *dump, const struct field *field,
			       struct arena *arena)
{
	struct cast cast = field->cast;
	uint64_t word;

	if (dump->is_mixed || !dump->known || !field->fetch || field->fetch->depth ||
	    field->is_doubtful || cast.count || !read_fetch(dump, field->fetch, &word))
		return NULL;
	word = low_bits(image_wrap(dump->image, word), cast.bits ?: 64);
	switch (cast.kind) {
	case CAST_SIGNED:
		return arena_printf(arena, "%" PRId64, sign_extend(word, cast.bits));
	case CAST_BITFIELD:
		return arena_printf(arena, "%" PRIu64,
				    low_bits(word >> cast.bit_offset, cast.bit_width));
	case CAST_UNSIGNED:
	case CAST_CHAR:
		return arena_printf(arena, "%" PRIu64, word);
	case CAST_STRING:
	case CAST_USTRING:
		return NULL;
	default:
		return arena_printf(arena, "0x%" PRIx64, word);
	}
}
