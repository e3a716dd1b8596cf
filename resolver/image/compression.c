#include "resolver/image/compression.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum {
	MIN_ROOM = 1 << 16,
	ZLIB_OR_GZIP_WINDOW = MAX_WBITS + 32,
	MAX_LZMA_MEMORY = 1 << 30,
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

static bool is_gzip(const uint8_t *data, size_t size)
{
	return size >= 2 && data[0] == 0x1f && data[1] == 0x8b;
}

static bool run_zlib(struct bytes packed, struct output *output)
{
	const uint8_t *end = packed.data + packed.size;
	z_stream stream = {.next_in = packed.data};
	int status = inflateInit2(&stream, ZLIB_OR_GZIP_WINDOW);

	while (status == Z_OK && make_room(output)) {
		stream.avail_in = (uInt)MIN((size_t)(end - stream.next_in), UINT_MAX);
		stream.next_out = output->data + output->size;
		stream.avail_out = (uInt)MIN(output->capacity - output->size, UINT_MAX);
		status = inflate(&stream, Z_NO_FLUSH);
		output->size = (size_t)(stream.next_out - output->data);
		/* Parallel compressors write several members. */
		if (status == Z_STREAM_END &&
		    is_gzip(stream.next_in, (size_t)(end - stream.next_in)))
			status = inflateReset(&stream);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool run_lzma(struct bytes packed, struct output *output)
{
	lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
	lzma_ret status = lzma_auto_decoder(&stream, MAX_LZMA_MEMORY, 0);

	while (status == LZMA_OK && make_room(output)) {
		stream.next_out = output->data + output->size;
		stream.avail_out = output->capacity - output->size;
		status = lzma_code(&stream, LZMA_FINISH);
		output->size = output->capacity - stream.avail_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool is_zstd(const uint8_t *data, size_t size)
{
	if (size < 4)
		return false;
	uint64_t magic = load_uint(data, 4, false);

	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool run_zstd(struct bytes packed, struct output *output)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = {packed.data, packed.size, 0};
	bool is_done = false;

	while (context && !is_done && make_room(output)) {
		ZSTD_outBuffer out = {output->data, output->capacity, output->size};
		size_t pending = ZSTD_decompressStream(context, &out, &in);

		output->size = out.pos;
		if (ZSTD_isError(pending) || (pending && in.pos == in.size && out.pos < out.size))
			break;
		is_done = !pending && !is_zstd(packed.data + in.pos, in.size - in.pos);
	}
	ZSTD_freeDCtx(context);
	return is_done;
}

static const struct format {
	const char *name;
	const char *magic;
	size_t magic_size;
	bool (*run)(struct bytes packed, struct output *output); /* NULL if we only know its name */
} formats[] = {
	{"gzip", "\x1f\x8b\x08", 3, run_zlib},
	{"xz", "\xfd\x37zXZ\0", 6, run_lzma},
	{"lzma", "\x5d\0\0", 3, run_lzma},
	{"zstd", "\x28\xb5\x2f\xfd", 4, run_zstd},
	{"zstd", "\x50\x2a\x4d\x18", 4, run_zstd},
	{"bzip2", "BZh", 3, NULL},
	{"lz4", "\x02\x21\x4c\x18", 4, NULL},
	{"lz4", "\x04\x22\x4d\x18", 4, NULL},
	{"lzop", "\x89LZO", 4, NULL},
};

static const struct format *format_of(struct bytes packed)
{
	for (const struct format *format = formats; format < formats + COUNT_OF(formats);
	     format++) {
		if (packed.size >= format->magic_size &&
		    !memcmp(packed.data, format->magic, format->magic_size))
			return format;
	}
	return NULL;
}

const char *compression_of(struct bytes packed)
{
	const struct format *format = format_of(packed);

	return format ? format->name : NULL;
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
	if (format->run(packed, &output)) {
		*size = output.size;
		return output.data;
	}
	free(output.data);
	if (output.size > output.limit)
		error_set(error, EFBIG, "unpacks to more than %zu MiB; unpack it with %s first",
			  output.limit >> 20, format->name);
	else
		error_set(error, ENOEXEC, "is truncated or damaged (as %s data); copy it again",
			  format->name);
	return NULL;
}

uint8_t *unpack_exactly(struct bytes packed, uint64_t size)
{
	struct output output = {.limit = (size_t)size};

	if (!packed.size || size > MAX_UNPACKED_SIZE)
		return NULL;
	if ((is_zstd(packed.data, packed.size) ? run_zstd : run_zlib)(packed, &output) &&
	    output.data && output.size == size) {
		/* As after a mapped file, a zero byte ends whatever string comes last. */
		output.data[size] = 0;
		return output.data;
	}
	free(output.data);
	return NULL;
}
