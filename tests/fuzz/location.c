/* A location expression, as if a variable of vfs_read() had it. */
#include "resolver/value/location.h"
#include "fs/event/spelling.h"
#include "resolver/browse/selection.h"
#include "resolver/locate/gather.h"
#include "resolver/value/fields.h"
#include "tests/fuzz/fuzz.h"

static struct resolver *open_resolver(void)
{
	struct error error;
	struct image *image = image_open(sample_image(), &(struct image_options){0}, &error);
	struct resolver *resolver =
		image ? resolver_create(image, NULL,
					&(struct resolver_options){.dialect = &tracefs_dialect},
					&error)
		      : NULL;

	if (!resolver)
		abort();
	return resolver;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct resolver *resolver;
	AUTO_ARENA struct arena arena = {0};

	if (!resolver)
		resolver = open_resolver();
	uint32_t function = resolver_function_named(resolver, "vfs_read");
	AUTO_BODY struct body body =
		body_open(resolver->debug, resolver->rules,
			  function_copy_ids(&resolver->debug->functions, function).items[0]);
	struct spot spot = {.at = body_routine(&body)->entry, .copy = body_routine(&body)};
	struct error error;
	const struct vantage vantage = {
		.image = resolver->image,
		.debug = resolver->debug,
		.rules = resolver->rules,
		.dialect = &tracefs_dialect,
		.error = &error,
		.body = &body,
		.spot = &spot,
		.address = spot.at.address,
		.arena = &arena,
		.scratch = &arena,
	};
	const struct location location = {.kind = LOCATION_FIXED, .owner = spot.copy->ref};
	operation_vec operations =
		location_operations(&location, &(struct stay){.expression = {data, size}}, &arena);
	piece_vec pieces = location_evaluate(&vantage, &location, &operations);
	const struct scope *scope = scope_read(&spot.copy->scope, &body.arena);

	/* Each parameter's type in turn, and what it points to. */
	vec_each(variable, &scope->variables) {
		struct object object = object_from(type_of(variable->ref), pieces);
		field_vec fields = {0};

		add_member_list(&vantage, &fields, (struct naming){"x", "x", false, true}, &object);
	}
	return 0;
}
