/* BTF's types, in the terms of records.h. */
#pragma once

#include "resolver/debuginfo/btf/btf_store.h"

struct debug_ref btf_type_ref(const struct debug_unit *unit, uint32_t id);
struct type_link btf_type_link(struct debug_ref type);
type_part_vec btf_type_parts(struct debug_ref type, struct arena *arena);
enumerator_vec btf_enumerators(struct debug_ref type, struct arena *arena);
void btf_globals(const struct debug_unit *unit, global_visitor *visit, void *context);
