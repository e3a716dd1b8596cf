#include "resolver/boot/bare_kernel.h"

enum {
	SAMPLED_FUNCTIONS = 256,
	CALLS_PER_FUNCTION = 4,
	BYTES_PER_FUNCTION = 256,
	/* Symbols of another build may be right up to the first function that differs. */
	CALLS_PER_STRETCH = 64,
	CALLS_PER_MISS = 4, /* some lead to stubs that the linker made */
	LOCAL_ENTRY_OFFSET = 8,
};

bool bare_find_text(struct bare_kernel *kernel)
{
	kernel->text = listed_range(&kernel->symbols, "_stext", "_etext");
	kernel->init_text = listed_range(&kernel->symbols, "_sinittext", "_einittext");
	return kernel->text.end;
}

void bare_add_section(struct bare_kernel *kernel, const char *name, struct range range,
		      uint8_t *data)
{
	struct section section = {
		.name = name,
		.type = data ? SHT_PROGBITS : SHT_NOBITS,
		.flags = SHF_ALLOC | (bare_is_text(kernel, range.start) ? SHF_EXECINSTR : 0),
		.address = range.start,
		.size = range.end - range.start,
	};

	section.data = data;
	if (range.start < range.end)
		elf_add_section(kernel->file, section);
}

struct code bare_code(const struct bare_kernel *kernel, uint64_t address)
{
	const struct elf_file *file = kernel->file;
	struct bytes bytes = elf_bytes_at(file, address);

	return (struct code){
		.bytes = bytes.data,
		.size = bytes.size,
		.address = address,
		.elf_flags = file->flags,
		.word_size = file->word_size,
		.big_endian = file->big_endian,
		.is_compact = kernel->is_compact,
	};
}

bool bare_decode(const struct bare_kernel *kernel, uint64_t address,
		 struct instruction *instruction)
{
	struct code code = bare_code(kernel, address);

	return code.size && kernel->arch->decode && kernel->arch->decode(&code, 0, instruction);
}

/* The indexes of the symbols in lasting text, and a step that gives about `wanted` of them. */
struct sample {
	size_t first, end, step;
};

static struct sample sample_text(const struct bare_kernel *kernel, size_t wanted)
{
	size_t first = listed_from(&kernel->symbols, kernel->text.start);
	size_t end = MAX(first, listed_from(&kernel->symbols, kernel->text.end));

	return (struct sample){first, end, MAX((end - first) / wanted, 1)};
}

/* Nearly each ARM instruction that begins a function has the condition "always". */
bool bare_code_is_thumb(const struct bare_kernel *kernel)
{
	enum {
		ALWAYS = 0xe
	};
	const struct elf_file *file = kernel->file;
	struct sample sample = sample_text(kernel, SAMPLED_FUNCTIONS);
	bool big_endian = file->big_endian && !(file->flags & EF_ARM_BE8);
	int64_t votes = 0;

	for (size_t i = sample.first; file->machine == EM_ARM && i < sample.end; i += sample.step) {
		struct bytes code = elf_bytes_at(file, kernel->symbols.items[i].address);
		uint64_t word = bytes_uint(code, 0, 4, big_endian);

		if (word)
			votes += word >> 28 == ALWAYS ? -1 : 1;
	}
	return votes > 0;
}

static bool is_entry(const struct bare_kernel *kernel, uint64_t address)
{
	return is_listed_at(&kernel->symbols, address) ||
	       (kernel->arch->local_entry &&
		is_listed_at(&kernel->symbols, address - LOCAL_ENTRY_OFFSET));
}

bool bare_calls_fit(const struct bare_kernel *kernel, size_t functions)
{
	struct sample sample = sample_text(kernel, functions);
	size_t calls = 0, misses = 0, fitting = 0;

	for (size_t i = sample.first; i < sample.end && i + 1 < kernel->symbols.count;
	     i += sample.step) {
		uint64_t at = kernel->symbols.items[i].address;
		uint64_t end = MIN(kernel->symbols.items[i + 1].address, at + BYTES_PER_FUNCTION);
		size_t enough = calls + CALLS_PER_FUNCTION;

		for (struct instruction step;
		     at < end && calls < enough && bare_decode(kernel, at, &step);
		     at += step.length) {
			if (step.flow != FLOW_CALL || !step.has_target ||
			    !bare_is_text(kernel, step.target))
				continue;
			calls++;
			misses += !is_entry(kernel, step.target);
		}
		if (calls < CALLS_PER_STRETCH)
			continue;
		if (CALLS_PER_MISS * misses > calls)
			return false;
		fitting++;
		calls = misses = 0;
	}
	return fitting || CALLS_PER_MISS * misses <= calls;
}
