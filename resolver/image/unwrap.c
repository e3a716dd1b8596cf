#include "resolver/image/unwrap.h"

#include <stdlib.h>

#include "resolver/image/compression.h"

/* A compressed bzImage has two; a file that unpacks to itself has no end of them. */
enum {
	MAX_LAYERS = 4
};

/* The x86 boot protocol's setup header. */
enum {
	SETUP_SECTORS_AT = 0x1f1,
	SETUP_MAGIC_AT = 0x202,
	SETUP_VERSION_AT = 0x206,
	SETUP_PAYLOAD_AT = 0x248,
	PAYLOAD_STATED_SINCE = 0x208,
	DEFAULT_SETUP_SECTORS = 4,
	SECTOR_SIZE = 512,
};

#define GIVE_VMLINUX "give the vmlinux of the same build, or build-id:HEX"
#define BOOT_IMAGE(kind) kind ", which holds no ELF file; " GIVE_VMLINUX
#define RAW_BTF "BTF, which has no addresses; give the kernel as IMAGE, and this with -o btf="
#define MAGIC(offset, bytes) offset, bytes, sizeof(bytes) - 1

static const struct {
	size_t offset;
	const char *magic;
	size_t size;
	const char *description;
} other_files[] = {
	{MAGIC(0x38, "ARM\x64"), BOOT_IMAGE("an arm64 boot Image")},
	{MAGIC(0x38, "RSC\x05"), BOOT_IMAGE("a RISC-V boot Image")},
	{MAGIC(0x24, "\x18\x28\x6f\x01"), BOOT_IMAGE("an ARM zImage")},
	{MAGIC(0x24, "\x01\x6f\x28\x18"), BOOT_IMAGE("an ARM zImage")},
	{MAGIC(0x10008, "S390EP"), BOOT_IMAGE("an s390 boot image")},
	{MAGIC(0, "\x27\x05\x19\x56"), BOOT_IMAGE("a U-Boot uImage")},
	{MAGIC(0, "\xd0\x0d\xfe\xed"), BOOT_IMAGE("a FIT image or a device tree")},
	{MAGIC(0, "ANDROID!"), BOOT_IMAGE("an Android boot image")},
	{MAGIC(0, "MZ"), BOOT_IMAGE("an EFI boot image")},
	{MAGIC(0, "!<arch>\ndebian"), "a Debian package; unpack it with dpkg-deb -x, and give its "
				      "vmlinux"},
	{MAGIC(0, "\xed\xab\xee\xdb"),
	 "an RPM package; unpack it with rpm2cpio, and give its vmlinux"},
	{MAGIC(0, "\x9f\xeb\x01"), RAW_BTF},
	{MAGIC(0, "\xeb\x9f\x01"), RAW_BTF},
};

static bool has_magic(struct bytes file, size_t offset, const char *magic, size_t size)
{
	return file.size >= offset + size && !memcmp(file.data + offset, magic, size);
}

static uint64_t setup_field(struct bytes file, size_t offset, size_t size)
{
	struct cursor cursor = cursor_at(file, offset, false);

	return cursor_uint(&cursor, size);
}

static struct bytes bzimage_payload(struct bytes file)
{
	uint64_t sectors = setup_field(file, SETUP_SECTORS_AT, 1);
	uint64_t setup_size = ((sectors ? sectors : DEFAULT_SETUP_SECTORS) + 1) * SECTOR_SIZE;
	struct cursor payload =
		cursor_at(file, setup_size + setup_field(file, SETUP_PAYLOAD_AT, 4), false);

	return cursor_take(&payload, setup_field(file, SETUP_PAYLOAD_AT + 4, 4));
}

/* The compressed stream that a file is or holds. Left empty for an ELF file, or an unknown one. */
static bool find_stream(const struct mapping *mapping, struct bytes *stream, struct error *error)
{
	struct bytes file = {mapping->data, mapping->size};

	*stream = compression_of(file) ? file : (struct bytes){0};
	if (stream->size || has_magic(file, MAGIC(0, ELFMAG)))
		return true;
	if (has_magic(file, MAGIC(SETUP_MAGIC_AT, "HdrS"))) {
		if (setup_field(file, SETUP_VERSION_AT, 2) >= PAYLOAD_STATED_SINCE)
			*stream = bzimage_payload(file);
		return stream->size ||
		       error_fail(error, ENOEXEC,
				  "%s: is a truncated or very old bzImage; " GIVE_VMLINUX,
				  mapping->path);
	}
	for (size_t i = 0; i < COUNT_OF(other_files); i++) {
		if (has_magic(file, other_files[i].offset, other_files[i].magic,
			      other_files[i].size))
			return error_fail(error, ENOEXEC, "%s: is %s", mapping->path,
					  other_files[i].description);
	}
	return true;
}

static struct mapping *unpack_layer(const struct mapping *outer, struct bytes stream,
				    struct error *error)
{
	size_t size;
	uint8_t *data = unpack(stream, &size, error);

	if (!data) {
		error_set(error, error->code, "%s: %s", outer->path, error->text);
		return NULL;
	}
	if (!mapping_check(outer, error)) {
		free(data);
		return NULL;
	}
	return mapping_adopt(outer, data, size);
}

/* On mips and powerpc, the boot image is an ELF file too: that of the decompressor. */
static bool is_decompressor(const struct elf_file *file)
{
	return elf_section(file, ".kernel:vmlinux.strip") ||
	       (elf_section(file, ".appended_dtb") && !elf_section(file, ".init.text"));
}

static struct elf_file *open_innermost(struct mapping *mapping, struct error *error)
{
	struct elf_file *file = elf_file_adopt(mapping, error);

	if (!file || !is_decompressor(file))
		return file;
	error_set(error, ENOEXEC, "%s: is a self-extracting boot image; " GIVE_VMLINUX,
		  mapping->path);
	elf_file_close(file);
	return NULL;
}

struct elf_file *unwrap_file(const char *path, struct error *error)
{
	struct mapping *mapping = mapping_open(path, error);

	for (unsigned layer = 0; mapping; layer++) {
		struct mapping *inner = NULL;
		struct bytes stream;

		if (find_stream(mapping, &stream, error)) {
			if (!stream.size || layer == MAX_LAYERS)
				return open_innermost(mapping, error);
			inner = unpack_layer(mapping, stream, error);
		}
		mapping_close(mapping);
		mapping = inner;
	}
	return NULL;
}
