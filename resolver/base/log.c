#include "resolver/base/log.h"

#include "resolver/base/str.h"

#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

static bool use_syslog;

void log_line(const char *format, ...)
{
	char line[2048];
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	str_blot_controls(line);
	if (use_syslog)
		syslog(LOG_WARNING, "%s", line);
	else
		fprintf(stderr, "probefs: %s\n", line);
}

void log_to_syslog(void)
{
	openlog("probefs", LOG_PID, LOG_DAEMON);
	use_syslog = true;
}
