#include "resolver/boot/packages.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <sys/stat.h>

#include "resolver/base/job.h"
#include "resolver/base/lazy.h"
#include "resolver/base/path.h"
#include "resolver/base/text.h"
#include "resolver/boot/containers.h"
#include "resolver/image/compression.h"
#include "resolver/image/elf_file.h"
#include "resolver/image/identity.h"

#define ARCHIVE_SONAME "libarchive.so.13"
#define UNPACK_IT "unpack it, as with dpkg-deb -x or rpm2cpio, and give the file that you mean"

/* clang-format off */
#define EACH_CALL(X) \
	X(read_new) X(read_free) X(read_open) X(read_open_memory) X(read_next_header) X(read_data) \
	X(read_support_filter_gzip) X(read_support_filter_bzip2) X(read_support_filter_lzma) \
	X(read_support_filter_xz) X(read_support_filter_zstd) X(read_support_filter_rpm) \
	X(read_support_format_ar) X(read_support_format_cpio) \
	X(read_support_format_tar) X(entry_pathname) X(entry_filetype) X(entry_size) X(error_string)
/* clang-format on */

enum {
	BLOCK_SIZE = 1 << 16
};

/* Loaded on first need: linking to it would load libxml2 and ICU at every start. */
static struct {
#define DECLARE(name) __typeof__(archive_##name) *(name);
	EACH_CALL(DECLARE)
#undef DECLARE
	struct lazy handle;
} library;

struct hunt {
	const struct mapping *package;
	const char *build_id;
	struct mapping *found; /* the wanted file, or else the first ELF file */
	bool is_settled;
	size_t elf_count;
	struct error *error;
};

/* An archive, as the source of the one inside it. */
struct feed {
	struct archive *archive;
	uint8_t block[BLOCK_SIZE];
};

static void *load_library(void *unused)
{
	void *handle = dlopen(ARCHIVE_SONAME, RTLD_NOW);

	(void)unused;
#define LOAD(name) &&(library.name = (__typeof__(library.name))dlsym(handle, "archive_" #name))
	return handle EACH_CALL(LOAD) ? handle : NULL;
#undef LOAD
}

bool is_package(struct bytes file)
{
	static const struct magic magics[] = {MAGIC(0, "!<arch>\ndebian"),
					      MAGIC(0, "\xed\xab\xee\xdb"), MAGIC(257, "ustar")};

	for (size_t i = 0; i < COUNT_OF(magics); i++) {
		if (has_magic(file, magics[i]))
			return true;
	}
	return false;
}

static struct archive *new_archive(void)
{
	struct archive *archive = library.read_new();

	/* Not all its filters: some would start a program. */
	library.read_support_filter_gzip(archive);
	library.read_support_filter_bzip2(archive);
	library.read_support_filter_lzma(archive);
	library.read_support_filter_xz(archive);
	library.read_support_filter_zstd(archive);
	library.read_support_filter_rpm(archive);
	library.read_support_format_ar(archive);
	library.read_support_format_cpio(archive);
	library.read_support_format_tar(archive);
	return archive;
}

static bool fail_as_damaged(const struct hunt *hunt, struct archive *archive)
{
	return error_fail(hunt->error, ENOEXEC,
			  "is a package that is truncated or damaged (%s); copy it again",
			  library.error_string(archive) ?: "no cause is known");
}

/* Fedora keeps vmlinux.h and .vmlinuz.hmac beside the kernel. */
static bool is_named_like_kernel(const char *path)
{
	const char *name = path_base(path);

	return str_equal(name, "vmlinux") || str_equal(name, "vmlinuz") ||
	       str_equal(name, "vmlinux.debug") ||
	       ((str_starts_with(name, "vmlinux-") || str_starts_with(name, "vmlinuz-")) &&
		is_digit(name[strlen("vmlinux-")]));
}

/* Appends until the member ends, or there are that many bytes. */
static bool read_up_to(const struct hunt *hunt, struct archive *archive, size_t size,
		       struct text *bytes)
{
	uint8_t block[BLOCK_SIZE];
	la_ssize_t length = 0;

	while (bytes->length < size && !job_has_failed() &&
	       (length = library.read_data(archive, block, sizeof(block))) > 0)
		text_add_bytes(bytes, block, (size_t)length);
	return length < 0 ? fail_as_damaged(hunt, archive) : job_check(hunt->error);
}

