/* Each architecture's decoder and rules. The first byte chooses one, and the second its mode. */
#include "arch/arch.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/deeds_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct arch *arch = size > 2 ? arch_at(data[0] % 32) : NULL;

	if (!arch || !arch->decode)
		return 0;
	const struct code code = {
		.bytes = data + 2,
		.size = MIN(size - 2, 64),
		.word_size = arch->word_size,
		.big_endian = data[1] & 1,
		.is_compact = data[1] & 2,
		.elf_flags = (uint32_t)data[1] << 24,
	};

	for (size_t offset = 0; offset < code.size; offset++) {
		struct instruction instruction;
		struct deeds deeds;
		bool is_decoded = arch->decode(&code, offset, &instruction);

		if (is_decoded && (!instruction.length || instruction.length > code.size - offset))
			abort();
		if (is_decoded && arch->replay.describe && deeds_fault(arch, &code, offset, &deeds))
			abort();
		if (arch->entry_padding && arch->entry_padding(&code, offset) > code.size - offset)
			abort();
		if (arch->refusal)
			arch->refusal(&code, offset, UINT32_MAX);
		if (arch->kernel.hazard)
			arch->kernel.hazard(&code, offset, UINT32_MAX);
		if (arch->kernel.uprobe_refusal)
			arch->kernel.uprobe_refusal(&code, offset);
	}
	return 0;
}
