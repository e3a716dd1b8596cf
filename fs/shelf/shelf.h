/*
 * The builds that a mount serves, each with its catalog: one that stays, one that gives way to the
 * next, or all that are in a folder. A build that has left the shelf never comes back, so nothing
 * that was made for it can be taken for another's. Any number of threads may use a shelf.
 */
#pragma once

#include "fs/shelf/build.h"

enum shelf_kind {
	SHELF_FIXED,
	SHELF_FOLLOWING,
	SHELF_FOLDER,
};

enum {
	/* In a folder: how many kernels stay open that nobody is reading, and for how long. */
	MAX_IDLE_KERNELS = 4,
	IDLE_KERNEL_SECONDS = 30,
	MAX_FETCHED_KERNELS = 64,
};

struct shelf;

/* An empty one, for the image or folder at `path`. That and the settings must outlive it. */
struct shelf *shelf_create(enum shelf_kind kind, const char *path, const struct settings *settings,
			   uint32_t limit);
void shelf_destroy(struct shelf *shelf);
enum shelf_kind shelf_kind(const struct shelf *shelf);
const struct settings *shelf_settings(const struct shelf *shelf);
/* When its builds last changed, in nanoseconds since 1970; 0 if it is fixed. */
uint64_t shelf_changed_at(struct shelf *shelf);

/* The build that has the image with this number of the mount's, and its number in that catalog. */
struct build *shelf_hold(struct shelf *shelf, uint32_t number, uint32_t *own, struct error *error);
/* The one build, of a shelf that is no folder. */
struct build *shelf_hold_current(struct shelf *shelf);
/* Never waits: a build id that the folder lacks is asked for when its catalog is first held. */
struct build *shelf_hold_by_id(struct shelf *shelf, const char *build_id, struct error *error);
/* Those in the folder, by build id. The caller lets each go. */
build_vec shelf_hold_all(struct shelf *shelf, struct arena *arena);
void shelf_let_go(struct shelf *shelf, struct build *build);

/* The other way round than shelf_hold(). Fails with ESTALE if the build has left. */
bool shelf_number(struct shelf *shelf, struct build *build, uint32_t own, uint32_t *number,
		  struct error *error);
void shelf_count_references(struct shelf *shelf, uint32_t number, int64_t references);
/* Adds a line for each file in the folder that looks like a kernel and cannot be used. */
void shelf_tell_passed_over(struct shelf *shelf, struct text *text);

/* Gives back what is only kept in case it is needed again soon. */
void shelf_rest(struct shelf *shelf);

/* For its keeper. Either build may be NULL. `leaving` is held, and stays so. */
void shelf_replace(struct shelf *shelf, struct build *leaving, struct build *coming);
/* Takes over the text. */
void shelf_note_passed_over(struct shelf *shelf, struct text passed_over);
/* Closes the kernels of a folder that have been idle too long, or are too many. */
void shelf_close_surplus(struct shelf *shelf);
