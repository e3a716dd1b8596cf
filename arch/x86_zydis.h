/* What the files of the x86 port share in their use of Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/arch.h"

enum {
	OPCODE_CALL = 0xe8
};

struct decoded {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction is;
};

/* The minimal mode is faster, and gives only the length, the mnemonic and the raw fields. */
static inline bool run_zydis(const struct code *code, size_t offset, bool minimal,
			     struct decoded *decoded)
{
	bool is_long = code->word_size == 8;

	if (offset >= code->size)
		return false;
	ZydisDecoderInit(&decoded->decoder,
			 is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (minimal)
		ZydisDecoderEnableMode(&decoded->decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoded->decoder, &decoded->context,
							  code->bytes + offset, code->size - offset,
							  &decoded->is));
}

/* What x86_decode() and x86_store() say, without their memory of earlier instructions. */
bool x86_decode_anew(const struct code *code, size_t offset, struct decoded *decoded,
		     struct instruction *instruction);
struct store x86_store_anew(const struct code *code, size_t offset);

static inline bool is_trap(const ZydisDecodedInstruction *is)
{
	return is->mnemonic == ZYDIS_MNEMONIC_UD0 || is->mnemonic == ZYDIS_MNEMONIC_UD1 ||
	       is->mnemonic == ZYDIS_MNEMONIC_UD2 || is->mnemonic == ZYDIS_MNEMONIC_INT1 ||
	       is->mnemonic == ZYDIS_MNEMONIC_INT3;
}

static inline bool has_opcode(const ZydisDecodedInstruction *is, uint8_t opcode)
{
	return is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && is->opcode == opcode;
}

/* Of the general register that holds `part`; NO_REGISTER for any other. */
static inline uint16_t dwarf_number(const struct code *code, ZydisRegister part)
{
	/* DWARF follows the encoding's order on i386, but not on x86_64. */
	static const uint8_t dwarf_64[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	uint16_t number = (uint16_t)(whole - ZYDIS_REGISTER_RAX);

	return code->word_size == 8 ? dwarf_64[number] : number;
}
