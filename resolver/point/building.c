#include "resolver/point/building.h"

#include "resolver/base/job.h"
#include "resolver/base/text.h"
#include "resolver/point/omissions.h"
#include "resolver/point/remarks.h"
#include "resolver/site/placing.h"

struct building building_start(struct resolver *resolver, const struct request *request,
			       struct point *point)
{
	return (struct building){
		.resolver = resolver,
		.request = request,
		.point = point,
		.site_arena = &point->arena,
		.records = arena_alloc(&point->arena, request->arguments.count,
				       sizeof(struct argument_record)),
	};
}

void building_remark(struct building *building, struct remark remark)
{
	struct point *point = building->point;

	if (!point->notes.count || !str_equal(vec_last(&point->notes)->sentence, remark.sentence))
		vec_push(&point->arena, &point->notes, remark);
}

void building_note(struct building *building, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	building_remark(building, (struct remark){.sentence = arena_vprintf(&building->point->arena,
									    format, values)});
	va_end(values);
}

bool too_many_sites(struct error *error)
{
	return error_fail(error, ENOENT,
			  "this would be more than %d sites; ask for fewer functions", MAX_SITES);
}

bool building_takes_copy(struct building *building, const struct copy *copy)
{
	if (!copy->whole->parent)
		return true;
	building->skipped_inlines += building->resolver->options.no_inlines && !copy->is_part;
	return !building->resolver->options.no_inlines && !building->request->out_of_line_only;
}

static const char *path_of(const struct source_file *file)
{
	return file ? file->path : NULL;
}

static void add_positions(struct body *body, const struct spot *spot, struct site *site,
			  struct arena *arena)
{
	struct copy *copy = copy_locate(body, spot->copy);
	const struct row *row =
		spot->at.view == LAST_VIEW ? body_row_at(body, spot->at.address) : NULL;
	struct position own = {copy_name(body, copy), path_of(copy->file),
			       spot->line ? spot->line : copy->line};

	if (row && row->line)
		own = (struct position){own.function, path_of(row->file), row->line};
	vec_push(arena, &site->positions, own);
	for (copy = copy_locate(body, copy->whole); copy->parent;
	     copy = copy_locate(body, copy->parent->whole))
		vec_push(
			arena, &site->positions,
			{copy_name(body, copy->parent), path_of(copy->call_file), copy->call_line});
}

static void finish_site(struct building *building, struct vantage vantage,
			const struct marker *marker, struct site *site)
{
	const struct resolver *resolver = building->resolver;
	struct point *point = building->point;
	AUTO_ARENA struct arena scratch = {0};
	struct error error;

	vantage.image = resolver->image;
	vantage.debug = resolver->debug;
	vantage.rules = resolver->rules;
	vantage.dialect = resolver->options.dialect;
	site->kind = vantage.spot && vantage.spot->kind == SPOT_RETURN ? PROBE_RETURN
								       : PROBE_INSTRUCTION;
	vantage.probed = site->kind == PROBE_RETURN ? 0 : site->address;
	vantage.detail = building->request->detail;
	vantage.arena = &point->arena;
	vantage.scratch = &scratch;
	vantage.error = &error;
	site_fill(&vantage, building->request, marker, building->records, site);
	vec_push(building->site_arena, &point->sites, *site);
}

static void add_placed(struct building *building, struct vantage *vantage, struct site *site)
{
	struct arena *arena = &building->point->arena;

	if (building->request->detail == DETAIL_FULL) {
		add_positions(vantage->body, vantage->spot, site, arena);
		add_warnings(building->resolver, vantage->body, vantage->spot, site, arena);
	}
	finish_site(building, *vantage, NULL, site);
}

static void add_site(struct building *building, struct body *body, const struct spot *spot,
		     bool takes_flaws)
{
	struct arena *arena = &building->point->arena;
	struct vantage vantage = {.body = body, .spot = spot};
	struct site site = {
		.function = copy_name(body, spot->copy),
		.is_inlined = spot->copy->whole->parent,
		.relative_line = spot->kind == SPOT_LINE ? spot->line - spot->copy->line : 0,
	};
	struct site twin;

	if (building->point->sites.count > MAX_SITES || job_has_failed())
		return;
	vantage.move = spot_place(body, spot, &site, arena);
	vantage.address = site.address;
	site.rank = spot_rank(spot, site.address, vantage.move.is_ahead || !spot->stand_in);
	omit_by_target(&building->resolver->options, &site, arena);
	apply_flaw(spot, takes_flaws, &site, arena);
	/* A stand-in is conditional only where its line is too. */
	if (site_is_given_at_boot(&site) && !spot->stand_in &&
	    is_predicated(body, &site, &twin, arena)) {
		if (twin.address && spot->kind != SPOT_INSTRUCTION) {
			twin.rank = spot_rank(spot, twin.address, true);
			omit_by_target(&building->resolver->options, &twin, arena);
			add_placed(building, &vantage, &twin);
		} else {
			vec_push(arena, &site.warnings,
				 {.sentence = "the instruction is conditional, and the kernel "
					      "fires a probe "
					      "on it only when its condition holds"});
		}
	}
	add_placed(building, &vantage, &site);
}

void building_add_spot(struct building *building, struct body *body, const struct spot *spot)
{
	add_site(building, body, spot, true);
}

void building_add_spots(struct building *building, struct body *body, const spot_vec *spots)
{
	enum point_kind kind = building->request->kind;
	/* Who names one line may have it with a warning, if there is nothing better. */
	bool takes_flaws =
		(kind == POINT_LINE || kind == POINT_FILE_LINE) && !has_flawless_spot(spots);

	vec_each(spot, spots)
		add_site(building, body, spot, takes_flaws);
}

void add_marker(struct building *building, const struct marker *marker)
{
	struct resolver *resolver = building->resolver;
	struct arena *arena = &building->point->arena;
	struct site site = {.address = marker->address, .function = marker->name};
	struct vantage vantage = {.address = marker->address};
	const struct section *counters = elf_section_at(resolver->image->code, marker->semaphore);

	site_place(resolver->rules, PROBE_INSTRUCTION, &site, arena);
	if (marker->semaphore && counters && counters->data)
		site.reference_counter =
			(uint64_t)(counters->data - resolver->image->code->mapping->data) +
			marker->semaphore - counters->address;
	else if (marker->semaphore)
		vec_push(arena, &site.warnings,
			 {.sentence = "its semaphore is not in the file, so the program may never "
				      "reach the "
				      "marker"});
	omit_by_target(&resolver->options, &site, arena);
	finish_site(building, vantage, marker, &site);
}
