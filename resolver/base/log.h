/* Messages for whoever runs probefs: on stderr, or in the system log once it is a daemon. */
#pragma once

#include "resolver/base/macros.h"

PRINTF(1, 2) void log_line(const char *format, ...);
void log_to_syslog(void);
