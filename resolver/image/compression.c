/*
 * The codecs' own libraries are called here; libarchive is only for packages. Its 3.6.2 fails on
 * `zstd --long=31`, loses the tail of an xz or zstd stream that has the kernel's appended size,
 * starts a program for lzop, and adds 2.8 ms to every start.
 */
#include "resolver/image/compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <limits.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <lzo/lzo1x.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "resolver/base/job.h"

/* Enough for the largest dictionary that xz writes. */
#define MAX_LZMA_MEMORY (UINT64_C(2) << 30)

enum {
	MIN_ROOM = 1 << 16,
	LZMA_FIRST_BYTE = 0x5d,
	ZLIB_OR_GZIP_WINDOW = MAX_WBITS + 32,
	APPENDED_SIZE_BYTES = 4, /* behind the stream in a boot image; they may look like a magic */
};

struct output {
	uint8_t *data;
	size_t size;
	size_t capacity;
	size_t limit;
};

/* Grows as the stream proves its size: a stated size may be a lie. False once past the limit. */
static bool make_room(struct output *output)
{
	if (output->size < output->capacity)
		return true;
	if (output->size > output->limit)
		return false;
	output->capacity = MIN(MAX(2 * output->capacity, (size_t)MIN_ROOM), output->limit + 1);
	output->data = xrealloc(output->data, output->capacity, 1);
	return true;
}

/* For a format of blocks, each of which is unpacked whole. */
static bool make_room_for_block(struct output *output, size_t size)
{
	if (output->size > output->limit)
		return false;
	/* The byte after it is for unpack_exactly(). */
	if (output->capacity - output->size <= size) {
		output->capacity = MAX(2 * output->size, output->size + size) + 1;
		output->data = xrealloc(output->data, output->capacity, 1);
	}
	return true;
}

/* Each of these unpacks one stream, and moves the cursor past it. It returns 0, or an errno. */
typedef int codec(struct cursor *packed, struct output *output);

static int run_zlib(struct cursor *packed, struct output *output)
{
	z_stream stream = {0};
	int status = inflateInit2(&stream, ZLIB_OR_GZIP_WINDOW);

	while (status == Z_OK && make_room(output)) {
		stream.next_in = packed->at;
		stream.avail_in = (uInt)MIN(cursor_left(packed), UINT_MAX);
		stream.next_out = output->data + output->size;
		stream.avail_out = (uInt)MIN(output->capacity - output->size, UINT_MAX);
		status = inflate(&stream, Z_NO_FLUSH);
		packed->at = stream.next_in;
		output->size = (size_t)(stream.next_out - output->data);
	}
	inflateEnd(&stream);
	if (status == Z_MEM_ERROR)
		return ENOMEM;
	return status == Z_STREAM_END ? 0 : ENOEXEC;
}

static int run_lzma(struct cursor *packed, struct output *output)
{
	lzma_stream stream = {.next_in = packed->at, .avail_in = cursor_left(packed)};
	lzma_ret status = lzma_auto_decoder(&stream, MAX_LZMA_MEMORY, 0);

	while (status == LZMA_OK && make_room(output)) {
		stream.next_out = output->data + output->size;
		stream.avail_out = output->capacity - output->size;
		status = lzma_code(&stream, LZMA_FINISH);
		packed->at = stream.next_in;
		output->size = output->capacity - stream.avail_out;
	}
	lzma_end(&stream);
	if (status == LZMA_MEM_ERROR)
		return ENOMEM;
	if (status == LZMA_MEMLIMIT_ERROR)
		return E2BIG;
	return status == LZMA_STREAM_END ? 0 : ENOEXEC;
}

static int run_zstd(struct cursor *packed, struct output *output)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = {packed->at, cursor_left(packed), 0};
	size_t pending = 1;

	if (!context)
		return ENOMEM;
	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
			       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	while (pending && !ZSTD_isError(pending) && make_room(output)) {
		ZSTD_outBuffer out = {output->data, output->capacity, output->size};

		pending = ZSTD_decompressStream(context, &out, &in);
		output->size = out.pos;
		if (in.pos == in.size && out.pos < out.size)
			break;
	}
	ZSTD_freeDCtx(context);
	packed->at += in.pos;
	if (ZSTD_getErrorCode(pending) == ZSTD_error_memory_allocation)
		return ENOMEM;
	return pending ? ENOEXEC : 0;
}

