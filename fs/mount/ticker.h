/* A thread beside the workers that ticks while the mount is busy, and sleeps while it is not. */
#pragma once

#include <stdbool.h>

struct ticker_calls {
	/* Ten times a second. Returns whether to go on even if nobody touches the ticker. */
	bool (*on_tick)(void *context);
	void (*on_second)(void *context);
	/* Every 20 seconds while nothing happens. */
	void (*on_quiet)(void *context);
	void *context;
};

struct ticker;

/* NULL if no thread can be had. */
struct ticker *ticker_start(struct ticker_calls calls);
void ticker_stop(struct ticker *ticker);
/* Says that the mount is busy. */
void ticker_touch(struct ticker *ticker);
