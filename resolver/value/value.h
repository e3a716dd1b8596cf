/*
 * A machine word, known symbolically: a base, a chain of loads, a constant added, and a run of
 * bits cut from that. A fetch can say a base and loads; the rest is kept because a later step,
 * such as taking a member, may absorb it.
 */
#pragma once

#include <errno.h>

#include "resolver/debuginfo/types.h"
#include "resolver/site/placing.h"

/* The kernel has 16 slots for a fetch; a symbol, a bitfield and the store take some. */
enum {
	MAX_LOADS = 11
};

enum base_kind {
	BASE_CONSTANT,
	BASE_REGISTER,
	BASE_STATIC, /* an address as linked, which the target may have moved */
	BASE_FETCH,  /* `start`: what the kernel itself offers, such as a function's result */
};

struct value {
	enum base_kind base;
	uint64_t number; /* the constant, the DWARF register or the address */
	const struct fetch *start;
	const struct rules *rules; /* of the image that a static address is in */
	struct load loads[MAX_LOADS];
	uint8_t depth;
	int64_t addend;
	/* If `width` is not 0: that many bits from `shift` up, extended, then moved `left`. */
	uint8_t shift, width, left;
	bool extends_sign;
};

/* Where values are looked at from: all that this folder is handed. */
struct vantage {
	const struct image *image;
	struct debuginfo *debug;
	const struct rules *rules;
	const struct dialect *dialect;
	struct body *body;	 /* NULL outside all functions */
	const struct spot *spot; /* NULL likewise */
	uint64_t address;	 /* of the instruction that the values are those before */
	uint64_t probed;	 /* the same, but for a jump's twin; 0 in a return probe */
	struct move move;	 /* how that differs from the spot's own */
	enum detail detail;
	struct arena *arena;   /* for results */
	struct arena *scratch; /* for what may go with the site */
	struct error *error;   /* why the last function here that returned false did */
};

#define vantage_fail(vantage, ...) error_fail((vantage)->error, ENOENT, __VA_ARGS__)

/* The sentence of the last failure, to be kept with a result. */
static inline const char *vantage_reason(const struct vantage *vantage)
{
	return arena_strdup(vantage->arena, vantage->error->text);
}

static inline uint32_t word_bits(const struct vantage *vantage)
{
	return 8U * vantage->image->word_size;
}

static inline struct value value_constant(uint64_t number)
{
	return (struct value){.base = BASE_CONSTANT, .number = number};
}

static inline struct value value_register(uint64_t dwarf_register)
{
	return (struct value){.base = BASE_REGISTER, .number = dwarf_register};
}

static inline bool value_is_constant(const struct value *value)
{
	return value->base == BASE_CONSTANT && !value->depth;
}

struct value value_starting_at(const struct vantage *vantage, struct fetch start);

/* Each fails if a fetch could never say the result. */
bool value_add(const struct vantage *vantage, struct value *value, int64_t addend);
bool value_load(const struct vantage *vantage, struct value *value, bool is_user);
/* Undoes the last load, which leaves the address that it read. */
struct value value_address(struct value loaded);

/* Whether the spot comes before the routine has run an instruction of its own. */
bool vantage_is_at_routine_entry(const struct vantage *vantage);
/* These fail if the probe was moved past an instruction that may change it. */
bool vantage_check_register(const struct vantage *vantage, uint64_t dwarf_register);
bool vantage_check_memory(const struct vantage *vantage);

/* A struct's definition from another unit, if this one only declares it. */
struct type type_completed(const struct vantage *vantage, struct type type);

#define REASON_COMPUTED "it would have to be computed, and a probe can only load"
#define REASON_NOT_RETURNING "it is not set yet when this instruction runs"
#define REASON_OPTIMISED_OUT "optimised out here"
