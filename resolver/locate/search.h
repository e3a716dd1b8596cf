/* Finds the other files of a build: on this machine, and then through debuginfod. */
#pragma once

#include "resolver/base/text.h"
#include "resolver/image/elf_file.h"

enum wanted {
	WANT_DWARF,  /* failing that, a file with more symbols than `known` */
	WANT_CODE,   /* the file that a debug file was split from */
	WANT_SHARED, /* what dwz moved out of `known` */
};

struct search_request {
	enum wanted wanted;
	const struct elf_file *known; /* NULL if there is only a build id */
	const char *build_id;	      /* of the wanted file, or NULL */
	const char *name;	      /* what `known` calls it, or NULL */
	const char *first;	      /* a file to try before all others, or NULL */
	const char *folder;	      /* one more to search, or NULL */
};

/* NULL if nothing is found. `notes` gains "; " and a clause for each file or server that failed. */
struct elf_file *search_file(const struct search_request *request, struct text *notes);
/* The words for a file that is not of the wanted build. `build_id` may be NULL. */
void explain_other_build(const struct elf_file *file, const char *build_id, struct error *error);
