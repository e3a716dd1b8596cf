#include "resolver/boot/unwrap.h"

#include "resolver/base/job.h"
#include "resolver/boot/containers.h"
#include "resolver/boot/flat_kernel.h"
#include "resolver/boot/packages.h"
#include "resolver/boot/snapshot.h"
#include "resolver/image/compression.h"

enum {
	/* A compressed FIT of a compressed zImage has five. A file may also unpack to itself. */
	MAX_LAYERS = 8,
	/* Of what only looks like the start of a stream. */
	MAX_TRIED_STREAMS = 256,
	/* Several times the largest kernel without its debug info. */
	MAX_PAYLOAD_SIZE = 512 << 20,
};

#define GIVE_VMLINUX "give the vmlinux of the same build, or build-id:HEX"
#define IS_BTF "BTF, which has no addresses; give the kernel as IMAGE, and this with -o btf="

static const struct {
	struct magic magic;
	const char *description;
} other_files[] = {
	{MAGIC(0, "VNDRBOOT"), "Android's vendor_boot image, which has no kernel; give boot.img"},
	{MAGIC(0, "\x9f\xeb\x01"), IS_BTF},
	{MAGIC(0, "\xeb\x9f\x01"), IS_BTF},
};

static const struct magic elf_magic = MAGIC(0, ELFMAG);

struct unwrapping {
	struct mapping *mapping; /* the innermost layer so far */
	const char *container;	 /* the kind of the last one that was opened, or NULL */
	const char *build_id;	 /* of the file that is wanted from a package, or NULL */
	struct error *error;
};

static struct bytes layer_bytes(const struct unwrapping *unwrapping)
{
	return (struct bytes){unwrapping->mapping->data, unwrapping->mapping->size};
}

/* The error's text so far follows the file's name. */
static bool name_file(const struct unwrapping *unwrapping)
{
	struct error *error = unwrapping->error;

	return error_fail(error, error->code, "%s: %s", unwrapping->mapping->path, error->text);
}

static bool descend_to(struct unwrapping *unwrapping, struct mapping *inner)
{
	struct mapping *outer = unwrapping->mapping;

	unwrapping->mapping = inner;
	bool is_intact = mapping_check(outer, unwrapping->error);

	mapping_close(outer);
	return is_intact;
}

/* Takes over `data`, from the heap, as the next layer. */
static bool descend(struct unwrapping *unwrapping, uint8_t *data, size_t size)
{
	return descend_to(unwrapping, mapping_adopt(unwrapping->mapping, data, size));
}

static bool open_package(struct unwrapping *unwrapping)
{
	struct mapping *member =
		package_member(unwrapping->mapping, unwrapping->build_id, unwrapping->error);

	return member ? descend_to(unwrapping, member) : name_file(unwrapping);
}

static bool unpack_layer(struct unwrapping *unwrapping, struct bytes stream)
{
	size_t size;
	uint8_t *data = unpack(stream, unwrapping->container ? MAX_PAYLOAD_SIZE : MAX_UNPACKED_SIZE,
			       &size, unwrapping->error);

	return data ? descend(unwrapping, data, size) : name_file(unwrapping);
}

static bool open_payload(struct unwrapping *unwrapping, const struct container *container)
{
	struct bytes payload;

	unwrapping->container = container->kind;
	if (!container_payload(container, layer_bytes(unwrapping), &payload, unwrapping->error))
		return name_file(unwrapping);
	if (compression_of(payload))
		return unpack_layer(unwrapping, payload);
	return descend(unwrapping,
		       memcpy(xrealloc(NULL, payload.size, 1), payload.data, payload.size),
		       payload.size);
}

/* A kernel that unpacks itself does not say where its stream is. Its own code has the magic too. */
static bool search_payload(struct unwrapping *unwrapping)
{
	struct bytes rest = layer_bytes(unwrapping);
	size_t room = MAX_PAYLOAD_SIZE;

	for (unsigned tried = 0;
	     rest.size && room && tried < MAX_TRIED_STREAMS && !job_has_failed();
	     rest.data++, rest.size--) {
		if (!compression_of(rest))
			continue;
		size_t size;
		uint8_t *data = unpack(rest, room, &size, unwrapping->error);
		struct bytes plain = {data, size};

		if (data && (has_magic(plain, elf_magic) || is_flat_kernel(plain)))
			return descend(unwrapping, data, size);
		free(data);
		room -= MIN(room, size);
		tried++;
	}
	return error_fail(unwrapping->error, ENOEXEC,
			  "%s: is %s, but no whole kernel is in it, so it is truncated, damaged or "
			  "encrypted; copy it again, or " GIVE_VMLINUX,
			  unwrapping->mapping->path, unwrapping->container);
}

