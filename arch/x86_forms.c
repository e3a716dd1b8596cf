/*
 * Zydis takes longer over an instruction than all else that is done with it. But a kernel has only
 * a few thousand common forms: the prefixes, opcode and registers that come before an instruction's
 * displacement and constants. So Zydis is asked once for each form, and its answer is kept.
 * No form is the beginning of another, so one is found without knowing its length.
 */
#include <stdatomic.h>

#include "arch/decoding.h"
#include "arch/x86.h"
#include "arch/x86_zydis.h"

enum {
	LONGEST_FORM = 5,
	SLOT_BITS = 14,
	FREE_SLOT = 0,
	CLAIMED_SLOT = 1,
};

struct form {
	struct instruction instruction; /* but for its target */
	struct store store;		/* as if it had no displacement */
	uint8_t length;
	uint8_t store_displacement_size; /* it follows the form */
	uint8_t distance_size;		 /* of a jump or call; it ends the instruction */
};

/* A slot is filled once, by the first thread to claim it, and its key is written last. */
static _Atomic uint64_t keys[1 << SLOT_BITS];
static struct form forms[1 << SLOT_BITS];

/* A key is the word size, followed by the bytes of the form. */
static uint64_t extend_key(uint64_t key, uint8_t byte)
{
	return key << 8 | byte;
}

static size_t slot_of(uint64_t key)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
}

static const struct form *recall(const struct code *code, size_t offset)
{
	uint64_t key = code->word_size;

	for (size_t at = offset; at < code->size && at < offset + LONGEST_FORM; at++) {
		key = extend_key(key, code->bytes[at]);
		size_t slot = slot_of(key);

		if (atomic_load_explicit(&keys[slot], memory_order_acquire) == key)
			return forms[slot].instruction.length <= code->size - offset ? &forms[slot]
										     : NULL;
	}
	return NULL;
}

static void learn(const struct code *code, size_t offset, const ZydisDecodedInstruction *is,
		  const struct instruction *instruction)
{
	size_t length =
		is->length - (is->raw.disp.size + is->raw.imm[0].size + is->raw.imm[1].size) / 8U;
	uint64_t key = code->word_size;
	uint64_t held = FREE_SLOT;

	/* Other encodings may have an opcode or a register where the constant would be. */
	if (is->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || length > LONGEST_FORM)
		return;
	for (size_t i = 0; i < length; i++)
		key = extend_key(key, code->bytes[offset + i]);
	if (!atomic_compare_exchange_strong(&keys[slot_of(key)], &held, CLAIMED_SLOT))
		return;
	struct form *form = &forms[slot_of(key)];

	*form = (struct form){*instruction, x86_store_anew(code, offset),
			      .length = (uint8_t)length};
	if (is->raw.imm[0].is_relative)
		form->distance_size = is->raw.imm[0].size / 8;
	/* The displacement of a push is that of what it reads. */
	if (is->mnemonic != ZYDIS_MNEMONIC_PUSH && form->store.kind == STORE_AT_OFFSET) {
		form->store_displacement_size = is->raw.disp.size / 8;
		form->store.offset = 0;
	}
	atomic_store_explicit(&keys[slot_of(key)], key, memory_order_release);
}

static int64_t number_at(const struct code *code, size_t offset, size_t size)
{
	uint64_t number = size && code->bytes[offset + size - 1] >> 7 ? UINT64_MAX : 0;

	while (size--)
		number = number << 8 | code->bytes[offset + size];
	return (int64_t)number;
}

bool x86_decode(const struct code *code, size_t offset, struct instruction *instruction)
{
	const struct form *form = recall(code, offset);
	struct decoded decoded;

	if (form) {
		size_t length = form->instruction.length;
		size_t size = form->distance_size;

		*instruction = form->instruction;
		if (size)
			set_target(instruction, code, offset,
				   (int64_t)length + number_at(code, offset + length - size, size));
		return true;
	}
	if (!x86_decode_anew(code, offset, &decoded, instruction))
		return false;
	learn(code, offset, &decoded.is, instruction);
	return true;
}

struct store x86_store(const struct code *code, size_t offset)
{
	const struct form *form = recall(code, offset);

	if (!form)
		return x86_store_anew(code, offset);
	struct store store = form->store;

	store.offset += number_at(code, offset + form->length, form->store_displacement_size);
	return store;
}
