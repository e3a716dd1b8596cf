/*
 * Nodes and their ids. An NFS client keeps an id for as long as it likes, so the id of a listed
 * node is its own description, and needs no table. Lines take many bits and few kinds have them,
 * so an id has one of several forms. From the top bit down, and plus one:
 *
 *   a line's point   form 2 | image 18 | subject 22 | leaf 4 | line 18
 *   any other node   form 2 | image 18 | subject 22 | leaf 5 | is_definition 1 | depth 10 | kind 6
 *
 * The root is all zeros, which makes it FUSE's 1. An unlisted file has the kind NODE_UNLISTED, and
 * a hash of its parent and name in all other bits but the form's.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t node_id;

enum {
	/* Goes into each handle's generation, so that an id of another layout is stale. */
	NODE_LAYOUT_VERSION = 2,
	ROOT_ID = 1,
	MAX_IMAGES = (1 << 18) - 1, /* kernels and modules together */
	MAX_LEAVES = (1 << 5) - 1,
	MAX_LINE_LEAVES = (1 << 4) - 1,
	MAX_FOLDER_DEPTH = (1 << 10) - 1,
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
	NODE_PATH,	     /* func/NAME/path */
	NODE_KIND_COUNT,
	/* In the mount of a folder, beside its root. */
	NODE_BY_ID = 60,
	NODE_BY_RELEASE,
	NODE_RELEASE_LINK, /* subject: its build's serial number */
	NODE_UNLISTED,
};

struct node {
	enum node_kind kind;
	uint32_t leaf;	/* 0 for the directory itself, else one of its files */
	uint32_t image; /* its number in the catalog; for a client, in the mount */
	bool is_definition;
	uint32_t subject;
	uint32_t line; /* or a folder's depth */
};

enum node_type {
	NODE_IS_DIRECTORY,
	NODE_IS_FILE,
	NODE_IS_LINK,
};

node_id node_pack(struct node node);
/* Any number gives a node, which need not exist, nor pack into that number again. */
struct node node_unpack(node_id id);
node_id unlisted_id(node_id parent, const char *name);
enum node_type node_type(node_id id);
