#pragma once

#include "fs/tree/kind.h"

/* The `climb` of a line/N, of a function or of a file. */
bool climb_line(struct visit *visit, struct node *node);