/* On mips and powerpc, the boot image is an ELF file too: that of the decompressor. */
static bool is_decompressor(const struct elf_file *file)
{
	return elf_section(file, ".kernel:vmlinux.strip") ||
	       (elf_section(file, ".appended_dtb") && !elf_section(file, ".init.text"));
}

static struct mapping *take_mapping(struct unwrapping *unwrapping)
{
	struct mapping *mapping = unwrapping->mapping;

	unwrapping->mapping = NULL;
	return mapping;
}

static bool open_elf(struct unwrapping *unwrapping, struct elf_file **file)
{
	*file = elf_file_adopt(take_mapping(unwrapping), unwrapping->error);
	if (!*file || !is_decompressor(*file))
		return false;
	unwrapping->mapping = (*file)->mapping;
	unwrapping->container = "a self-extracting boot image";
	(*file)->mapping = NULL;
	elf_file_close(*file);
	*file = NULL;
	return search_payload(unwrapping);
}

/* True if there is another layer. Else `file` is set, or the error is. */
static bool peel(struct unwrapping *unwrapping, struct elf_file **file)
{
	struct bytes bytes = layer_bytes(unwrapping);
	const struct container *container = container_of(bytes);

	if (!bytes.size || has_magic(bytes, elf_magic))
		return open_elf(unwrapping, file);
	if (compression_of(bytes))
		return unpack_layer(unwrapping, bytes);
	if (is_package(bytes))
		return open_package(unwrapping);
	if (is_snapshot(bytes)) {
		*file = snapshot_open(take_mapping(unwrapping), unwrapping->error);
		return false;
	}
	if (container && container->find_payload)
		return open_payload(unwrapping, container);
	for (size_t i = 0; i < COUNT_OF(other_files); i++) {
		if (has_magic(bytes, other_files[i].magic))
			return error_fail(unwrapping->error, ENOEXEC, "%s: is %s",
					  unwrapping->mapping->path, other_files[i].description);
	}
	if (is_flat_kernel(bytes)) {
		*file = flat_kernel_open(take_mapping(unwrapping), unwrapping->error);
		return false;
	}
	if (container && !unwrapping->container)
		unwrapping->container = container->kind;
	if (unwrapping->container)
		return search_payload(unwrapping);
	return error_fail(unwrapping->error, ENOEXEC,
			  "%s: is not an ELF file, a boot image or a snapshot, unless it is "
			  "encrypted or truncated; give the kernel's vmlinux",
			  unwrapping->mapping->path);
}

static struct elf_file *unwrap(const char *path, const char *build_id, struct error *error)
{
	struct unwrapping unwrapping = {mapping_open(path, error), NULL, build_id, error};
	struct elf_file *file = NULL;

	for (unsigned layer = 0; unwrapping.mapping && peel(&unwrapping, &file); layer++) {
		if (layer == MAX_LAYERS) {
			error_set(error, ENOEXEC,
				  "%s: is wrapped more than %d times; " GIVE_VMLINUX,
				  unwrapping.mapping->path, MAX_LAYERS);
			break;
		}
	}
	mapping_close(unwrapping.mapping);
	return file;
}

struct elf_file *unwrap_file(const char *path, struct error *error)
{
	return unwrap(path, NULL, error);
}

struct elf_file *unwrap_elf(const char *path, struct error *error)
{
	return unwrap_debug_file(path, NULL, error);
}

struct elf_file *unwrap_debug_file(const char *path, const char *build_id, struct error *error)
{
	struct elf_file *file = unwrap(path, build_id, error);

	if (!file || file->form == FORM_ELF)
		return file;
	error_set(error, ENOEXEC, "%s: is %s, which holds no ELF file; " GIVE_VMLINUX,
		  file->mapping->path, file->form == FORM_FLAT ? "a boot image" : "a snapshot");
	elf_file_close(file);
	return NULL;
}
