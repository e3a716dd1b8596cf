/*
 * Split DWARF. The image holds only a skeleton of each unit, with its lines and addresses. The rest
 * is in a .dwo file, or in the image's .dwp, and a signature ties the two together.
 */
#pragma once

#include "resolver/debuginfo/dwarf/die.h"

/* A .dwo file. */
struct split_file {
	struct elf_file *elf;
	struct dwarf_file file;
	unit_vec types;
};

/* Finds the .dwp of a `dwarf` whose own units are listed, and adds its type units. */
void skeletons_find_package(struct dwarf *dwarf);
/* If it is a skeleton, makes the unit stand for its split unit; or else sets its problem. */
void skeleton_join(struct unit *unit);
/* A split unit's part of each table starts after that table's header. */
void use_split_bases(struct unit *unit);
/* Its type units must have been released. */
void split_file_close(struct split_file *split);