static bool has_found_debug_file(struct hunt *hunt)
{
	struct error ignored;
	struct elf_file *file = elf_file_adopt(hunt->found, &ignored);

	if (!file) {
		hunt->found = NULL;
		return false;
	}
	bool is_it = str_equal(file->build_id ?: "", hunt->build_id) && holds_dwarf(file);

	file->mapping = NULL;
	elf_file_close(file);
	return is_it;
}

static bool consider_file(struct hunt *hunt, struct archive *archive, struct archive_entry *entry)
{
	const char *path = library.entry_pathname(entry) ?: "";
	bool is_kernel = !hunt->build_id && is_named_like_kernel(path);
	AUTO_TEXT struct text bytes = {0};

	if (!read_up_to(hunt, archive, SELFMAG, &bytes))
		return false;
	bool is_elf = str_starts_with(text_string(&bytes), ELFMAG);

	hunt->elf_count += is_elf;
	if (!bytes.length || !(is_kernel || (is_elf && (hunt->build_id || !hunt->found))))
		return true;
	if ((uint64_t)library.entry_size(entry) > MAX_UNPACKED_SIZE)
		return error_fail(hunt->error, EFBIG,
				  "its %s is larger than %zu MiB, which is the limit; " UNPACK_IT,
				  path, MAX_UNPACKED_SIZE >> 20);
	if (!read_up_to(hunt, archive, MAX_UNPACKED_SIZE, &bytes))
		return false;
	mapping_close(hunt->found);
	hunt->found = mapping_adopt(hunt->package, (uint8_t *)bytes.bytes, bytes.length);
	bytes = (struct text){0};
	hunt->is_settled = hunt->build_id ? has_found_debug_file(hunt) : is_kernel;
	return true;
}

static la_ssize_t on_read(struct archive *inner, void *context, const void **block)
{
	struct feed *feed = context;

	(void)inner;
	*block = feed->block;
	return job_has_failed() ? -1 : library.read_data(feed->archive, feed->block, BLOCK_SIZE);
}

static bool search_archive(struct hunt *hunt, struct archive *archive, bool is_outer);

/* A .deb has its files in an archive of their own. */
static bool search_inside(struct hunt *hunt, struct archive *outer)
{
	AUTO_FREE struct feed *feed = xcalloc(1, sizeof(*feed));
	struct archive *inner = new_archive();

	feed->archive = outer;
	bool went_well = library.read_open(inner, feed, NULL, on_read, NULL) < ARCHIVE_WARN
				 ? fail_as_damaged(hunt, inner)
				 : search_archive(hunt, inner, false);

	library.read_free(inner);
	return went_well;
}

static bool search_archive(struct hunt *hunt, struct archive *archive, bool is_outer)
{
	struct archive_entry *entry;

	while (!hunt->is_settled && job_check(hunt->error)) {
		int status = library.read_next_header(archive, &entry);

		if (status == ARCHIVE_EOF)
			return true;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return fail_as_damaged(hunt, archive);
		if (is_outer && str_starts_with(library.entry_pathname(entry) ?: "", "data.tar"))
			return search_inside(hunt, archive);
		if (S_ISREG(library.entry_filetype(entry)) && !consider_file(hunt, archive, entry))
			return false;
	}
	return hunt->is_settled;
}

static bool check_outcome(const struct hunt *hunt)
{
	if (hunt->is_settled || (!hunt->build_id && hunt->elf_count == 1))
		return true;
	if (hunt->build_id)
		return error_fail(hunt->error, ENOEXEC,
				  "is a package with no debug file of build id %s", hunt->build_id);
	return error_fail(hunt->error, ENOEXEC, "is a package with no kernel and %zu ELF files; %s",
			  hunt->elf_count,
			  hunt->elf_count ? UNPACK_IT : "give the kernel's vmlinux");
}

struct mapping *package_member(const struct mapping *package, const char *build_id,
			       struct error *error)
{
	struct hunt hunt = {.package = package, .build_id = build_id, .error = error};

	if (!lazy_get(&library.handle, load_library, NULL)) {
		error_set(error, ENOSYS,
			  "is a package, which takes " ARCHIVE_SONAME
			  "; install that, or " UNPACK_IT);
		return NULL;
	}
	struct archive *archive = new_archive();
	bool went_well =
		library.read_open_memory(archive, package->data, package->size) < ARCHIVE_WARN
			? fail_as_damaged(&hunt, archive)
			: search_archive(&hunt, archive, true) && check_outcome(&hunt);

	library.read_free(archive);
	if (went_well)
		return hunt.found;
	mapping_close(hunt.found);
	return NULL;
}
