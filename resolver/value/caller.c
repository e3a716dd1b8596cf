/* The return address, found by unwinding one frame. */
#include "resolver/value/frame_base.h"
#include "resolver/value/special.h"

static bool return_address(const struct vantage *vantage, struct piece *piece)
{
	const struct arch *arch = vantage->image->arch;
	struct frame frame = {0};

	if (!vantage->body)
		return vantage_fail(vantage, "this site is in no known function");
	if (vantage->spot->kind == SPOT_RETURN)
		return vantage_fail(vantage, "a return event shows its caller by itself");
	*piece = (struct piece){.kind = PIECE_VALUE};
	if (!frame_address(vantage, &piece->value, &frame) ||
	    frame.return_rule == RETURN_ADDRESS_UNKNOWN) {
		/* At the entry the ABI says where it is. */
		if (vantage->address - vantage->body->symbol->address >
		    body_padding_end(vantage->body) - vantage->body->symbol->address)
			return vantage_fail(
				vantage,
				"the image does not say where the return address is at this "
				"instruction");
		frame = (struct frame){.return_rule = arch->link_register == NO_REGISTER
							      ? RETURN_ADDRESS_IN_FRAME
							      : RETURN_ADDRESS_UNTOUCHED};
		piece->value = value_register(arch->stack_pointer);
	}
	if (frame.return_rule == RETURN_ADDRESS_IN_FRAME) {
		piece->kind = PIECE_MEMORY;
		return value_add(vantage, &piece->value, frame.return_offset);
	}
	bool is_untouched = frame.return_rule == RETURN_ADDRESS_UNTOUCHED;

	piece->value = value_register(is_untouched ? arch->link_register : frame.return_register);
	return piece->value.number != NO_REGISTER ||
	       vantage_fail(vantage, "this function has no caller to return to");
}

static bool may_be_signed(const struct vantage *vantage)
{
	const struct image *image = vantage->image;
	struct code code = image_code(image, vantage->body->symbol);
	uint64_t offset = vantage->address - code.address;

	if (!image->arch->return_address_is_signed || !code.size)
		return false;
	/* A cold part is as the function's end. */
	return image->arch->return_address_is_signed(&code, (size_t)MIN(offset, code.size - 4));
}

void add_caller(const struct vantage *vantage, field_vec *fields, struct naming naming,
		struct cast cast)
{
	const struct image *image = vantage->image;
	size_t first = fields->count;
	struct piece piece;
	if (!return_address(vantage, &piece)) {
		add_reading(vantage, fields, naming, NULL, reading_failed(vantage));
		return;
	}
	struct object address =
		object_from((struct type){.kind = TYPE_UNSIGNED, .size = image->word_size},
			    pieces_of_one(vantage, piece));

	if (cast.kind == CAST_NONE)
		cast.kind = image->kind == IMAGE_PROGRAM ? CAST_HEX : CAST_SYMBOL;
	add_object(vantage, fields, naming, &address, cast);
	if (may_be_signed(vantage))
		remark_fields(
			vantage, fields, first,
			"a processor with pointer authentication has signed it by now, and it "
			"then shows as a number with the signature in its top bits; the entry "
			"has it plain",
			true);
	if (vantage->spot->copy->whole->parent)
		remark_fields(vantage, fields, first,
			      arena_printf(vantage->arena,
					   "the caller of %s, which this copy is inlined into",
					   copy_name(vantage->body, body_routine(vantage->body))),
			      false);
}
