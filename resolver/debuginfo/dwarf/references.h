/* From one entry to another, which may be in another unit. */
#pragma once

#include "resolver/debuginfo/dwarf/die.h"

/* By an offset in the .debug_info that `from` is in. */
struct die die_at_section_offset(const struct unit *from, uint64_t offset);
struct die attribute_reference(const struct attribute *attribute);
struct die die_reference(struct die die, uint16_t name);
/* The type of a type unit, for the stub that stands for it; else the entry itself. */
struct die die_past_stub(struct die type);

/* These also look at the entry's abstract origin and its specification. */
bool die_inherited(struct die die, uint16_t name, struct attribute *attribute);
uint64_t die_inherited_number(struct die die, uint16_t name, uint64_t otherwise);
const char *die_name(struct die die);

/* The end of its chain of abstract origins: itself, if it has none. */
struct die die_origin(struct die die);
