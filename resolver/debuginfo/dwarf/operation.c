#include "resolver/debuginfo/dwarf/operation.h"

static struct operation read_operands(struct operation op, struct cursor *cursor,
				      const struct unit *unit)
{
	switch (op.code) {
	case DW_OP_addr:
		op.first = cursor_uint(cursor, unit->address_size);
		break;
	case DW_OP_consts:
	case DW_OP_fbreg:
		op.first = (uint64_t)cursor_sleb(cursor);
		break;
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_piece:
	case DW_OP_addrx:
	case DW_OP_constx:
	case DW_OP_GNU_addr_index:
	case DW_OP_GNU_const_index:
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		op.first = cursor_uleb(cursor);
		break;
	case DW_OP_bregx:
		op.first = cursor_uleb(cursor);
		op.second = cursor_sleb(cursor);
		break;
	case DW_OP_bit_piece:
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		op.first = cursor_uleb(cursor);
		op.second = (int64_t)cursor_uleb(cursor);
		break;
	case DW_OP_pick:
	case DW_OP_deref_size:
	case DW_OP_xderef_size:
		op.first = cursor_u8(cursor);
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		op.first = cursor_u8(cursor);
		op.second = (int64_t)cursor_uleb(cursor);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
	case DW_OP_call2:
		cursor_take(cursor, 2);
		break;
	case DW_OP_call4:
	case DW_OP_GNU_parameter_ref:
		cursor_take(cursor, 4);
		break;
	case DW_OP_call_ref:
	case DW_OP_GNU_variable_value:
		cursor_take(cursor, unit->offset_size);
		break;
	case DW_OP_implicit_value:
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		op.block = cursor_take(cursor, cursor_uleb(cursor));
		break;
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		op.first = cursor_uint(cursor, unit->offset_size);
		op.second = cursor_sleb(cursor);
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		op.first = cursor_uleb(cursor);
		op.block = cursor_take(cursor, cursor_u8(cursor));
		break;
	default:
		/* What follows an operation that we do not know cannot be found. */
		if (op.code > DW_OP_reinterpret && op.code != DW_OP_GNU_uninit &&
		    op.code != DW_OP_GNU_push_tls_address)
			cursor->at = cursor->end;
	}
	return op;
}

struct operation read_operation(struct cursor *cursor, const struct unit *unit)
{
	struct operation op = {.code = cursor_u8(cursor)};

	if (op.code >= DW_OP_const1u && op.code <= DW_OP_const8s) {
		size_t size = (size_t)1 << ((op.code - DW_OP_const1u) / 2);

		op.first = op.code % 2 ? (uint64_t)cursor_int(cursor, size)
				       : cursor_uint(cursor, size);
		op.code = DW_OP_constu;
	} else if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31) {
		op = (struct operation){DW_OP_constu, op.code - (uint64_t)DW_OP_lit0, 0, {0}};
	} else if (op.code >= DW_OP_reg0 && op.code <= DW_OP_reg31) {
		op = (struct operation){DW_OP_regx, op.code - (uint64_t)DW_OP_reg0, 0, {0}};
	} else if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
		op = (struct operation){
			DW_OP_bregx, op.code - (uint64_t)DW_OP_breg0, cursor_sleb(cursor), {0}};
	} else {
		op = read_operands(op, cursor, unit);
	}
	return op;
}
