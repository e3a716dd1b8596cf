/* The headers that boot loaders want around a kernel. */
#pragma once

#include "resolver/base/cursor.h"
#include "resolver/base/error.h"

struct magic {
	size_t offset;
	const char *bytes;
	size_t size;
};

/* clang-format off */
#define MAGIC(offset, bytes) {offset, bytes, sizeof(bytes) - 1}
/* clang-format on */

static inline bool has_magic(struct bytes file, struct magic magic)
{
	return file.size >= magic.offset + magic.size &&
	       !memcmp(file.data + magic.offset, magic.bytes, magic.size);
}

struct container {
	struct magic magic;
	const char *kind; /* words that follow "is" */
	/*
	 * Empty if the file is cut short, or if `flaw` is set, to words that follow the kind. NULL
	 * for a header that is the kernel's own, or that does not say where the kernel is.
	 */
	struct bytes (*find_payload)(struct bytes file, const char **flaw);
};

/* NULL if the file has none of these headers. */
const struct container *container_of(struct bytes file);
/* For one that has `find_payload`. The error's text follows a file's name. */
bool container_payload(const struct container *container, struct bytes file, struct bytes *payload,
		       struct error *error);
/* Whether it has EFI's header, and that promises more bytes than there are. */
bool is_cut_efi_program(struct bytes file);
