#include "fs/explain/reading_room.h"

#include <inttypes.h>

#include "resolver/base/hash.h"
#include "resolver/base/log.h"
#include "resolver/base/memo.h"
#include "resolver/browse/printed_size.h"
#include "resolver/browse/quoting.h"
#include "resolver/point/frames.h"

struct held_image {
	uint32_t number;
	const struct open_image *open;
	struct showing showing;
	struct quoter *quoter; /* or NULL */
};

struct room_caches {
	VEC(struct held_image *) images; /* the mounted one is first */
	struct memo source_lines;	 /* no more than the images have */
	bool has_told_of_absent_source, has_told_of_wrong_source;
	uint64_t epoch;
	struct error problem;
	struct arena arena;
};

static struct held_image *hold_image(struct reading_room *room, uint32_t number)
{
	struct room_caches *caches = room->caches;

	vec_each(held, &caches->images) {
		if ((*held)->number == number)
			return *held;
	}
	const struct open_image *open = catalog_hold(room->catalog, number, &caches->problem);

	if (!open)
		return NULL;
	struct held_image *held = arena_new(&caches->arena, struct held_image);

	*held = (struct held_image){.number = number, .open = open};
	vec_push(&caches->arena, &caches->images, held);
	return held;
}

static struct held_image *held_of(struct reading_room *room, const struct target *target)
{
	struct held_image **held = room->caches->images.items;

	while (&(*held)->open->target != target)
		held++;
	return *held;
}

struct reading_room room_open(struct catalog *catalog, bool is_json)
{
	return (struct reading_room){catalog, is_json,
				     .caches = xcalloc(1, sizeof(struct room_caches))};
}

bool room_close(struct reading_room *room, struct error *error)
{
	bool is_sound = true;

	vec_each(held, &room->caches->images) {
		quoter_destroy((*held)->quoter);
		is_sound &= catalog_let_go(room->catalog, (*held)->number, error);
	}
	memo_release(&room->caches->source_lines);
	arena_release(&room->caches->arena);
	free(room->caches);
	text_release(&room->output);
	text_release(&room->scratch);
	return is_sound;
}

const struct target *room_target(struct reading_room *room, const char *module)
{
	struct error *problem = &room->caches->problem;
	const struct held_image *held = hold_image(room, 0);

	if (!held)
		return NULL;
	const char *own_name = held->open->target.image->module_name;

	if (!module || (own_name && str_equal(own_name, module)))
		return &held->open->target;
	uint32_t index = module_list_find(catalog_modules(room->catalog), module);

	if (index == NO_INDEX) {
		error_set(problem, ENOENT, "the module %s is not at hand; see -o modules=DIR",
			  module);
		return NULL;
	}
	held = hold_image(room, index + 1);
	if (held && held->open->problem)
		error_set(problem, ENOENT, "%s", held->open->problem);
	return held && held->open->target.resolver ? &held->open->target : NULL;
}

struct showing *room_showing(struct reading_room *room, const struct target *target)
{
	return &held_of(room, target)->showing;
}

void room_set_load_offset(struct reading_room *room, const struct target *target, uint64_t offset)
{
	struct showing *showing = room_showing(room, target);

	room->caches->epoch += !showing->load_offset_is_known;
	showing->load_offset = image_wrap(target->image, offset);
	showing->load_offset_is_known = true;
}

void room_note_other_build(struct reading_room *room, const struct target *target, const char *sign)
{
	struct showing *showing = room_showing(room, target);

	if (showing->other_build)
		return;
	showing->other_build = "this is from another build than the image";
	room->caches->epoch++;
	log_line("the trace is from another build than %s, so it gets no lines from that: %s",
		 target->image->path, sign);
}

void room_check_build_id(struct reading_room *room, const char *module, const char *build_id)
{
	const struct target *target = room_target(room, module);

	if (!target || !target->image->build_id || (!module && target->image->module_name))
		return;
	struct showing *showing = room_showing(room, target);
	struct error sign;

	showing->is_same_build = !strcasecmp(build_id, target->image->build_id);
	if (showing->is_same_build) {
		room->caches->epoch += showing->other_build != NULL;
		showing->other_build = NULL;
		return;
	}
	error_set(&sign, ESTALE, "its build id is %s, and the image's is %s", build_id,
		  target->image->build_id);
	room_note_other_build(room, target, sign.text);
}

