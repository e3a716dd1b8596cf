/* A kernel, a module or a program: the files that make it up, and what they say that it is. */
#pragma once

#include "resolver/image/program_symbols.h"

enum image_kind {
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_PROGRAM,
};

/* A relocation of an instruction's own field, which is kept aside rather than applied. */
struct code_reference {
	uint64_t address;
	uint64_t value;
	bool has_addend; /* else the instruction holds it */
};

struct image {
	enum image_kind kind;
	const char *path; /* of the file that was named, or found for the build id */
	const struct arch *arch;
	uint8_t word_size;
	bool big_endian;
	struct elf_file *code;	/* holds the instructions and the data */
	struct elf_file *debug; /* holds the DWARF, if there is any; may be `code` */
	/* What dwz moved out of `debug`, to share it with other files; or NULL. */
	struct elf_file *shared_debug;
	struct elf_file *mini_debug_info; /* holds more symbols of a stripped program; or NULL */
	struct {
		const char *path; /* NULL unless the user gave one */
		struct bytes bytes;
	} given_btf;
	struct symbols symbols;	    /* empty until image_load_symbols() */
	struct stack_use stack_use; /* of a program; set with the symbols */
	const char *build_id;	    /* or NULL */
	const char *release;	    /* as `uname -r` prints it, or NULL; set with the symbols */
	const char *module_name;
	uint64_t imports; /* where a module's undefined symbols are taken to be, or 0 */
	VEC(struct code_reference) code_references; /* of a module, by address */
	const char *debug_folder;  /* what `debuginfo` named, if it is a folder; or NULL */
	const char *given_package; /* the same, if it is a .dwp */
	/* If there is no DWARF: what was tried, and the cure, each after "; ". Else NULL. */
	const char *shortfall;
	struct arena arena;
};

/* Apart from opening, so that it can run beside the scan of the DWARF. It settles `kind`. */
void image_load_symbols(struct image *image);
/* Fails if one of its files has changed, in which case nothing read from it can be trusted. */
bool image_check(const struct image *image, struct error *error);
void image_close(struct image *image);

/* Reads what is loaded at an address, up to the end of its section. */
struct cursor image_cursor(const struct image *image, uint64_t address);
/* The instructions of a symbol's whole extent. Its `size` is 0 if the image does not hold them. */
struct code image_code(const struct image *image, const struct symbol *symbol);

/* An address as the target's registers would hold it. */
static inline uint64_t image_wrap(const struct image *image, uint64_t address)
{
	return low_bits(address, 8 * (uint64_t)image->word_size);
}
