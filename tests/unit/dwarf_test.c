/* Our DWARF reader against libdw, on this very program or on the file that is named. */
#include "tests/unit/testing.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "resolver/debuginfo/dwarf/dwarf_reader.h"
#include "resolver/debuginfo/dwarf/lists.h"
#include "resolver/debuginfo/dwarf/references.h"
#include "resolver/debuginfo/dwarf/units.h"
#include "resolver/locate/gather.h"

static const char *path = "/proc/self/exe";

struct readers {
	struct image *image;
	struct dwarf *ours;
	int fd;
	Dwarf *theirs;
};

typedef size_t die_check(struct die ours, Dwarf_Die *theirs);

static int open_readers(void **state)
{
	struct readers *readers = *state = xcalloc(1, sizeof(*readers));
	struct error error;

	readers->image = image_open(path, &(struct image_options){0}, &error);
	readers->fd = open(path, O_RDONLY | O_CLOEXEC);
	readers->theirs = dwarf_begin(readers->fd, DWARF_C_READ);
	if (!readers->image || !readers->theirs)
		return -1;
	readers->ours = (struct dwarf *)dwarf_reader.open(readers->image, NULL);
	return 0;
}

static int close_readers(void **state)
{
	struct readers *readers = *state;

	dwarf_reader.close(&readers->ours->store);
	image_close(readers->image);
	dwarf_end(readers->theirs);
	close(readers->fd);
	free(readers);
	return 0;
}

static size_t check_tree(struct die ours, Dwarf_Die *theirs, die_check *check)
{
	size_t checked = check(ours, theirs);
	Dwarf_Die their_child;
	bool has_more = !dwarf_child(theirs, &their_child);

	die_each_child(child, ours) {
		assert_true(has_more);
		checked += check_tree(child, &their_child, check);
		has_more = !dwarf_siblingof(&their_child, &their_child);
	}
	assert_false(has_more);
	return checked;
}

/* A check returns how many things it compared, so that one which meets nothing fails. */
static void check_units(const struct readers *readers, die_check *check, bool only_roots)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	uint32_t index = 0;
	size_t checked = 0;

	while (!dwarf_get_units(readers->theirs, unit, &unit, NULL, NULL, &root, NULL)) {
		assert_true(index < readers->ours->main.units.count);
		struct die ours = unit_root(unit_numbered(readers->ours, index++));

		checked += only_roots ? check(ours, &root) : check_tree(ours, &root, check);
	}
	assert_int_equal(index, readers->ours->main.units.count);
	assert_true(checked > 100);
}

static size_t check_identity(struct die ours, Dwarf_Die *theirs)
{
	const char *name = dwarf_diename(theirs);
	int line = 0;

	assert_int_equal(ours.offset, dwarf_cuoffset(theirs));
	assert_int_equal(die_tag(ours), dwarf_tag(theirs));
	assert_string_equal(die_name(ours) ? die_name(ours) : "", name ? name : "");
	dwarf_decl_line(theirs, &line);
	assert_int_equal(die_inherited_number(ours, DW_AT_decl_line, 0), line);
	return 1;
}

static size_t check_ranges(struct die ours, Dwarf_Die *theirs)
{
	AUTO_ARENA struct arena arena = {0};
	range_vec ranges = die_ranges(ours, &arena);
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	size_t count = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(theirs, at, &base, &start, &end)) > 0; count++) {
		assert_true(count < ranges.count);
		assert_int_equal(ranges.items[count].start, start);
		assert_int_equal(ranges.items[count].end, end);
	}
	assert_int_equal(ranges.count, count);
	return count;
}

