/* Finds the files of split DWARF: an image's .dwp, and the .dwo of each unit. */
#pragma once

#include "resolver/image/image.h"

/* Takes over a file whose sections are unpacked, and tells whether it is the wanted one. */
typedef bool split_taker(void *context, struct elf_file *file);

struct split_search;

struct split_search *split_search_create(const struct image *image);
void split_search_destroy(struct split_search *search);

/* By its name, which may also have a compressor's ending. */
bool names_split_package(const char *path);
/* Offers each file that may be the .dwp, until one is taken. It comes before any other search. */
void split_search_package(struct split_search *search, split_taker *take, void *context);
/* The same for the file that a skeleton names, from any thread. `compile_dir` may be NULL. */
bool split_search_unit(struct split_search *search, const char *compile_dir, const char *dwo_name,
		       split_taker *take, void *context, struct error *error);
