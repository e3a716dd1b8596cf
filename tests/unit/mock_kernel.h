/*
 * A tiny arm64 kernel in memory, and a reader of debug info that gives back what a test has told
 * it. A test adds code, symbols, records and rows, and then calls mock_open(). The layers above it
 * are the real ones.
 */
#pragma once

#include "resolver/base/text.h"
#include "resolver/site/spot.h"
#include "tests/unit/testing.h"

/* Instructions. A distance counts instructions, from the one that has it. */
#define NOP 0xd503201fU
#define RET 0xd65f03c0U
#define BRK 0xd4210000U
#define MOV(to, number) (0xd2800000U | (number) << 5 | (to))
#define ADD(to, from, number) (0x91000000U | (number) << 10 | (from) << 5 | (to))
#define LDR(to, base, offset) (0xf9400000U | (offset) / 8 << 10 | (base) << 5 | (to))
#define STR(from, base, offset) (0xf9000000U | (offset) / 8 << 10 | (base) << 5 | (from))
#define LDXR(to, base) (0xc85f7c00U | (base) << 5 | (to))
#define MRS_DAIF(to) (0xd53b4220U | (to)) /* takes no kprobe */
#define B(distance) (0x14000000U | ((uint32_t)(distance)&0x3ffffff))
#define BL(distance) (0x80000000U | B(distance))
#define BR(to) (0xd61f0000U | (to) << 5)
#define CBZ(tested, distance) (0xb4000000U | ((uint32_t)(distance)&0x7ffff) << 5 | (tested))

#define ARRAY_OF(type, ...) (type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__}))

enum {
	SP = 31,
	SECTION_SIZE = 4096,
	MAX_RECORDS = 128,
};

enum mock_section {
	IN_TEXT = 1,
	IN_INIT_TEXT,
	IN_DATA,
	SYMBOL_TABLE,
	STRING_TABLE,
	SECTION_COUNT,
};

/* A function, a variable or a type. */
struct record {
	const char *name;
	struct debug_ref parent; /* the function that it is declared in, or was inlined into */
	struct debug_ref type;
	uint32_t line, call_line;
	uint32_t traits;   /* a bit for each */
	struct range code; /* empty unless it is a function */
	uint32_t entry_view;
	bool is_parameter;
	stay_vec stays;
	struct type_link link;
	type_part_vec parts;
	enumerator_vec enumerators;
};

static struct mock {
	struct arena arena;
	struct section sections[SECTION_COUNT];
	struct elf_file file;
	struct image image;
	struct source_file source;
	struct debug_store store;
	struct debug_unit unit;
	struct record records[MAX_RECORDS];
	uint32_t record_count;
	row_vec rows;
	/* These are set by mock_open(). */
	struct rules *rules;
	struct debuginfo *debug;
	struct body body;
} mock;

/* The image */

/* Returns their address. */
static inline uint64_t mock_bytes(enum mock_section where, const void *bytes, size_t size)
{
	struct section *section = &mock.sections[where];

	assert_true(section->size + size <= SECTION_SIZE);
	memcpy(section->data + section->size, bytes, size);
	section->size += size;
	return section->address + section->size - size;
}

static inline uint64_t mock_end_of(enum mock_section where)
{
	return mock.sections[where].address + mock.sections[where].size;
}

static inline void mock_symbol(const char *name, enum mock_section where, uint8_t type,
			       uint64_t address, uint64_t size)
{
	Elf64_Sym symbol = {
		.st_name = htole32((uint32_t)mock_bytes(STRING_TABLE, name, strlen(name) + 1)),
		.st_info = ELF64_ST_INFO(STB_GLOBAL, type),
		.st_shndx = htole16(where),
		.st_value = htole64(address),
		.st_size = htole64(size),
	};

	mock_bytes(SYMBOL_TABLE, &symbol, sizeof(symbol));
}

static inline uint64_t mock_words(enum mock_section where, const uint32_t *words, size_t count)
{
	uint64_t start = mock_end_of(where);

	for (size_t i = 0; i < count; i++)
		mock_bytes(where, &(uint32_t){htole32(words[i])}, sizeof(*words));
	return start;
}

