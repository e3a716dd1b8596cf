/* Points that are not source lines: entries, instructions and markers. */
#include <inttypes.h>

#include "resolver/base/text.h"
#include "resolver/browse/forwarders.h"
#include "resolver/browse/printed_size.h"
#include "resolver/debuginfo/addresses.h"
#include "resolver/point/finders.h"
#include "resolver/point/name_notes.h"
#include "resolver/point/parallel.h"

static void add_entries(void *context, struct body *body, struct copy *copy)
{
	spot_vec spots = {0};

	if (building_takes_copy(context, copy))
		entry_spots(body, copy, &spots);
	building_add_spots(context, body, &spots);
}

/* Else it would look like a function without parameters. */
static void note_lacking_prototype(struct building *building, const u32_vec *copy_ids)
{
	const struct debuginfo *debug = building->resolver->debug;

	if (!debug->store->has_only_types || building->request->has_arguments)
		return;
	vec_each(copy_id, copy_ids) {
		if (!indexed_copy_ref(&debug->functions, *copy_id).unit)
			building_note(building,
				      "BTF does not describe %s, so it comes without parameters; "
				      "$arg1 and so on read the raw arguments",
				      routine_symbol(&debug->functions, *copy_id)->name);
	}
}

/* Nearly every copy has one entry, so this is known before any is looked at. */
static bool check_size(const struct building *building, const u32_vec *copy_ids,
		       struct error *error)
{
	const struct resolver *resolver = building->resolver;
	size_t count = 0;

	vec_each(copy_id, copy_ids)
		count += !resolver->options.no_inlines ||
			 indexed_copy_at(&resolver->debug->functions, *copy_id)->parent == NO_INDEX;
	return count <= MAX_SITES || too_many_sites(error);
}

bool find_entry(struct building *building, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	u32_vec copy_ids = {0};

	if (!select_copies(building->resolver, building->request, &copy_ids, &arena, error))
		return false;
	if (building->request->out_of_line_only) {
		size_t kept = 0;

		vec_each(copy_id, &copy_ids) {
			if (indexed_copy_at(&building->resolver->debug->functions, *copy_id)
				    ->parent == NO_INDEX)
				copy_ids.items[kept++] = *copy_id;
		}
		copy_ids.count = kept;
	}
	if (!check_size(building, &copy_ids, error))
		return false;
	keep_one_copy_for_each_call(building->resolver, &copy_ids, &arena);
	build_in_parallel(building, &copy_ids, add_entries);
	note_name(building, &copy_ids);
	note_lacking_prototype(building, &copy_ids);
	if (!building->point->sites.count && !building->skipped_inlines)
		building_note(building,
			      "only a part that the compiler split off %s is left, and that is no "
			      "entry; probe its lines",
			      building->request->function);
	return true;
}

/* An inlined copy may start there too, but FUNC+0 means the function. */
static bool is_at_or_before_entry(struct body *body, uint64_t address)
{
	const struct image *image = body->image;
	struct code code = image_code(image, body->symbol);
	struct instruction instruction;
	size_t offset = 0;

	if (address > body_routine(body)->entry.address)
		return false;
	while (code.address + offset < address && offset < code.size && image->arch->decode &&
	       image->arch->decode(&code, offset, &instruction))
		offset += instruction.length;
	return code.address + offset == address;
}

