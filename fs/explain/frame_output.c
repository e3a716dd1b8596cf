#include "fs/explain/frame_output.h"

#include "fs/explain/suggestions.h"
#include "fs/explain/values.h"
#include "resolver/base/hash.h"
#include "resolver/base/log.h"
#include "resolver/point/frames.h"

#define INDENT "        "

enum {
	MAX_KEPT_BYTES = 32 << 20
};

static const char *const role_names[] = {
	[ROLE_STACK] = "stack",
	[ROLE_PC] = "pc",
	[ROLE_LINK] = "link",
	[ROLE_MENTION] = "mention",
};

struct frames {
	const struct target *target;
	struct point point; /* a site for each frame, from the inside out */
	string_vec probes;
	const char *problem; /* why there are none, or no line */
};

void frame_writer_release(struct frame_writer *writer)
{
	memo_release(&writer->memo);
	arena_release(&writer->arena);
}

/* All that a name without an offset tells is the function. */
static void keep_only_function(struct frame_writer *writer, struct frames *frames)
{
	frames->point.sites.items = vec_last(&frames->point.sites);
	frames->point.sites.count = 1;
	frames->point.sites.items->positions.items->line = 0;
	if (!writer->has_told_of_offsets)
		log_line("a stack has no offsets, and so no lines; before you read the trace, "
			 "write 1 to tracefs's options/sym-offset");
	writer->has_told_of_offsets = true;
}

static void find_frames(struct frame_writer *writer, const struct frame_line *line,
			enum instruction_meant meant, struct frames *frames)
{
	const struct printed_address *at = &line->at;
	struct error error;
	uint64_t address;

	if (!room_locate_instruction(writer->room, at, meant == MEANT_CALL, &frames->target,
				     &address)) {
		frames->problem = arena_strdup(&writer->arena, room_problem(writer->room));
		return;
	}
	bool has_offset = !at->symbol || at->has_offset ||
			  (at->loaded && frames->target->image->kind == IMAGE_KERNEL);

	if (!resolver_frames(frames->target->resolver, address - (meant == MEANT_BEFORE),
			     line->role == ROLE_PC, &frames->point, &error))
		frames->problem = arena_strdup(&writer->arena, error.text);
	else if (!has_offset)
		keep_only_function(writer, frames);
	else if (!line->is_doubtful && line->role != ROLE_MENTION)
		frames->probes = suggest_probes(frames->target, &frames->point,
						line->role == ROLE_PC, &writer->arena);
	arena_adopt(&writer->arena, &frames->point.arena);
}

static const struct frames *frames_of(struct frame_writer *writer, const struct frame_line *line,
				      enum instruction_meant meant)
{
	const uint8_t traits[] = {(uint8_t)line->role, line->is_doubtful, (uint8_t)meant};
	uint64_t key = hash_printed_address(hash_bytes(0, traits, sizeof(traits)), &line->at);

	if (writer->epoch != room_epoch(writer->room) || writer->arena.size > MAX_KEPT_BYTES)
		frame_writer_release(writer);
	writer->epoch = room_epoch(writer->room);
	struct frames *frames = memo_find(&writer->memo, key);

	if (!frames) {
		frames = arena_new(&writer->arena, struct frames);
		find_frames(writer, line, meant, frames);
		memo_keep(&writer->memo, key, frames);
	}
	return frames;
}

static void read_values(const struct site *site, const struct register_dump *registers,
			struct shown_values *values, struct arena *arena)
{
	values->count = 0;
	vec_each(field, &site->fields) {
		const char *printed =
			registers ? register_dump_read(registers, field, arena) : NULL;

		if (printed && values->count < COUNT_OF(values->items))
			values->items[values->count++] =
				(struct shown_value){field->name, printed, field};
	}
}

static void add_json_start(struct text *output, const struct frame_line *line, int32_t pid,
			   const struct position *position)
{
	text_add(output, "{\"kind\":\"frame\",\"pid\":");
	add_json_id(output, pid);
	text_add(output, ",");
	add_json_position(output, position);
	add_json_member(output, "module", line->at.module);
	add_json_member(output, "symbol", line->at.symbol);
	if (line->at.has_offset || !line->at.symbol) {
		text_add(output, line->at.symbol ? ",\"offset\":" : ",\"address\":");
		add_unsigned(output, line->at.offset);
	}
	add_json_member(output, "role", role_names[line->role]);
	text_add(output, line->is_doubtful ? ",\"doubtful\":true" : ",\"doubtful\":false");
}

static void add_json_end(struct reading_room *room, const struct site *site, const char *source,
			 const struct shown_values *values, const string_vec *probes)
{
	struct text *output = &room->output;

	text_add(output, site->is_inlined ? ",\"inlined\":true" : ",\"inlined\":false");
	add_json_member(output, "source", source);
	values_add(room, values);
	text_add(output, ",\"probes\":[");
	vec_each(path, probes) {
		text_add(output, path == probes->items ? "" : ",");
		add_json_string(output, *path);
	}
	text_add(output, "]}\n");
}

static void add_as_text(struct reading_room *room, const struct frame_line *line,
			const struct site *site, const char *source,
			const struct shown_values *values)
{
	struct text *output = &room->output;

	text_add(output, line->is_doubtful ? INDENT "? " : INDENT);
	add_position(output, site->positions.items);
	text_add(output, site->is_inlined ? " (inlined)" : "");
	text_add(output, source ? "  | " : "");
	add_harmless(output, source ?: "");
	if (values->count) {
		text_add(output, "\n" INDENT "   ");
		values_add(room, values);
	}
	text_add(output, "\n");
}

static void add_problem(struct reading_room *room, const struct frame_line *line, int32_t pid,
			const char *problem)
{
	struct text *output = &room->output;

	if (room->is_json) {
		add_json_start(output, line, pid, NULL);
		add_json_member(output, "problem", problem);
		text_add(output,
			 ",\"inlined\":false,\"values\":{},\"readable\":{},\"probes\":[]}\n");
	} else {
		text_add(output, INDENT "-- ");
		add_harmless(output, problem);
		text_add(output, "\n");
	}
}

void frames_add(struct frame_writer *writer, const struct frame_line *line,
		const struct frame_context *context)
{
	struct reading_room *room = writer->room;
	const struct frames *frames = frames_of(writer, line, context->meant);
	AUTO_ARENA struct arena arena = {0};
	struct shown_values values;

	/* A number that the kernel has no name for is a program's, or in code made at run time. */
	if (frames->problem && line->at.symbol)
		add_problem(room, line, context->pid, frames->problem);
	values.target = frames->target;
	vec_each(site, &frames->point.sites) {
		const char *source = room_source_line(room, frames->target, site->positions.items);

		read_values(site, context->registers, &values, &arena);
		if (room->is_json) {
			add_json_start(&room->output, line, context->pid, site->positions.items);
			add_json_end(room, site, source, &values, &frames->probes);
		} else {
			add_as_text(room, line, site, source, &values);
		}
	}
	for (size_t i = 0; !room->is_json && i < frames->probes.count; i++) {
		text_add(&room->output, i ? " " : INDENT "probe: ");
		add_harmless(&room->output, frames->probes.items[i]);
		text_add(&room->output, i + 1 == frames->probes.count ? "\n" : "");
	}
}