static inline struct range mock_code(enum mock_section where, const char *name,
				     const uint32_t *instructions, size_t count)
{
	uint64_t start = mock_words(where, instructions, count);

	mock_symbol(name, where, STT_FUNC, start, 4 * count);
	return (struct range){start, start + 4 * count};
}

#define CODE(name, ...) mock_code(IN_TEXT, name, ARRAY_OF(uint32_t, __VA_ARGS__))

/* The address of an instruction. */
static inline uint64_t nth(struct range code, size_t index)
{
	return code.start + 4 * index;
}

/* One of the kernel's tables. A number that is an address is stored as the distance to it. */
static inline void mock_table(const char *name, const uint64_t *numbers, size_t count)
{
	mock_symbol(arena_printf(&mock.arena, "__start_%s", name), IN_DATA, STT_NOTYPE,
		    mock_end_of(IN_DATA), 0);
	for (size_t i = 0; i < count; i++) {
		uint64_t base = numbers[i] > UINT32_MAX ? mock_end_of(IN_DATA) : 0;

		mock_words(IN_DATA, &(uint32_t){(uint32_t)(numbers[i] - base)}, 1);
	}
	mock_symbol(arena_printf(&mock.arena, "__stop_%s", name), IN_DATA, STT_NOTYPE,
		    mock_end_of(IN_DATA), 0);
}

#define TABLE(name, ...) mock_table(name, ARRAY_OF(uint64_t, __VA_ARGS__))

/* What the debug info is to say */

static inline struct debug_ref mock_record(struct record record)
{
	assert_true(mock.record_count < MAX_RECORDS);
	mock.records[mock.record_count] = record;
	return (struct debug_ref){&mock.unit, mock.record_count++, 0};
}

#define RECORD(...) mock_record((struct record){__VA_ARGS__})

static inline struct record *record_of(struct debug_ref ref)
{
	return &mock.records[ref.offset];
}

/* Rows at one address get their views in the order that they are added. */
static inline void mock_row(uint64_t address, uint32_t line, uint32_t column, bool is_statement)
{
	uint32_t view = 0;

	for (size_t i = 0; i < mock.rows.count; i++)
		view += mock.rows.items[i].at.address == address;
	vec_push(&mock.arena, &mock.rows,
		 {{address, view}, &mock.source, line, column, 0, is_statement, false});
}

/* As GCC has it: a row that marks the statement, and one for its first instruction. */
static inline void mock_statement(uint64_t address, uint32_t line, uint32_t column)
{
	mock_row(address, line, column, true);
	mock_row(address, line, column + 4, false);
}

/* A stay's expression is simply its operations. */
static inline void mock_stay(struct debug_ref variable, struct moment start, struct moment end,
			     const struct operation *operations, size_t count)
{
	struct bytes expression = {arena_copy(&mock.arena, operations, count, sizeof(*operations)),
				   count * sizeof(*operations)};

	vec_push(&mock.arena, &record_of(variable)->stays, {start, end, expression});
}

/* The reader */

static inline void mock_close_store(struct debug_store *store)
{
	(void)store;
}

static inline const struct debug_unit *mock_unit(struct debug_store *store, uint32_t number)
{
	(void)store, (void)number;
	return &mock.unit;
}

/* No function has made a frame yet. */
static inline bool mock_frame_at(struct debug_store *store, uint64_t address, struct frame *frame)
{
	(void)store;
	*frame = (struct frame){.start = address,
				.end = address + 4,
				.base_register = SP,
				.return_rule = RETURN_ADDRESS_UNTOUCHED};
	return true;
}

static inline bool mock_scan(const struct debug_unit *unit, found_vec *finds)
{
	uint32_t find_of[MAX_RECORDS] = {0};

	(void)unit;
	for (uint32_t i = 0; i < mock.record_count; i++) {
		const struct record *record = &mock.records[i];

		if (!record->code.start)
			continue;
		find_of[i] = (uint32_t)finds->count;
		vec_push(NULL, finds,
			 {record->name, record->code.start, name_hash(record->name), i,
			  record->parent.unit ? find_of[record->parent.offset] : NO_INDEX,
			  NO_INDEX});
	}
	return true;
}

