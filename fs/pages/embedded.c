/* Files of the project that every tree carries. The Makefile knows that this depends on them. */
#include "fs/pages/pages.h"

#define EMBED(name, path)                                                             \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n.incbin \"" path \
		"\"\n.byte 0\n.popsection")

EMBED(tree_readme, "fs/pages/README.txt");
EMBED(folder_readme, "fs/pages/FOLDER.txt");
EMBED(apply_script, "scripts/apply");