void room_forget_boot(struct reading_room *room)
{
	vec_each(held, &room->caches->images)
		(*held)->showing = (struct showing){0};
	room->caches->epoch++;
}

uint64_t room_epoch(const struct reading_room *room)
{
	return room->caches->epoch;
}

const char *room_problem(const struct reading_room *room)
{
	return room->caches->problem.text;
}

/* A kernel with KASLR, and most programs, are somewhere else each time. */
static bool may_be_moved(const struct image *image)
{
	static const char *const signs[] = {"kaslr_get_random_long", "kaslr_early_init",
					    "__kaslr_offset"};

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (symbol_named(&image->symbols, signs[i]))
			return true;
	}
	return image->code->type != ET_EXEC;
}

static bool locate_number(struct reading_room *room, const struct target *target, uint64_t number,
			  uint64_t *address)
{
	const struct image *image = target->image;
	const struct showing *showing = room_showing(room, target);
	struct error *problem = &room->caches->problem;

	if (!showing->load_offset_is_known && may_be_moved(image))
		return error_fail(
			problem, ENOENT,
			"this is a bare address, and nothing tells where the image was loaded");
	*address = image_wrap(image, number - showing->load_offset);
	return symbol_at(&image->symbols, *address) ||
	       error_fail(problem, ENOENT, "the address is not in the image");
}

static bool report_size(struct reading_room *room, const struct target *target,
			const struct printed_address *printed, const struct symbol *symbol)
{
	struct error *problem = &room->caches->problem;
	uint64_t size = symbol_extent_end(&target->image->symbols, symbol) - symbol->address;

	for (uint64_t start = size >> 4; start; start >>= 4) {
		if (start == printed->size && !printed->module)
			return error_fail(problem, ESTALE,
					  "the size is cut short, or this is from another build");
	}
	error_set(problem, ESTALE, "%s has %#" PRIx64 " bytes there, and %#" PRIx64 " in the image",
		  printed->symbol, printed->size, size);
	if (room_showing(room, target)->is_same_build)
		return false;
	room_note_other_build(room, target, problem->text);
	return error_fail(problem, ESTALE, "this is from another build: %s", problem->text);
}

/* False if the address on the target, where that was printed, rules the symbol out. */
static bool find_offset(const struct image *image, const struct showing *showing,
			const struct printed_address *printed, const struct symbol *symbol,
			uint64_t *offset)
{
	*offset = printed->offset;
	if (!printed->loaded || image->kind != IMAGE_KERNEL)
		return true;
	uint64_t size = symbol_extent_end(&image->symbols, symbol) - symbol->address;
	uint64_t seen = printed->loaded - showing->load_offset - symbol->address;

	if (printed->has_offset)
		return symbol->is_unique || (seen - *offset) % LOAD_ALIGNMENT == 0;
	*offset = showing->load_offset_is_known ? image_wrap(image, seen) : seen % LOAD_ALIGNMENT;
	return *offset <= size &&
	       (showing->load_offset_is_known || *offset + LOAD_ALIGNMENT > size);
}

static bool locate_symbol(struct reading_room *room, const struct target *target,
			  const struct printed_address *printed, uint64_t *address)
{
	const struct image *image = target->image;
	struct showing *showing = room_showing(room, target);
	struct error *problem = &room->caches->problem;
	const struct symbol *misfit = NULL;
	size_t count = 0;
	size_t fitting = 0;

	for (const struct symbol *symbol = symbol_named(&image->symbols, printed->symbol); symbol;
	     symbol = symbol_next_namesake(&image->symbols, symbol)) {
		uint64_t offset;

		if (!symbol->is_code)
			continue;
		if (printed->size && !symbol_has_printed_size(image, symbol, printed->size)) {
			misfit = symbol;
			continue;
		}
		fitting++;
		if (find_offset(image, showing, printed, symbol, &offset)) {
			*address = symbol->address + offset;
			count++;
		}
	}
	if (!fitting)
		return misfit ? report_size(room, target, printed, misfit)
			      : error_fail(problem, ENOENT, "the image has no function %s",
					   printed->symbol);
	if (count != 1)
		return error_fail(
			problem, ENOENT,
			fitting > 1 ? "several functions are called %s, and nothing tells which"
				    : "nothing tells where in %s this is",
			printed->symbol);
	if (printed->size && printed->offset > printed->size)
		return error_fail(problem, ENOENT, "the offset is beyond the function's end");
	if (printed->loaded && image->kind == IMAGE_KERNEL && printed->has_offset)
		room_set_load_offset(room, target, printed->loaded - *address);
	return true;
}

