/*
 * The codecs' own libraries are called here, and not libarchive. Its 3.6.2 fails on
 * `zstd --long=31`, loses the tail of an xz or zstd stream that has the kernel's appended size,
 * starts a program for lzop, and adds 2.8 ms to every start.
 */
#include "resolver/image/compression.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "resolver/base/job.h"

/* Enough for the largest dictionary that xz writes. */
#define MAX_LZMA_MEMORY (UINT64_C(2) << 30)

enum {
	MIN_ROOM = 1 << 16,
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

static const struct format {
	const char *name;
	const char *magic;
	size_t magic_size;
	codec *run; /* NULL if we only know its name */
} formats[] = {
	{"gzip", "\x1f\x8b\x08", 3, run_zlib},
	{"xz", "\xfd\x37zXZ\0", 6, run_lzma},
	{"lzma", "\x5d\0\0", 3, run_lzma},
	{"zstd", "\x28\xb5\x2f\xfd", 4, run_zstd},
	{"bzip2", "BZh", 3, NULL},
	{"lz4", "\x02\x21\x4c\x18", 4, NULL},
	{"lz4", "\x04\x22\x4d\x18", 4, NULL},
	{"lzop", "\x89LZO", 4, NULL},
};

static const struct format *format_of(struct bytes packed)
{
	static const struct format skippable = {.name = "zstd", .run = run_zstd};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (packed.size >= formats[i].magic_size &&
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

	do
		failure = run(&cursor, output);
	while (!failure && find_next_stream(&cursor, run));
	job_note_errno(failure);
	return failure;
}

uint8_t *unpack(struct bytes packed, size_t *size, struct error *error)
{
	const struct format *format = format_of(packed);
	struct output output = {.limit = MAX_UNPACKED_SIZE};

	if (!format || !format->run) {
		error_set(error, ENOEXEC,
			  "is compressed with %s, which probefs does not read; give the plain "
			  "vmlinux",
			  format ? format->name : "an unknown method");
		return NULL;
	}
	int failure = run_streams(format->run, packed, &output);

	if (!failure) {
		*size = output.size;
		return output.data;
	}
	free(output.data);
	if (output.size > output.limit)
		error_set(error, EFBIG, "unpacks to more than %zu MiB; unpack it with %s first",
			  output.limit >> 20, format->name);
	else if (failure == ENOMEM)
		error_set(error, ENOMEM, "takes more memory to unpack than there is");
	else
		error_set(error, ENOEXEC, "is truncated or damaged (as %s data); copy it again",
			  format->name);
	return NULL;
}

uint8_t *unpack_exactly(struct bytes packed, uint64_t size)
{
	const struct format *format = format_of(packed);
	struct output output = {.limit = (size_t)size};

	if (!packed.size || size > MAX_UNPACKED_SIZE)
		return NULL;
	/* A zlib stream has no magic. */
	if (!run_streams(format && format->run ? format->run : run_zlib, packed, &output) &&
	    output.data && output.size == size) {
		/* As after a mapped file, a zero byte ends whatever string comes last. */
		output.data[size] = 0;
		return output.data;
	}
	free(output.data);
	return NULL;
}
