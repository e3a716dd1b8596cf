/*
 * A frame cannot be explained from its own line. Its registers come before or after it, the task
 * and the release are on another line, and a later frame may show by its size that the report is
 * from another build. So a first pass over a report gathers those, and a second writes it out.
 */
#include "fs/explain/backtraces.h"

#include "fs/explain/frame_output.h"
#include "resolver/base/hash.h"

enum {
	MAX_LINES_HELD = 1000,
	MAX_BYTES_HELD = 1 << 20,
	/* An oops has its code, its stack's words and more between its frames. */
	MAX_LINES_BETWEEN = 100,
	/* From a pc to the end of its registers. */
	MAX_DUMP_LINES = 16,
};

struct held_line {
	const char *text;
	const char *body; /* without the log's prefix */
	struct log_prefix prefix;
	struct frame_line *frame; /* or NULL */
};

struct backtraces {
	struct reading_room *room;
	struct frame_writer writer;
	VEC(struct held_line) lines;
	size_t lines_since_sign;
	int32_t pid;
	uint64_t release_hash; /* of the last that the log has named; or 0 */
	struct arena arena;    /* of the lines */
};

/* What the lines so far say of those that follow. */
struct report {
	bool pc_is_past; /* s390 shows the instruction after the one that trapped */
	bool is_past_stack;
	const struct frame_line *pc;
	enum instruction_meant pc_meant;
};

struct backtraces *backtraces_create(struct reading_room *room)
{
	struct backtraces *backtraces = xcalloc(1, sizeof(*backtraces));

	*backtraces = (struct backtraces){room, {.room = room}, .pid = -1};
	return backtraces;
}

void backtraces_destroy(struct backtraces *backtraces)
{
	frame_writer_release(&backtraces->writer);
	arena_release(&backtraces->arena);
	free(backtraces);
}

static const struct image *mounted_image(struct backtraces *backtraces)
{
	const struct target *target = room_target(backtraces->room, NULL);

	return target ? target->image : NULL;
}

static void check_release(struct backtraces *backtraces, const char *release, size_t length)
{
	const struct target *target = room_target(backtraces->room, NULL);
	uint64_t hash = hash_bytes(0, release, length);
	struct error sign;

	if (backtraces->release_hash && backtraces->release_hash != hash)
		room_forget_boot(backtraces->room);
	backtraces->release_hash = hash;
	const char *own = target ? target->image->release : NULL;

	if (!own || !is_digit(*release) || (strlen(own) == length && !memcmp(own, release, length)))
		return;
	error_set(&sign, ESTALE, "it is from Linux %.*s, and the image is %s", (int)length, release,
		  own);
	room_note_other_build(backtraces->room, target, sign.text);
}

/* "CPU: 0 PID: 212 Comm: cat Not tainted RELEASE #1 ..." */
static bool is_task_line(const char *body)
{
	return strstr(body, "CPU: ") && strstr(body, " PID: ");
}

static void note_release(struct backtraces *backtraces, const char *body)
{
	const char *taint = is_task_line(body) ? strstr(body, "ainted") : NULL;
	const char *end = taint ? strstr(taint, " #") : NULL;
	const char *start = end;

	while (start && start > taint && start[-1] != ' ')
		start--;
	if (start != end)
		check_release(backtraces, start, (size_t)(end - start));
}

static void note_load_offset(struct backtraces *backtraces, const char *body)
{
	const char *label = "Kernel Offset: ";
	const struct target *target =
		str_starts_with(body, label) ? room_target(backtraces->room, NULL) : NULL;
	uint64_t offset = 0;

	if (!target || target->image->kind != IMAGE_KERNEL)
		return;
	const char *end = read_hex(body + strlen(label), &offset);

	if (str_ends_with(body, "disabled"))
		room_set_load_offset(backtraces->room, target, 0);
	else if (end && str_starts_with(end, " from "))
		room_set_load_offset(backtraces->room, target, offset);
}

static void survey_report(struct backtraces *backtraces)
{
	const struct target *target;
	uint64_t address;

	vec_each(line, &backtraces->lines) {
		note_release(backtraces, line->body);
		note_load_offset(backtraces, line->body);
		if (line->frame && line->frame->at.size)
			room_locate(backtraces->room, &line->frame->at, &target, &address);
	}
}

static bool is_from_same_source(const struct held_line *one, const struct held_line *other)
{
	return one->prefix.pid == other->prefix.pid && one->prefix.cpu == other->prefix.cpu;
}

/* The lines next to a pc in one direction, as far as they may be its registers. */
static size_t count_dump_lines(const struct backtraces *backtraces, const struct held_line *pc,
			       ptrdiff_t step, bool *ends_at_pc)
{
	size_t index = (size_t)(pc - backtraces->lines.items);
	size_t most = MIN(step < 0 ? index : backtraces->lines.count - 1 - index, MAX_DUMP_LINES);
	size_t count = 0;

	*ends_at_pc = false;
	for (const struct held_line *line = pc; count < most; count++) {
		line += step;
		if (is_from_same_source(line, pc) &&
		    (is_task_line(line->body) || (line->frame && line->frame->role != ROLE_LINK))) {
			*ends_at_pc = line->frame && line->frame->role == ROLE_PC;
			break;
		}
	}
	return count;
}

static void take_dump_lines(const struct held_line *pc, const struct held_line *first, size_t count,
			    struct register_dump *dump)
{
	for (const struct held_line *line = first; line < first + count; line++) {
		if (is_from_same_source(line, pc))
			register_dump_take(dump, line->body);
	}
}