static inline void mock_globals(const struct debug_unit *unit, global_visitor *visit, void *context)
{
	for (uint32_t i = 0; i < mock.record_count; i++) {
		struct global global = {
			GLOBAL_RECORD, mock.records[i].name, {unit, i, 0}, 0, false};

		if (mock.records[i].link.tag == TAG_STRUCT && !visit(context, &global))
			return;
	}
}

static inline void mock_rows(const struct debug_unit *unit, struct range range, row_vec *rows,
			     struct arena *arena)
{
	(void)unit;
	vec_each(row, &mock.rows) {
		if (range_has(range, row->at.address))
			vec_push(arena, rows, *row);
	}
}

static inline const char *mock_name(struct debug_ref ref)
{
	return record_of(ref)->name;
}

static inline struct debug_ref mock_origin(struct debug_ref ref)
{
	return ref;
}

static inline bool mock_has_trait(struct debug_ref ref, enum trait trait)
{
	return trait == TRAIT_HAS_SIGNATURE || (record_of(ref)->traits >> trait & 1);
}

static inline struct source_position mock_declared_at(struct debug_ref ref)
{
	return (struct source_position){&mock.source, record_of(ref)->line, 5};
}

static inline struct source_position mock_called_at(struct debug_ref ref)
{
	uint32_t line = record_of(ref)->call_line;

	return (struct source_position){line ? &mock.source : NULL, line, 2};
}

static inline range_vec mock_ranges(struct debug_ref ref, struct arena *arena)
{
	range_vec ranges = {0};

	vec_push(arena, &ranges, record_of(ref)->code);
	return ranges;
}

static inline bool mock_entry(struct debug_ref ref, struct moment *entry)
{
	*entry = (struct moment){record_of(ref)->code.start, record_of(ref)->entry_view};
	return true;
}

static inline void mock_scope(struct scope *scope, struct arena *arena)
{
	for (uint32_t i = 0; i < mock.record_count; i++) {
		const struct record *record = &mock.records[i];
		struct debug_ref ref = {&mock.unit, i, 0};

		if (!record->code.start && debug_ref_equal(record->parent, scope->ref))
			vec_push(arena, &scope->variables,
				 {.name = record->name,
				  .ref = ref,
				  .origin = ref,
				  .line = record->line,
				  .is_parameter = record->is_parameter});
	}
}

static inline call_site_vec mock_calls(struct debug_ref function, struct arena *arena)
{
	(void)function, (void)arena;
	return (call_site_vec){0};
}

static inline struct location mock_location(struct debug_ref ref)
{
	return (struct location){
		.kind = record_of(ref)->stays.count ? LOCATION_LIST : LOCATION_NONE,
		.is_of_parameter = record_of(ref)->is_parameter,
		.owner = ref,
	};
}

static inline stay_vec mock_stays(const struct location *location, struct arena *arena)
{
	(void)arena;
	return record_of(location->owner)->stays;
}

static inline bool mock_stay_at(const struct location *location, struct moment moment,
				struct stay *found)
{
	vec_each(stay, &record_of(location->owner)->stays) {
		if (stay_holds(stay, moment)) {
			*found = *stay;
			return true;
		}
	}
	return false;
}

static inline operation_vec mock_operations(const struct location *location,
					    const struct stay *stay, struct arena *arena)
{
	size_t count = stay->expression.size / sizeof(struct operation);

	(void)location;
	return (operation_vec){
		arena_copy(arena, stay->expression.data, count, sizeof(struct operation)), count,
		count};
}

static inline struct debug_ref mock_type_of(struct debug_ref ref)
{
	return record_of(ref)->type;
}

static inline struct type_link mock_type_link(struct debug_ref ref)
{
	return record_of(ref)->link;
}

static inline type_part_vec mock_type_parts(struct debug_ref ref, struct arena *arena)
{
	(void)arena;
	return record_of(ref)->parts;
}

static inline enumerator_vec mock_enumerators(struct debug_ref ref, struct arena *arena)
{
	(void)arena;
	return record_of(ref)->enumerators;
}