bool room_locate(struct reading_room *room, const struct printed_address *printed,
		 const struct target **target, uint64_t *address)
{
	struct error *problem = &room->caches->problem;

	*target = room_target(room, printed->module);
	if (!*target)
		return false;
	if ((*target)->image->kind == IMAGE_MODULE && printed->size && !printed->module)
		return error_fail(problem, ENOENT,
				  "this is in the kernel, and the image is a module");
	const char *other_build = room_showing(room, *target)->other_build;

	if (other_build)
		return error_fail(problem, ESTALE, "%s", other_build);
	return printed->symbol ? locate_symbol(room, *target, printed, address)
			       : locate_number(room, *target, printed->offset, address);
}

bool room_locate_instruction(struct reading_room *room, const struct printed_address *printed,
			     bool is_return_address, const struct target **target,
			     uint64_t *address)
{
	if (!room_locate(room, printed, target, address))
		return false;
	const struct image *image = (*target)->image;
	/* A call that never returns may be the last instruction of its function. */
	const struct symbol *symbol =
		symbol_at(&image->symbols, *address - (printed->symbol ? printed->offset > 0 : 1));

	*address &= ~(uint64_t)image->arch->has_mode_bit;
	if (is_return_address && symbol)
		*address = frame_address_of_return((*target)->resolver, symbol, *address);
	return true;
}

/* "" if it cannot be had. */
static char *quote(struct room_caches *caches, struct held_image *held,
		   const struct position *position)
{
	struct error error;

	if (!held->quoter)
		held->quoter = quoter_create(held->open->target.resolver);
	const struct text_line *line = quoter_line(held->quoter, position, &error);

	if (!line) {
		bool *has_told = error.code == ESTALE ? &caches->has_told_of_wrong_source
						      : &caches->has_told_of_absent_source;

		if (!*has_told)
			log_line("lines come without their text: %s", error.text);
		*has_told = true;
		return arena_strdup(&caches->arena, "");
	}
	size_t start = 0;
	size_t end = line->length;

	while (start < end && (uint8_t)line->text[start] <= ' ')
		start++;
	while (end > start && (uint8_t)line->text[end - 1] <= ' ')
		end--;
	char *text = arena_strndup(&caches->arena, line->text + start, end - start);

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	str_blot_controls(text);
	return text;
}

const char *room_source_line(struct reading_room *room, const struct target *target,
			     const struct position *position)
{
	if (!position->file || !position->line)
		return NULL;
	struct room_caches *caches = room->caches;
	uint64_t key = hash_number(hash_string((uintptr_t)target, position->file), position->line);
	char *text = memo_find(&caches->source_lines, key);

	if (!text) {
		text = quote(caches, held_of(room, target), position);
		memo_keep(&caches->source_lines, key, text);
	}
	return *text ? text : NULL;
}

void room_add_gap(struct reading_room *room, int32_t pid, const char *reason)
{
	struct text *output = &room->output;

	if (room->is_json) {
		text_add(output, "{\"kind\":\"gap\",\"pid\":");
		add_json_id(output, pid);
		text_add(output, ",\"reason\":");
		add_json_string(output, reason);
		text_add(output, "}\n");
		return;
	}
	if (pid < 0)
		text_add(output, "-- gap: ");
	else
		text_printf(output, "-- gap in pid %" PRId32 ": ", pid);
	add_harmless(output, reason);
	text_add(output, "\n");
}
