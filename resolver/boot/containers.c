#include "resolver/boot/containers.h"

#include <libfdt.h>

#include "resolver/base/str.h"

static uint64_t little32(struct bytes file, uint64_t offset)
{
	return bytes_uint(file, offset, 4, false);
}

static uint64_t big32(struct bytes file, uint64_t offset)
{
	return bytes_uint(file, offset, 4, true);
}

/* Empty unless the file has all of it. */
static struct bytes part_of(struct bytes file, uint64_t offset, uint64_t size)
{
	struct cursor cursor = cursor_at(file, offset, false);

	return cursor_take(&cursor, size);
}

static struct bytes bzimage_payload(struct bytes file, const char **flaw)
{
	enum {
		SECTORS_AT = 0x1f1,
		VERSION_AT = 0x206,
		PAYLOAD_AT = 0x248,
		PAYLOAD_STATED_SINCE = 0x208,
		DEFAULT_SECTORS = 4,
		SECTOR_SIZE = 512,
	};
	uint64_t sectors = bytes_uint(file, SECTORS_AT, 1, false) ?: DEFAULT_SECTORS;

	if (bytes_uint(file, VERSION_AT, 2, false) < PAYLOAD_STATED_SINCE) {
		*flaw = "that is truncated or very old; give its vmlinux";
		return (struct bytes){0};
	}
	return part_of(file, (sectors + 1) * SECTOR_SIZE + little32(file, PAYLOAD_AT),
		       little32(file, PAYLOAD_AT + 4));
}

static struct bytes zboot_payload(struct bytes file, const char **flaw)
{
	enum {
		OFFSET_AT = 8,
		SIZE_AT = 12
	};

	(void)flaw;
	return part_of(file, little32(file, OFFSET_AT), little32(file, SIZE_AT));
}

static struct bytes uimage_payload(struct bytes file, const char **flaw)
{
	enum {
		SIZE_AT = 12,
		TYPE_AT = 30,
		HEADER_SIZE = 64,
		TYPE_RAMDISK = 3,
		TYPE_SEVERAL = 4,
		TYPE_SCRIPT = 6,
	};
	uint64_t type = bytes_uint(file, TYPE_AT, 1, true);
	struct bytes data = part_of(file, HEADER_SIZE, big32(file, SIZE_AT));
	size_t first = 0;

	if (type == TYPE_RAMDISK || type == TYPE_SCRIPT) {
		*flaw = "of a ramdisk or a script; give the kernel's";
		return (struct bytes){0};
	}
	if (type != TYPE_SEVERAL)
		return data;
	/* Their sizes come first, then a zero, and then the kernel. */
	while (big32(data, first))
		first += 4;
	return part_of(data, first + 4, big32(data, 0));
}

static struct bytes android_payload(struct bytes file, const char **flaw)
{
	enum {
		SIZE_AT = 8,
		PAGE_SIZE_AT = 36,
		VERSION_AT = 40,
		FIXED_PAGE_SIZE = 4096,
		FIXED_SINCE = 3,
		/* Before there were versions, some vendors put a size in that field. */
		LAST_LIKELY_VERSION = 16,
	};
	uint64_t version = little32(file, VERSION_AT);
	bool is_fixed = version >= FIXED_SINCE && version <= LAST_LIKELY_VERSION;

	if (file.size > VERSION_AT && !little32(file, SIZE_AT))
		*flaw = "with no kernel, as init_boot.img is; give boot.img";
	return part_of(file, is_fixed ? FIXED_PAGE_SIZE : little32(file, PAGE_SIZE_AT),
		       little32(file, SIZE_AT));
}

static const char *fit_string(const void *tree, int node, const char *name)
{
	return (node < 0 ? NULL : fdt_stringlist_get(tree, node, name, 0, NULL)) ?: "";
}

static struct bytes fit_property(const void *tree, int node, const char *name)
{
	int size;
	const uint8_t *data = fdt_getprop(tree, node, name, &size);

	return data ? (struct bytes){data, (size_t)size} : (struct bytes){0};
}

static int fit_child(const void *tree, int parent, const char *name)
{
	return parent < 0 || !*name ? -1 : fdt_subnode_offset(tree, parent, name);
}

