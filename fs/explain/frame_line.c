#include "fs/explain/frame_line.h"

#include "resolver/base/macros.h"
#include "resolver/base/str.h"

/* The word that leads a register's line, and what may follow it after blanks. */
static const struct {
	const char *word;
	const char *next;
	enum frame_role role;
} labels[] = {
	{"RIP", ":[", ROLE_PC}, {"EIP", ":i", ROLE_PC}, {"PC", "i", ROLE_PC},
	{"pc", ":", ROLE_PC},	{"PSW", ":", ROLE_PC},	{"NIP", "[", ROLE_PC},
	{"epc", ":", ROLE_PC},	{"ERA", ":", ROLE_PC},	{"LR", "i[", ROLE_LINK},
	{"lr", ":", ROLE_LINK}, {"ra", ":", ROLE_LINK},
};

/* Returns where the label's word ends, or NULL if there is none before `end`. */
static const char *find_label(const char *text, const char *end, enum frame_role *role)
{
	for (const char *at = text; at < end; at++) {
		const char *word = at;

		while (is_word_char(*at))
			at++;
		for (size_t i = 0; at > word && at < end && i < COUNT_OF(labels); i++) {
			const char *next = skip_blanks(at);

			if (strlen(labels[i].word) == (size_t)(at - word) &&
			    str_starts_with(word, labels[i].word) && *next &&
			    strchr(labels[i].next, *next)) {
				*role = labels[i].role;
				return at;
			}
		}
	}
	return NULL;
}

static bool is_letter(char c)
{
	return is_word_char(c) && !is_digit(c);
}

/* What stands between the start of the line and the address says what that is. */
static void read_lead(const char *text, const char *address, struct frame_line *frame)
{
	const char *end = address;

	while (end > text && strchr(" \t(", end[-1]))
		end--;
	const char *word = end;

	while (word > text && word[-1] != ' ' && word[-1] != '\t')
		word--;
	if (!find_label(text, address, &frame->role) && word < end && is_letter(*word) &&
	    !str_starts_with(word, "from "))
		frame->role = ROLE_MENTION;
	frame->is_doubtful = frame->role == ROLE_LINK || (end > text && end[-1] == '?') ||
			     str_starts_with(word, "([<");
}

/* SYMBOL+OFFSET/SIZE. Without the size, or with half of a module, the line may have been cut. */
static bool read_symbolic(const char *text, struct frame_line *frame)
{
	/* On arm a line names a function, and then where that was called from. */
	const char *from = strstr(text, " from ");
	const char *start = (from ? strstr(from, "+0x") : NULL) ?: strstr(text, "+0x");

	while (start && start > text && is_symbol_char(start[-1]))
		start--;
	const char *end = start ? read_address(start, &frame->at, &(char *){frame->strings}) : NULL;

	if (!end || !frame->at.size || (str_starts_with(end, " [") && !strchr(end, ']')))
		return false;
	read_lead(text, start, frame);
	frame->is_doubtful |= strstr(end, "(unreliable)") != NULL;
	return true;
}

/* Of a stacktrace trigger without sym-offset: " => vfs_read", to which trace-cmd adds "(ADDRESS)".
 */
static bool read_arrow(const char *text, struct frame_line *frame)
{
	if (!str_starts_with(text, "=> "))
		return false;
	const char *end = read_address(text + strlen("=> "), &frame->at, &(char *){frame->strings});

	if (end && str_starts_with(end, " (")) {
		end = read_hex(end + strlen(" ("), &frame->at.loaded);
		end = end && *end == ')' ? end + 1 : NULL;
	}
	return end && !*skip_blanks(end) && !frame->at.has_offset;
}

/* A kernel without kallsyms ends a line with "[<ADDRESS>]", or with that and the number again. */
static bool read_bracketed(const char *text, struct frame_line *frame)
{
	const char *start = strrchr(text, '[');
	const char *end = start && start[1] == '<' ? read_hex(start + 2, &frame->at.offset) : NULL;
	uint64_t again;

	if (!end || !str_starts_with(end, ">]") || !frame->at.offset)
		return false;
	end = skip_blanks(end + strlen(">]"));
	read_lead(text, start, frame);
	return !*skip_blanks(read_hex(end, &again) ?: end);
}

static bool read_bare_pc(const char *text, struct frame_line *frame)
{
	const char *number = strstr(text, "0x");

	return number && find_label(text, number, &frame->role) && frame->role == ROLE_PC &&
	       read_hex(number, &frame->at.offset);
}

bool frame_line_parse(const char *text, struct frame_line *frame)
{
	static bool (*const readers[])(const char *, struct frame_line *) = {
		read_symbolic, read_arrow, read_bracketed, read_bare_pc};

	text = skip_blanks(text);
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		frame->role = ROLE_STACK;
		frame->is_doubtful = false;
		frame->at = (struct printed_address){0};
		if (readers[i](text, frame))
			return true;
		if (strstr(text, "+0x"))
			break;
	}
	return false;
}
