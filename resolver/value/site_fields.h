/* Gives a site the fields that a request asks for. */
#pragma once

#include "resolver/image/markers.h"
#include "resolver/value/value.h"

/* How an argument has fared over all sites. One that made sense at none is the user's mistake. */
struct argument_record {
	const char *mistake;
	bool made_sense;
};

/* `records` has one for each argument. `marker` is NULL unless the site is one. */
void site_fill(const struct vantage *vantage, const struct request *request,
	       const struct marker *marker, struct argument_record *records, struct site *site);
