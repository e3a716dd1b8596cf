/*
 * Nodes and their ids. An NFS client keeps an id for as long as it likes, so the id of a listed
 * node is its own description, and needs no table. From the top bit down, and plus one:
 *
 *   kind 5 | leaf 4 | image 14 | is_definition 1 | subject 22 | line 18
 *
 * The root is all zeros, which makes it FUSE's 1. An unlisted file has the kind NODE_UNLISTED and
 * 59 bits of a hash of its parent and name.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t node_id;

enum {
	ROOT_ID = 1,
	MAX_IMAGES = 1 << 14,
	MAX_LEAVES = (1 << 4) - 1,
};

/* Directories and symlinks. A file is a leaf of its directory's kind. */
enum node_kind {
	NODE_ROOT,	     /* of the tree, or module/NAME */
	NODE_FUNCTIONS,	     /* func */
	NODE_FUNCTION,	     /* func/NAME and func/NAME/@FILE; subject: function or definition */
	NODE_FUNCTION_LINK,  /* another name for one of those; subject: the same */
	NODE_RETURN,	     /* .../return */
	NODE_LINES,	     /* .../lines */
	NODE_LINE_LIST,	     /* .../line */
	NODE_LINE,	     /* .../line/N */
	NODE_FILES,	     /* file */
	NODE_FOLDER,	     /* file/fs; subject: its first file, line: its depth */
	NODE_FILE,	     /* file/fs/open.c; subject: file */
	NODE_FILE_LINE_LIST, /* .../line */
	NODE_FILE_LINE,	     /* .../line/N */
	NODE_MODULES,	     /* module */
	NODE_MODULE_LINK,    /* module/a-b; subject: the image of a_b */
	NODE_QUERIES,	     /* query */
	NODE_QUERY,	     /* query/FORMAT; subject: format */
	NODE_SOURCE_QUERY,   /* query/source */
	NODE_ALL,	     /* all */
	NODE_MARKERS,	     /* sdt */
	NODE_PROVIDER,	     /* sdt/PROVIDER; subject: its first marker */
	NODE_MARKER,	     /* sdt/PROVIDER/NAME; subject: marker */
	NODE_KIND_COUNT,
	NODE_UNLISTED = 31,
};

struct node {
	enum node_kind kind;
	uint32_t leaf;	/* 0 for the directory itself, else one of its files */
	uint32_t image; /* 0 for the one that was mounted, else one of its modules */
	bool is_definition;
	uint32_t subject;
	uint32_t line;
};

enum node_type {
	TYPE_DIRECTORY,
	TYPE_FILE,
	TYPE_LINK,
};

node_id node_pack(struct node node);
/* Any number gives a node, which need not exist. */
struct node node_unpack(node_id id);
node_id unlisted_id(node_id parent, const char *name);
enum node_type node_type(node_id id);