/* Where two CPUs dump at once, their pcs are close, and nothing tells whose a register is. */
static struct register_dump registers_of(struct backtraces *backtraces, const struct held_line *pc)
{
	struct register_dump dump = {.image = mounted_image(backtraces)};
	bool follows_pc;
	bool precedes_pc;
	size_t before = count_dump_lines(backtraces, pc, -1, &follows_pc);
	size_t after = count_dump_lines(backtraces, pc, 1, &precedes_pc);

	if (!dump.image || follows_pc || precedes_pc)
		return dump;
	if (register_dump_comes_first(dump.image))
		take_dump_lines(pc, pc - before, before, &dump);
	else
		take_dump_lines(pc, pc + 1, after, &dump);
	return dump;
}

static void follow_report(struct backtraces *backtraces, const char *body, struct report *report)
{
	const char *pid = is_task_line(body) ? strstr(body, " PID: ") + strlen(" PID: ") : NULL;
	uint64_t number;

	if (pid && (pid = read_decimal(pid, &number)) && *pid == ' ' && number <= INT32_MAX)
		backtraces->pid = (int32_t)number;
	/* Only a fault in memory, which is the one that is called an oops, has its pc put back. */
	if (strstr(body, "WARNING: ") || strstr(body, " ilc:"))
		report->pc_is_past = !strstr(body, "Oops: ");
	if (strstr(body, "Last Breaking-Event-Address"))
		report->is_past_stack = true;
}

static bool is_same_address(const struct printed_address *one, const struct printed_address *other)
{
	return hash_printed_address(0, one) == hash_printed_address(0, other);
}

static void add_frames(struct backtraces *backtraces, const struct held_line *line,
		       struct report *report)
{
	struct frame_line *frame = line->frame;
	struct frame_context context = {
		MEANT_CALL, line->prefix.pid < 0 ? backtraces->pid : line->prefix.pid, NULL};
	struct register_dump registers;

	if (frame->role == ROLE_PC) {
		report->pc = frame;
		report->pc_meant = report->pc_is_past && strstr(line->body, "PSW") ? MEANT_BEFORE
										   : MEANT_EXACT;
		report->pc_is_past = false;
		registers = registers_of(backtraces, line);
		context.registers = &registers;
	}
	/* Some architectures begin the call trace with the pc. */
	if (report->pc && frame->role != ROLE_LINK && is_same_address(&frame->at, &report->pc->at))
		context.meant = report->pc_meant;
	if (report->is_past_stack) {
		frame->role = ROLE_MENTION;
		context.meant = MEANT_EXACT;
		report->is_past_stack = false;
	}
	frames_add(&backtraces->writer, frame, &context);
}

void backtraces_flush(struct backtraces *backtraces)
{
	struct reading_room *room = backtraces->room;
	struct report report = {0};

	if (!backtraces->lines.count)
		return;
	survey_report(backtraces);
	vec_each(line, &backtraces->lines) {
		if (!room->is_json) {
			add_harmless(&room->output, line->text);
			text_add(&room->output, "\n");
		}
		follow_report(backtraces, line->body, &report);
		if (line->frame)
			add_frames(backtraces, line, &report);
	}
	arena_release(&backtraces->arena);
	memset(&backtraces->lines, 0, sizeof(backtraces->lines));
	backtraces->pid = -1;
}

static bool starts_report(const char *body)
{
	return strstr(body, "[ cut here ]") || strstr(body, "--- cut here ---");
}

static bool is_part_of_report(const char *body)
{
	return is_task_line(body) || strstr(body, " ilc:") || strstr(body, "WARNING: ") ||
	       strstr(body, "GPR00: ") || strstr(body, "$ 0   : ") ||
	       str_starts_with(body, "Kernel Offset: ");
}

static void note_boot(struct backtraces *backtraces, const char *body)
{
	const char *release = body + strlen("Linux version ");
	const char *end = strchr(release, ' ');

	backtraces_flush(backtraces);
	room_forget_boot(backtraces->room);
	if (end)
		check_release(backtraces, release, (size_t)(end - release));
}

static void hold_line(struct backtraces *backtraces, const char *text, bool is_frame)
{
	struct arena *arena = &backtraces->arena;
	struct held_line line = {.text = arena_strdup(arena, text)};

	line.body = read_log_prefix(line.text, &line.prefix);
	if (is_frame) {
		line.frame = arena_new(arena, struct frame_line);
		frame_line_parse(line.body, line.frame);
	}
	vec_push(arena, &backtraces->lines, line);
}

bool backtraces_take(struct backtraces *backtraces, const char *line)
{
	struct log_prefix prefix;
	struct frame_line frame;
	const char *body = read_log_prefix(line, &prefix);
	bool is_frame = frame_line_parse(body, &frame);
	bool is_sign = is_frame || is_part_of_report(body);

	if (str_starts_with(body, "Linux version "))
		note_boot(backtraces, body);
	if (starts_report(body) ||
	    (is_task_line(body) && backtraces->lines.count > MAX_LINES_HELD / 2))
		backtraces_flush(backtraces);
	if (!is_sign && !backtraces->lines.count)
		return false;
	hold_line(backtraces, line, is_frame);
	backtraces->lines_since_sign = is_sign ? 0 : backtraces->lines_since_sign + 1;
	if (backtraces->lines_since_sign > MAX_LINES_BETWEEN || strstr(body, "[ end trace") ||
	    backtraces->lines.count >= MAX_LINES_HELD || backtraces->arena.size > MAX_BYTES_HELD)
		backtraces_flush(backtraces);
	return true;
}

void backtraces_expect(struct backtraces *backtraces, int32_t pid)
{
	backtraces->pid = pid;
}

bool backtraces_are_held(const struct backtraces *backtraces)
{
	return backtraces->lines.count;
}