/* libdw knows no views, so it can only speak of the moment after all of an address's rows. */
static size_t check_locations(struct die ours, Dwarf_Die *theirs)
{
	struct location location = debug_location(die_ref(ours));
	Dwarf_Attribute their_location;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	Dwarf_Op *ops;
	size_t length;
	size_t count = 0;

	if (location.kind != LOCATION_LIST)
		return 0;
	assert_non_null(dwarf_attr(theirs, DW_AT_location, &their_location));
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&their_location, at, &base, &start, &end,
							&ops, &length)) > 0;) {
		struct stay stay;

		if (end - start < 2 || start > end ||
		    dwarf_getlocation_addr(&their_location, start + 1, &ops, &length, 1) != 1 ||
		    !length)
			continue;
		assert_true(location_stay_at(&location, (struct moment){start + 1, 0}, &stay));
		assert_int_equal(stay.expression.data[0], ops[0].atom);
		assert_int_equal(stay.expression.data[ops[length - 1].offset],
				 ops[length - 1].atom);
		count++;
	}
	return count;
}

/* Sums, since libdw sorts the rows and we keep the table's order. */
static uint64_t row_digest(uint64_t address, uint64_t line, uint64_t column, bool is_statement)
{
	return (address + 1) * (line << 20 | column << 1 | is_statement);
}

static size_t check_rows(struct die ours, Dwarf_Die *theirs)
{
	AUTO_ARENA struct arena arena = {0};
	row_vec rows = {0};
	Dwarf_Lines *lines;
	size_t count = 0;
	Dwarf_Addr last = 0;
	uint64_t difference = 0;

	/* libdw marks whatever row it sorts last as an end, so that address is left out. */
	if (!dwarf_getsrclines(theirs, &lines, &count) && count)
		dwarf_lineaddr(dwarf_onesrcline(lines, count - 1), &last);
	dwarf_reader.rows(&ours.unit->common, (struct range){0, last}, &rows, &arena);
	vec_each(row, &rows)
		difference +=
			row_digest(row->at.address, row->line, row->column, row->is_statement);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		Dwarf_Addr address;
		int number;
		int column;
		bool is_statement;
		bool is_end;

		dwarf_lineaddr(line, &address);
		dwarf_lineno(line, &number);
		dwarf_linecol(line, &column);
		dwarf_linebeginstatement(line, &is_statement);
		dwarf_lineendsequence(line, &is_end);
		if (!is_end && address < last)
			difference -= row_digest(address, number, column, is_statement);
	}
	assert_int_equal(difference, 0);
	return rows.count;
}

static void meet_copies(Dwarf_Die *parent, const found_vec *finds, size_t *met)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_copy = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if (is_copy && !dwarf_hasattr(&die, DW_AT_low_pc) &&
		    !dwarf_hasattr(&die, DW_AT_ranges) && !dwarf_hasattr(&die, DW_AT_entry_pc))
			continue;
		if (is_copy) {
			assert_true(*met < finds->count);
			assert_int_equal(finds->items[*met].offset, dwarf_cuoffset(&die));
			assert_string_equal(finds->items[*met].name, dwarf_diename(&die));
			++*met;
		}
		meet_copies(&die, finds, met);
	}
}

static size_t check_scan(struct die ours, Dwarf_Die *theirs)
{
	found_vec finds = {0};
	size_t met = 0;

	assert_true(dwarf_reader.scan(&ours.unit->common, &finds));
	if (ours.unit->common.language != LANGUAGE_ASSEMBLY)
		meet_copies(theirs, &finds, &met);
	assert_int_equal(finds.count, met);
	free(finds.items);
	return met;
}

static void entries_agree(void **state)
{
	check_units(*state, check_identity, false);
}

static void ranges_agree(void **state)
{
	check_units(*state, check_ranges, false);
}

static void location_lists_agree(void **state)
{
	check_units(*state, check_locations, false);
}

static void line_tables_agree(void **state)
{
	check_units(*state, check_rows, true);
}

static void the_scan_finds_every_copy(void **state)
{
	check_units(*state, check_scan, true);
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_agree),
		cmocka_unit_test(ranges_agree),
		cmocka_unit_test(location_lists_agree),
		cmocka_unit_test(line_tables_agree),
		cmocka_unit_test(the_scan_finds_every_copy),
	};

	if (count > 1)
		path = arguments[1];
	return cmocka_run_group_tests(tests, open_readers, close_readers);
}
