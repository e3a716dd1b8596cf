/* How an architecture's kernel differs in where it takes probes. All of it may be left zero. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code;

/* `quirks` are what `find_quirks` gave. Returns NULL if it has no objection. */
typedef const char *instruction_check_fn(const struct code *code, size_t offset, uint32_t quirks);

/*
 * A kernel, as far as its image is at hand. Stable kernels backport, so its code beats its version.
 */
struct kernel_view {
	uint32_t version;
	const void *image;
	/* The code of a function. Empty if there is none, or no image. */
	struct code (*function)(const struct kernel_view *kernel, const char *name);
};

/* Text between two symbols in which kprobes are forbidden. */
struct forbidden_text {
	const char *start;
	const char *end;
	const char *what; /* words that follow "it is in" */
};

/* clang-format off */
#define FORBID_ENTRY_TEXT \
	{"__entry_text_start", "__entry_text_end", "the code that enters and leaves the kernel"}
#define FORBID_IRQENTRY_TEXT \
	{"__irqentry_text_start", "__irqentry_text_end", "the code that takes interrupts"}
#define FORBID_EXCEPTION_TEXT \
	{"__exception_text_start", "__exception_text_end", "the code that takes exceptions"}
#define FORBID_IDMAP_TEXT \
	{"__idmap_text_start", "__idmap_text_end", "code that runs without the MMU"}
/* clang-format on */

/* One form of `struct alt_instr`, which begins with the relative addresses of both versions. */
struct alternative_layout {
	uint8_t size;
	uint8_t length_at;
	uint8_t replacement_length_at;
};

struct kernel_traits {
	/* Bits of the port's own choosing, for how kernels differ in their checks. May be NULL. */
	uint32_t (*find_quirks)(const struct kernel_view *kernel);

	/* Beyond .kprobes.text and .noinstr.text. Ends with a NULL `start`; may be NULL. */
	const struct forbidden_text *forbidden;
	/* An instruction that has an entry in the exception table takes no kprobe. */
	bool refuses_fixups;
	bool lacks_uprobes;
	/* The register that holds a uprobe's own address; NULL if a fetch cannot name it. */
	const char *program_counter;
	/* As `refusal` in struct arch, for a program's code. NULL if that one serves. */
	const char *(*uprobe_refusal)(const struct code *code, size_t offset);

	/*
	 * As `refusal` in struct arch, for what the kernel accepts, and then gets wrong when the
	 * probe is hit. May be NULL.
	 */
	instruction_check_fn *hazard;
	/* The size of the jump that a kprobe is optimised into, where that covers other
	 * instructions. */
	uint8_t detour_size;
	/*
	 * How the names start of functions that every probe's own trap runs, and that the kernel's
	 * blacklist forgets. Ends with NULL, and may be NULL.
	 */
	const char *const *unlisted_trap_code;
	/* It keeps preemption off while it runs a probed instruction. */
	bool steps_with_raised_count;
	/* Whether QEMU's software emulation goes wrong when a probe steps it. May be NULL. */
	bool (*trips_emulator)(const struct code *code, size_t offset);
	/* A kernel with this symbol keeps all copies of its probed instructions in one page. */
	const char *copy_page;
	uint16_t copies_in_page;

	/* Its kernels usually serve a kprobe on an ftrace call, rather than refuse it. */
	bool probes_through_ftrace;
	/* How far before its function an ftrace record points, in kernels that pad there. */
	uint8_t ftrace_prefix;
	/*
	 * The bytes that ftrace rewrites, where its instructions differ in length from the image's.
	 */
	uint8_t ftrace_call_size;
	/* The offset of the call that a record at `offset` stands for. NULL if it is the same. */
	size_t (*ftrace_call)(const struct code *code, size_t offset, bool has_prefix);

	/* A command line that is shorter than usual, or than its buffer; until a version, or 0 for
	 * all. */
	uint16_t short_command_line;
	uint32_t short_command_line_until;

	/* Ends with a size of 0; may be NULL. */
	const struct alternative_layout *alternatives;
	/* The feature of alternatives that are applied on every processor; 0 if there is none. */
	uint16_t universal_feature;
	/* Patched code is filled up with no-ops of any length, so only its start is certain. */
	bool pads_alternatives;
};