static int run_bzip2(struct cursor *packed, struct output *output)
{
	bz_stream stream = {0};
	int status = BZ2_bzDecompressInit(&stream, 0, 0);

	while (status == BZ_OK && make_room(output)) {
		stream.next_in = (char *)packed->at;
		stream.avail_in = (unsigned)MIN(cursor_left(packed), UINT_MAX);
		stream.next_out = (char *)output->data + output->size;
		stream.avail_out = (unsigned)MIN(output->capacity - output->size, UINT_MAX);
		status = BZ2_bzDecompress(&stream);
		packed->at = (const uint8_t *)stream.next_in;
		output->size = (size_t)((uint8_t *)stream.next_out - output->data);
		if (!cursor_left(packed) && stream.avail_out)
			break;
	}
	BZ2_bzDecompressEnd(&stream);
	if (status == BZ_MEM_ERROR)
		return ENOMEM;
	return status == BZ_STREAM_END ? 0 : ENOEXEC;
}

static int run_lz4(struct cursor *packed, struct output *output)
{
	LZ4F_dctx *context;
	size_t pending = 1;

	if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
		return ENOMEM;
	while (pending && !LZ4F_isError(pending) && make_room(output)) {
		size_t taken = cursor_left(packed);
		size_t made = output->capacity - output->size;

		pending = LZ4F_decompress(context, output->data + output->size, &made, packed->at,
					  &taken, NULL);
		packed->at += taken;
		output->size += made;
		if (!taken && !made)
			break;
	}
	LZ4F_freeDecompressionContext(context);
	return pending ? ENOEXEC : 0;
}

/* The kernel's lz4, whose frame liblz4 does not read. It has no end mark, but a short last block.
 */
static int run_legacy_lz4(struct cursor *packed, struct output *output)
{
	enum {
		BLOCK_SIZE = 8 << 20
	};
	const size_t start = output->size;
	const uint64_t magic = cursor_uint(packed, 4);

	for (int made = BLOCK_SIZE; made == BLOCK_SIZE && cursor_left(packed);) {
		uint64_t size = cursor_uint(packed, 4);

		if (size == magic)
			continue;
		if (output->size > start && size == output->size - start &&
		    (size > BLOCK_SIZE || size > cursor_left(packed)))
			break; /* that was the appended size */
		struct bytes block = cursor_take(packed, size);

		if (!block.size || size > LZ4_COMPRESSBOUND(BLOCK_SIZE) ||
		    !make_room_for_block(output, BLOCK_SIZE))
			return ENOEXEC;
		made = LZ4_decompress_safe((const char *)block.data,
					   (char *)output->data + output->size, (int)size,
					   BLOCK_SIZE);
		if (made < 0)
			return ENOEXEC;
		output->size += (size_t)made;
	}
	return output->size > start ? 0 : ENOEXEC;
}

enum lzop_flag {
	LZOP_PLAIN_ADLER = 1 << 0,
	LZOP_PACKED_ADLER = 1 << 1,
	LZOP_EXTRA_FIELD = 1 << 6,
	LZOP_PLAIN_CRC = 1 << 8,
	LZOP_PACKED_CRC = 1 << 9,
	LZOP_FILTER = 1 << 11,
};

/* Returns its flags. */
static uint64_t skip_lzop_header(struct cursor *file)
{
	cursor_take(file, 9); /* the magic */
	bool is_long = cursor_uint(file, 2) >= 0x940;

	cursor_take(file, is_long ? 6 : 3); /* versions, the method and the level */
	uint64_t flags = cursor_uint(file, 4);

	if (flags & (LZOP_FILTER | LZOP_EXTRA_FIELD))
		cursor_fail(file);
	cursor_take(file, is_long ? 12 : 8);	/* the mode and the time */
	cursor_take(file, cursor_u8(file) + 4); /* the name and a checksum */
	return flags;
}

static bool run_lzop_block(struct cursor *file, uint64_t flags, size_t size, struct output *output)
{
	enum {
		LARGEST_BLOCK = 64 << 20
	};
	uint64_t packed_size = cursor_uint(file, 4);
	uint64_t adler = flags & LZOP_PLAIN_ADLER ? cursor_uint(file, 4) : 0;
	uint64_t crc = flags & LZOP_PLAIN_CRC ? cursor_uint(file, 4) : 0;
	lzo_uint made = size;

	if (packed_size < size)
		cursor_take(file, (flags & LZOP_PACKED_ADLER ? 4 : 0) +
					  (flags & LZOP_PACKED_CRC ? 4 : 0));
	struct bytes block = cursor_take(file, packed_size);

	if (!block.size || size > LARGEST_BLOCK || !make_room_for_block(output, size))
		return false;
	uint8_t *plain = output->data + output->size;

	if (block.size == size)
		memcpy(plain, block.data, size);
	else if (lzo1x_decompress_safe(block.data, block.size, plain, &made, NULL) != LZO_E_OK ||
		 made != size)
		return false;
	output->size += size;
	return (!(flags & LZOP_PLAIN_ADLER) || adler == adler32_z(1, plain, size)) &&
	       (!(flags & LZOP_PLAIN_CRC) || crc == crc32_z(0, plain, size));
}

