#include "fs/format/format.h"

static const struct format *const formats[] = {
	&kprobe_format, &uprobe_format, &bootconfig_format, &cmdline_format,
	&vars_format,	&json_format,	&why_format,	    &filter_format,
};

_Static_assert(COUNT_OF(formats) <= MAX_FORMATS, "each format has a leaf of its own");

const struct format *format_at(size_t index)
{
	return index < COUNT_OF(formats) ? formats[index] : NULL;
}

static enum audience audience_of(const struct target *target)
{
	return target->image->kind == IMAGE_PROGRAM ? FOR_PROGRAMS : FOR_KERNELS;
}

bool format_suits(const struct format *format, const struct target *target)
{
	return format->audience == FOR_ANY_IMAGE || format->audience == audience_of(target);
}

const struct format *tracefs_format(const struct target *target)
{
	return audience_of(target) == FOR_PROGRAMS ? &uprobe_format : &kprobe_format;
}