static bool add_instruction(struct building *building, uint64_t address, struct error *error)
{
	struct resolver *resolver = building->resolver;
	uint32_t routine = routine_at(&resolver->debug->functions, address);

	if (routine == NO_INDEX)
		return error_fail(error, ENOENT,
				  "address %#" PRIx64 " is in no function of this image", address);
	AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);
	const struct flow_graph *flow = body_flow(&body);
	size_t after = partition_point(flow->nodes.items, flow->nodes.count, node,
				       node->address <= address);
	const struct symbol *symbol = symbol_at(&resolver->image->symbols, address);
	struct spot spot = {.kind = SPOT_INSTRUCTION,
			    .at = {address, LAST_VIEW},
			    .copy = body_copy_at(&body, address)};

	if (is_at_or_before_entry(&body, address)) {
		spot.at.view = 0;
		spot.copy = copy_locate(&body, body_routine(&body));
		spot.line = spot.copy->line;
		building_add_spot(building, &body, &spot);
		return true;
	}
	if (resolver->image->code->form == FORM_SNAPSHOT)
		return error_fail(
			error, ENOENT,
			"a snapshot has no code, and so no offsets; mount the boot image");
	if (!after || !symbol)
		return error_fail(error, ENOENT,
				  "address %#" PRIx64 " is not the start of an instruction",
				  address);
	if (flow->nodes.items[after - 1].address != address) {
		return error_fail(error, ENOENT,
				  "%s+%" PRIu64
				  " is inside the instruction that starts at +%" PRIu64,
				  symbol->name, address - symbol->address,
				  flow->nodes.items[after - 1].address - symbol->address);
	}
	if (!flow->nodes.items[after - 1].is_reached) {
		return error_fail(error, ENOENT,
				  "no path leads to %s+%" PRIu64 ": it is data or padding",
				  symbol->name, address - symbol->address);
	}
	const struct row *row = body_row_at(&body, address);

	if (row && row->file == copy_locate(&body, spot.copy)->file && row->line >= spot.copy->line)
		spot.line = row->line;
	building_add_spot(building, &body, &spot);
	return true;
}

static bool add_symbol_offset(struct building *building, const struct symbol *symbol,
			      struct error *error)
{
	const struct symbols *symbols = &building->resolver->image->symbols;
	uint64_t offset = building->request->offset;
	uint64_t size = building->request->symbol_size;

	if (size && !symbol_has_printed_size(building->resolver->image, symbol, size))
		return error_fail(error, ENOENT,
				  "this is from another build: %s has %#" PRIx64
				  " bytes there, and %#" PRIx64 " in the image",
				  symbol->name, size,
				  symbol_extent_end(symbols, symbol) - symbol->address);
	/* A label such as _stext has no end of its own. */
	if (symbol_is_routine(symbol) &&
	    offset >= MAX(symbol->size, symbol_extent_end(symbols, symbol) - symbol->address))
		return error_fail(error, ENOENT, "%s has only %" PRIu64 " bytes", symbol->name,
				  symbol->size);
	return add_instruction(building, symbol->address + offset, error);
}

bool find_offset(struct building *building, struct error *error)
{
	struct resolver *resolver = building->resolver;
	const struct symbols *symbols = &resolver->image->symbols;
	const struct request *request = building->request;
	const struct symbol *symbol =
		request->file ? NULL : symbol_named(symbols, request->function);
	AUTO_ARENA struct arena arena = {0};
	u32_vec copy_ids = {0};
	bool is_found = false;

	for (; symbol; symbol = symbol_next_namesake(symbols, symbol)) {
		if (symbol->is_code) {
			is_found = true;
			add_symbol_offset(building, symbol, error);
		}
	}
	if (!is_found) {
		if (!select_copies(resolver, request, &copy_ids, &arena, error))
			return false;
		error_set(error, ENOENT,
			  "%s is only inlined, so no offset counts from it; probe a line",
			  request->function);
	}
	vec_each(copy_id, &copy_ids) {
		if (indexed_copy_at(&resolver->debug->functions, *copy_id)->parent == NO_INDEX &&
		    !symbol_has_suffix(routine_symbol(&resolver->debug->functions, *copy_id),
				       "part"))
			add_symbol_offset(building,
					  routine_symbol(&resolver->debug->functions, *copy_id),
					  error);
	}
	return building->point->sites.count;
}

bool find_address(struct building *building, struct error *error)
{
	if (building->resolver->image->kind == IMAGE_MODULE)
		return error_fail(error, ENOENT,
				  "a module has no fixed addresses; give SYMBOL+OFFSET");
	return add_instruction(building, building->request->offset, error);
}

bool find_marker(struct building *building, struct error *error)
{
	const struct request *request = building->request;

	vec_each(marker, &building->resolver->markers) {
		if (!str_equal(marker->name, request->function) ||
		    (request->provider && !str_equal(marker->provider, request->provider)))
			continue;
		if (marker->semaphore &&
		    !resolver_abilities(building->resolver)->reference_counters)
			return error_fail(
				error, ENOENT,
				"the marker fires only while its semaphore is raised, which "
				"kernels do from Linux 4.20 on");
		add_marker(building, marker);
	}
	return building->point->sites.count ||
	       error_fail(error, ENOENT, "no marker %s:%s in this program",
			  request->provider ? request->provider : "*", request->function);
}
