/*
 * decode IMAGE: reads addresses, and prints "ADDRESS LENGTH FLOW TARGET WRITES" for each
 * instruction. FLOW ends in '?' if it is conditional, and WRITES is a mask in hex.
 */
#include <inttypes.h>
#include <stdio.h>

#include "resolver/image/image.h"
#include "resolver/locate/gather.h"

int main(int count, char **arguments)
{
	static const char *const flows[] = {
		[FLOW_NEXT] = "next",	  [FLOW_CALL] = "call", [FLOW_JUMP] = "jump",
		[FLOW_RETURN] = "return", [FLOW_TRAP] = "trap",
	};
	struct error error = {.text = "usage: decode IMAGE <ADDRESSES"};
	struct image *image =
		count == 2 ? image_open(arguments[1], &(struct image_options){0}, &error) : NULL;
	char line[64];

	if (!image) {
		fprintf(stderr, "%s\n", error.text);
		return 1;
	}
	image_load_symbols(image);
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line, NULL, 16);
		const struct symbol *symbol = symbol_at(&image->symbols, address);
		struct code code = symbol ? image_code(image, symbol) : (struct code){0};
		struct instruction instruction;

		if (!symbol ||
		    !image->arch->decode(&code, (size_t)(address - code.address), &instruction))
			instruction = (struct instruction){0};
		printf("%" PRIx64 " %u %s%s %" PRIx64 " %" PRIx64 "\n", address, instruction.length,
		       flows[instruction.flow], instruction.is_conditional ? "?" : "",
		       instruction.has_target ? instruction.target : 0, instruction.writes);
	}
	image_close(image);
	return 0;
}
