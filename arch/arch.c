#include "arch/arch.h"

#include <string.h>

const struct arch *arch_find(uint16_t machine, uint8_t word_size, uint32_t elf_flags)
{
	const struct arch *arch;

	for (size_t i = 0; (arch = arch_at(i)); i++) {
		if (arch->machine == machine && arch->word_size == word_size &&
		    (!arch->matches_flags || arch->matches_flags(elf_flags)))
			return arch;
	}
	return NULL;
}

const char *arch_register_name(const struct arch *arch, uint64_t dwarf)
{
	if (dwarf >= NO_REGISTER)
		return NULL;
	for (const struct register_name *known = arch->registers; known->name; known++) {
		if (known->dwarf == dwarf)
			return known->name;
	}
	return NULL;
}

const struct register_name *arch_register_named(const struct arch *arch, const char *name)
{
	for (const struct register_name *known = arch->registers; known->name; known++) {
		if (strcmp(known->name, name) == 0)
			return known;
	}
	return NULL;
}

const struct thunk *arch_thunk_named(const struct arch *arch, const char *name)
{
	for (const struct thunk *thunk = arch->replay.thunks; thunk && thunk->prefix; thunk++) {
		if (strncmp(name, thunk->prefix, strlen(thunk->prefix)) == 0)
			return thunk;
	}
	return NULL;
}
