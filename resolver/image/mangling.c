#include "resolver/image/mangling.h"

#include <setjmp.h>

#include "resolver/base/text.h"

/* The library has functions of the same names as ours. Those called here use none of them. */
#define xcalloc libiberty_xcalloc
#define xrealloc libiberty_xrealloc
#define xstrdup libiberty_xstrdup
#include <libiberty/demangle.h>

enum {
	LONGEST_NAME = 1 << 14, /* mangled or not */
	RUST_HASH_LENGTH = 16,
};

bool name_is_mangled(const char *name)
{
	if (str_starts_with(name, "_R"))
		return name[2] && strchr("CINMXY", name[2]);
	return str_starts_with(name, "_Z") && name[2] && name[2] != 'T' && name[2] != 'G';
}

/* Rust's older scheme has dots within a name, which ends in "17h", a hash and "E". */
static size_t legacy_rust_length(const char *name)
{
	for (const char *at = name; (at = strstr(at, "17h")); at++) {
		const char *hash = at + strlen("17h");

		if (strspn(hash, "0123456789abcdef") == RUST_HASH_LENGTH &&
		    hash[RUST_HASH_LENGTH] == 'E')
			return (size_t)(hash - name) + RUST_HASH_LENGTH;
	}
	return 0;
}

size_t name_length_without_suffix(const char *name)
{
	size_t length =
		str_starts_with(name, "_ZN") ? legacy_rust_length(name) ?: 1 : *name != '\0';

	return length + strcspn(name + length, ".");
}

struct demangling {
	struct text text;
	jmp_buf too_long; /* a name can refer to its own parts, and so double again and again */
};

static void add_piece(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	if (demangling->text.length + length > LONGEST_NAME)
		longjmp(demangling->too_long, 1);
	text_add_bytes(&demangling->text, piece, length);
}

/* Rust's older scheme is also valid as that of C++, so Rust comes first. */
static bool demangle(const char *name, struct demangling *demangling)
{
	const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;

	if (setjmp(demangling->too_long))
		return false;
	if (rust_demangle_callback(name, options, add_piece, demangling))
		return true;
	text_truncate(&demangling->text, 0);
	return cplus_demangle_v3_callback(name, options, add_piece, demangling);
}

const char *name_demangled(const char *name, struct arena *arena)
{
	size_t length = MIN(name_length_without_suffix(name), strcspn(name, "@"));
	struct demangling demangling = {0};
	const char *plain = NULL;

	if (name_is_mangled(name) && length <= LONGEST_NAME &&
	    demangle(arena_strndup(arena, name, length), &demangling))
		plain = arena_strdup(arena, text_string(&demangling.text));
	text_release(&demangling.text);
	return plain;
}

bool name_is_of_thunk(const char *name)
{
	return str_starts_with(name, "_ZTh") || str_starts_with(name, "_ZTv");
}

/* Its name is the method's, behind one offset of `this` or, for a virtual base, two. */
const char *name_of_thunks_method(const char *name, struct arena *arena)
{
	if (!name_is_of_thunk(name))
		return NULL;
	const char *end = strchr(name + 1, '_');

	if (end && name[3] == 'v')
		end = strchr(end + 1, '_');
	return end ? arena_printf(arena, "_Z%s", end + 1) : NULL;
}

unsigned name_variant_rank(const char *name)
{
	if (!str_starts_with(name, "_Z") || strlen(name) > LONGEST_NAME)
		return 0;
	/* The library numbers them from the outermost variant in. */
	return (unsigned)is_gnu_v3_mangled_ctor(name) ?: (unsigned)is_gnu_v3_mangled_dtor(name);
}
