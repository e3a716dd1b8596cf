/*
 * One function for each kind of point. Each adds its sites, or fails if the request names nothing.
 */
#pragma once

#include "resolver/point/building.h"

typedef bool finder(struct building *building, struct error *error);

finder find_entry, find_return, find_offset, find_address, find_marker, find_path;
finder find_line, find_lines, find_file_line, find_pattern;