/* What is missing here, the layers under test do not call. */
static const struct debug_reader mock_reader = {
	.close = mock_close_store,
	.unit = mock_unit,
	.frame_at = mock_frame_at,
	.scan = mock_scan,
	.globals = mock_globals,
	.rows = mock_rows,
	.name = mock_name,
	.origin = mock_origin,
	.has_trait = mock_has_trait,
	.declared_at = mock_declared_at,
	.called_at = mock_called_at,
	.ranges = mock_ranges,
	.entry = mock_entry,
	.scope = mock_scope,
	.calls = mock_calls,
	.location = mock_location,
	.frame_base = mock_location,
	.stays = mock_stays,
	.stay_at = mock_stay_at,
	.operations = mock_operations,
	.type_of = mock_type_of,
	.type_link = mock_type_link,
	.type_parts = mock_type_parts,
	.enumerators = mock_enumerators,
};

/* Start and end */

static inline int mock_setup(void **state)
{
	const uint64_t base = 0xffff800008010000;
	const uint64_t code = SHF_ALLOC | SHF_EXECINSTR;

	(void)state;
	mock = (struct mock){
		.sections = {{.name = ""},
			     {.name = ".text", .flags = code, .address = base},
			     {.name = ".init.text", .flags = code, .address = base + SECTION_SIZE},
			     {.name = ".data",
			      .flags = SHF_ALLOC,
			      .address = base + 2 * SECTION_SIZE},
			     {.name = ".symtab", .type = SHT_SYMTAB, .link = STRING_TABLE},
			     {.name = ".strtab"}},
		.file = {.type = ET_EXEC,
			 .word_size = 8,
			 .sections = mock.sections,
			 .section_count = SECTION_COUNT},
		.image = {.arch = arch_find(EM_AARCH64, 8, 0),
			  .word_size = 8,
			  .code = &mock.file,
			  .debug = &mock.file},
		.source = {"/linux/fs/mock.c", "fs/mock.c"},
		.store = {.reader = &mock_reader, .unit_count = 1},
		.unit = {.reader = &mock_reader,
			 .image = &mock.image,
			 .language = LANGUAGE_C,
			 .is_gcc = true,
			 .gcc_version = 12,
			 .tracks_assignments = true},
	};
	for (size_t i = IN_TEXT; i < SECTION_COUNT; i++)
		mock.sections[i].data = arena_alloc(&mock.arena, SECTION_SIZE, 1);
	mock_symbol("", 0, STT_NOTYPE, 0, 0);
	mock_symbol("_stext", IN_TEXT, STT_NOTYPE, mock_words(IN_TEXT, &(uint32_t){NOP}, 1), 0);
	return 0;
}

static inline void mock_nothing(void *context)
{
	(void)context;
}

/* Its kernel has what every Linux of that release has. */
static inline void mock_open_as(const char *release)
{
	const char *banner = arena_printf(&mock.arena, "Linux version %s (mock)\n", release);

	mock_symbol("linux_banner", IN_DATA, STT_OBJECT,
		    mock_bytes(IN_DATA, banner, strlen(banner) + 1), strlen(banner) + 1);
	mock_symbol("_etext", IN_TEXT, STT_NOTYPE, mock_end_of(IN_TEXT), 0);
	image_load_symbols(&mock.image);
	mock.rules = rules_create(&mock.image, NULL, &(struct rules_options){0});
	mock.debug = debuginfo_create(&mock.image, &mock.store, NULL,
				      (struct side_jobs){mock_nothing, mock_nothing, NULL});
}

static inline void mock_open(void)
{
	mock_open_as("6.1.0");
}

/* Opens the routine whose code that is. It closes the one before. */
static inline struct body *mock_body(struct range code)
{
	const struct functions *functions = &mock.debug->functions;
	uint32_t routine = 0;

	while (routine_symbol(functions, routine)->address != code.start)
		routine = routine_end(functions, routine);
	body_close(&mock.body);
	mock.body = body_open(mock.debug, mock.rules, routine);
	return &mock.body;
}

static inline int mock_teardown(void **state)
{
	(void)state;
	body_close(&mock.body);
	if (mock.debug)
		debuginfo_destroy(mock.debug);
	rules_destroy(mock.rules);
	symbols_release(&mock.image.symbols);
	arena_release(&mock.image.arena);
	arena_release(&mock.arena);
	return 0;
}

#define mock_test(test) cmocka_unit_test_setup_teardown(test, mock_setup, mock_teardown)
