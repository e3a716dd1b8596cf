/* The symbols as the running kernel knows them, which is less than the image does. */
#pragma once

#include "resolver/base/range.h"
#include "resolver/image/image.h"

/* Empty unless the image has both symbols. */
struct range range_between(const struct image *image, const char *start, const char *end);

struct kallsyms {
	const struct image *image;
	uint32_t version;
	struct range text;
	struct range init_text;
	bool only_text;
	/* Where link-time optimisation made "name.llvm.N" and the kernel finds it as "name". */
	struct names shortened;
};

void kallsyms_init(struct kallsyms *kallsyms, const struct image *image, uint32_t version,
		   bool all_symbols, struct arena *arena);
void kallsyms_release(struct kallsyms *kallsyms);

/* The symbol that the kernel finds for a name, or NULL. */
const struct symbol *kallsyms_lookup(const struct kallsyms *kallsyms, const char *name);
/* The name that the kernel gives to a symbol's address, which may be an alias's. */
const char *kallsyms_name(const struct kallsyms *kallsyms, const struct symbol *symbol);
/* Whether a definition can hold the name, and the kernel then finds this symbol and no other. */
bool kallsyms_identifies(const struct kallsyms *kallsyms, const struct symbol *symbol);

/* The first symbol of a name in the source, which link-time optimisation may have lengthened. */
const struct symbol *symbol_from_source(const struct image *image, const char *name);
