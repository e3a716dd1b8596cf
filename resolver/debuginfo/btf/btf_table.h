/* The records of one piece of BTF, by their ids. */
#pragma once

#include "resolver/base/cursor.h"
#include "resolver/base/error.h"
#include "resolver/base/vec.h"

enum btf_kind {
	BTF_NONE, /* void, or an id that there is no record for */
	BTF_INT,
	BTF_POINTER,
	BTF_ARRAY,
	BTF_STRUCT,
	BTF_UNION,
	BTF_ENUM,
	BTF_FORWARD,
	BTF_TYPEDEF,
	BTF_VOLATILE,
	BTF_CONST,
	BTF_RESTRICT,
	BTF_FUNCTION,
	BTF_PROTOTYPE,
	BTF_VARIABLE,
	BTF_SECTION,
	BTF_FLOAT,
	BTF_DECLARATION_TAG,
	BTF_TYPE_TAG,
	BTF_ENUM64,
	BTF_KINDS,
};

/* Of a function or a variable. */
enum btf_linkage {
	BTF_STATIC,
	BTF_GLOBAL,
	BTF_EXTERN,
};

#define BTF_INT_IS_SIGNED (UINT32_C(1) << 24)

struct btf_table {
	const struct btf_table *base; /* whose ids and strings this one's continue, or NULL */
	struct bytes records, strings;
	bool big_endian;
	uint32_t first_id;
	uint32_t first_string;
	u32_vec offsets; /* in `records`, from `first_id` on */
	/* Before pahole 1.24, BTF said of no enum and of no character type that it is signed. */
	bool has_signed_enums, has_signed_chars;
};

struct btf_record {
	enum btf_kind kind;
	const char *name; /* or NULL */
	uint32_t count;	  /* of its items; a function's linkage */
	bool flag;
	union {
		uint32_t size;
		uint32_t target;
	};
	struct cursor rest; /* the words that are particular to its kind */
};

/*
 * The bytes must outlive the table, which is released even after a failure. The error's words
 * follow "the BTF". A module's BTF is split: it needs `base` before anything is read from it.
 */
bool btf_table_read(struct btf_table *table, struct bytes bytes, struct error *error);
bool btf_table_is_split(const struct btf_table *table);
void btf_table_continue(struct btf_table *table, const struct btf_table *base);
void btf_table_release(struct btf_table *table);

struct btf_record btf_record(const struct btf_table *table, uint32_t id);
/* NULL for an empty one, or for none. */
const char *btf_string(const struct btf_table *table, uint32_t offset);

static inline uint32_t btf_end_id(const struct btf_table *table)
{
	return table->first_id + (uint32_t)table->offsets.count;
}

static inline uint32_t btf_word(struct btf_record *record)
{
	return (uint32_t)cursor_uint(&record->rest, sizeof(uint32_t));
}