/* That of the default configuration, or else the first. Negative if there is none. */
static int fit_kernel(const void *tree)
{
	int images = fit_child(tree, 0, "images");
	int choices = fit_child(tree, 0, "configurations");
	int choice = fit_child(tree, choices, fit_string(tree, choices, "default"));
	int node = fit_child(tree, images, fit_string(tree, choice, "kernel"));

	if (node >= 0 || images < 0)
		return node;
	for (node = fdt_first_subnode(tree, images); node >= 0;
	     node = fdt_next_subnode(tree, node)) {
		if (str_starts_with(fit_string(tree, node, "type"), "kernel"))
			break;
	}
	return node;
}

static struct bytes fit_payload(struct bytes file, const char **flaw)
{
	const void *tree = file.data;

	if (file.size < sizeof(struct fdt_header) || fdt_check_full(tree, file.size))
		return (struct bytes){0};
	int node = fit_kernel(tree);

	if (node < 0 || fit_child(tree, node, "cipher") >= 0) {
		*flaw = node < 0 ? "with no kernel, or a mere device tree; give the kernel's image"
				 : "whose kernel is encrypted; give the plain one, or a snapshot";
		return (struct bytes){0};
	}
	struct bytes position = fit_property(tree, node, "data-position");
	struct bytes offset = fit_property(tree, node, "data-offset");
	uint64_t size = big32(fit_property(tree, node, "data-size"), 0);
	uint64_t tree_end = ((uint64_t)fdt_totalsize(tree) + 3) / 4 * 4;

	if (position.size)
		return part_of(file, big32(position, 0), size);
	return offset.size ? part_of(file, tree_end + big32(offset, 0), size)
			   : fit_property(tree, node, "data");
}

/* Most kernels can be EFI programs too, so that comes last. */
static const struct container containers[] = {
	{MAGIC(0, "\x27\x05\x19\x56"), "a U-Boot uImage", uimage_payload},
	{MAGIC(0, "\xd0\x0d\xfe\xed"), "a FIT image", fit_payload},
	{MAGIC(0, "ANDROID!"), "an Android boot image", android_payload},
	{MAGIC(0, "MZ\0\0zimg"), "an EFI zboot image", zboot_payload},
	{MAGIC(0x202, "HdrS"), "a bzImage", bzimage_payload},
	{MAGIC(0x38, "ARM\x64"), "an arm64 Image", NULL},
	{MAGIC(0x38, "RSC\x05"), "a RISC-V Image", NULL},
	{MAGIC(0x24, "\x18\x28\x6f\x01"), "an ARM zImage", NULL},
	{MAGIC(0x24, "\x01\x6f\x28\x18"), "an ARM zImage", NULL},
	{MAGIC(0x10008, "S390EP"), "an s390 boot image", NULL},
	{MAGIC(0, "MZ"), "an EFI program", NULL},
};

const struct container *container_of(struct bytes file)
{
	for (size_t i = 0; i < COUNT_OF(containers); i++) {
		if (has_magic(file, containers[i].magic))
			return &containers[i];
	}
	return NULL;
}

bool container_payload(const struct container *container, struct bytes file, struct bytes *payload,
		       struct error *error)
{
	const char *flaw = "that is truncated or damaged; copy it again";

	*payload = container->find_payload(file, &flaw);
	return payload->size || error_fail(error, ENOEXEC, "is %s %s", container->kind, flaw);
}

bool is_cut_efi_program(struct bytes file)
{
	enum {
		HEADER_OFFSET_AT = 0x3c,
		SECTION_COUNT_AT = 6,
		OPTIONS_SIZE_AT = 20,
		HEADER_SIZE = 24,
		SECTION_SIZE = 40,
		DATA_SIZE_AT = 16,
		DATA_OFFSET_AT = 20,
	};
	uint64_t header = little32(file, HEADER_OFFSET_AT);
	uint64_t section =
		header + HEADER_SIZE + bytes_uint(file, header + OPTIONS_SIZE_AT, 2, false);

	if (!has_magic(file, (struct magic)MAGIC(0, "MZ")) || header > file.size ||
	    !has_magic(file, (struct magic)MAGIC((size_t)header, "PE\0\0")))
		return false;
	for (uint64_t left = bytes_uint(file, header + SECTION_COUNT_AT, 2, false); left--;
	     section += SECTION_SIZE) {
		if (little32(file, section + DATA_OFFSET_AT) +
			    little32(file, section + DATA_SIZE_AT) >
		    file.size)
			return true;
	}
	return false;
}
