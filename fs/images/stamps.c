#include "fs/images/stamps.h"

#include "resolver/base/hash.h"
#include "resolver/image/identity.h"

uint64_t settings_stamp(const struct settings *settings)
{
	const char *const words[] = {PROBEFS_VERSION, settings->source, settings->target_path,
				     settings->group};
	const uint8_t flags[] = {settings->anchor_text, (uint8_t)settings->machine,
				 settings->no_inlines, settings->unchecked};
	uint64_t stamp = hash_bytes(0, flags, sizeof(flags));

	stamp = hash_number(hash_number(stamp, settings->kernel_version), settings->maxactive);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		stamp = hash_string(stamp, words[i]);
	return stamp;
}

/* A build id does not tell whether the file was stripped, which decides what nodes there are. */
uint64_t image_stamp(const struct image *image, uint64_t seed)
{
	const struct mapping *code = image->code->mapping;
	uint64_t stamp = image->build_id ? hash_string(seed, image->build_id)
					 : hash_bytes(seed, code->data, code->size);

	if (image->given_btf.path)
		stamp = hash_bytes(stamp, image->given_btf.bytes.data, image->given_btf.bytes.size);
	if (image->code->has_listed_symbols)
		stamp = hash_number(stamp, symbol_table_size(image->code));
	return hash_number(hash_number(stamp, code->size), image->debug->mapping->size);
}