/* liblzo2 knows only the blocks, not lzop's file around them. */
static int run_lzop(struct cursor *packed, struct output *output)
{
	struct cursor file = {packed->at, packed->end, .big_endian = true};
	uint64_t flags = skip_lzop_header(&file);

	for (size_t size; (size = (size_t)cursor_uint(&file, 4));) {
		if (!run_lzop_block(&file, flags, size, output))
			return ENOEXEC;
	}
	packed->at = file.at;
	return file.overrun ? ENOEXEC : 0;
}

static const struct format {
	const char *name;
	const char *magic;
	size_t magic_size;
	codec *run;
} formats[] = {
	{"gzip", "\x1f\x8b\x08", 3, run_zlib},	 {"xz", "\xfd\x37zXZ\0", 6, run_lzma},
	{"lzma", "\x5d\0\0", 3, run_lzma},	 {"zstd", "\x28\xb5\x2f\xfd", 4, run_zstd},
	{"bzip2", "BZh", 3, run_bzip2},		 {"lz4", "\x02\x21\x4c\x18", 4, run_legacy_lz4},
	{"lz4", "\x04\x22\x4d\x18", 4, run_lz4}, {"lzop", "\x89LZO", 4, run_lzop},
};

static const struct format *format_of(struct bytes packed)
{
	static const struct format skippable = {.name = "zstd", .run = run_zstd};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (packed.size >= formats[i].magic_size &&
		    *packed.data == (uint8_t)*formats[i].magic &&
		    !memcmp(packed.data, formats[i].magic, formats[i].magic_size))
			return &formats[i];
	}
	struct cursor start = cursor_at(packed, 0, false);

	return (cursor_uint(&start, 4) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START
		       ? &skippable
		       : NULL;
}

const char *compression_of(struct bytes packed)
{
	const struct format *format = format_of(packed);

	return format ? format->name : NULL;
}

/* Parallel compressors write several streams, and xz may put zeros between them. */
static bool find_next_stream(struct cursor *packed, codec *run)
{
	while (cursor_left(packed) && !*packed->at)
		packed->at++;
	const struct format *next = format_of((struct bytes){packed->at, cursor_left(packed)});

	return next && next->run == run && cursor_left(packed) > APPENDED_SIZE_BYTES;
}

static int run_streams(codec *run, struct bytes packed, struct output *output)
{
	struct cursor cursor = cursor_at(packed, 0, false);
	int failure;

	/* The older .lzma has one stream only, and a magic that much else looks like. */
	do
		failure = run(&cursor, output);
	while (!failure && *packed.data != LZMA_FIRST_BYTE && find_next_stream(&cursor, run));
	job_note_errno(failure);
	return !failure && output->size > output->limit ? EFBIG : failure;
}

uint8_t *unpack(struct bytes packed, size_t limit, size_t *size, struct error *error)
{
	const struct format *format = format_of(packed);
	struct output output = {.limit = limit};

	*size = 0;
	if (!format) {
		error_set(
			error, ENOEXEC,
			"is encrypted, or compressed by an unknown method; give the plain vmlinux");
		return NULL;
	}
	int failure = run_streams(format->run, packed, &output);

	*size = output.size;
	if (!failure)
		return output.data ?: xcalloc(1, 1);
	free(output.data);
	if (output.size > output.limit)
		error_set(error, EFBIG, "unpacks to more than %zu MiB; unpack it with %s first",
			  output.limit >> 20, format->name);
	else if (failure == E2BIG)
		error_set(
			error, EFBIG,
			"has a dictionary of more than %d MiB, which is the limit; unpack it first",
			(int)(MAX_LZMA_MEMORY >> 20));
	else if (failure == ENOMEM)
		error_set(error, ENOMEM, "takes more memory to unpack than there is");
	else
		error_set(error, ENOEXEC, "is truncated or damaged (as %s data); copy it again",
			  format->name);
	return NULL;
}

bool unpack_start(struct bytes packed, uint8_t *start, size_t size)
{
	const struct format *format = format_of(packed);
	struct output output = {.limit = size};

	if (format)
		run_streams(format->run, packed, &output);
	bool has_enough = output.data && output.size >= size;

	if (has_enough)
		memcpy(start, output.data, size);
	free(output.data);
	return has_enough;
}

uint8_t *unpack_exactly(struct bytes packed, uint64_t size)
{
	const struct format *format = format_of(packed);
	struct output output = {.limit = (size_t)size};

	if (!packed.size || size > MAX_UNPACKED_SIZE)
		return NULL;
	/* A zlib stream has no magic. */
	if (!run_streams(format ? format->run : run_zlib, packed, &output) && output.data &&
	    output.size == size) {
		/* As after a mapped file, a zero byte ends whatever string comes last. */
		output.data[size] = 0;
		return output.data;
	}
	free(output.data);
	return NULL;
}
