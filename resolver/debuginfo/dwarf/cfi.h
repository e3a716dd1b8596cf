/* Call frame information, read by libdw: where the frame and the return address are. */
#pragma once

#include "resolver/debuginfo/reader.h"

struct cfi;

struct cfi *cfi_create(const struct image *image);
void cfi_destroy(struct cfi *frames);
bool cfi_frame_at(struct cfi *frames, uint64_t address, struct frame *frame);
