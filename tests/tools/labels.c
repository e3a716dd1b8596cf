/*
 * labels IMAGE: for tests/long/labels, which has noted in the discriminators of IMAGE's rows where
 * the labels really are. Prints "REAL CHOSEN SIGNS..." for each junction: how many statements are
 * before the label, how many probefs takes to be, and the signs of each place.
 */
#include "resolver/site/labels.h"

#include "tests/tools/tool.h"

enum {
	BEHIND_LABEL = 998,
	BEFORE_LABEL = 999,
};

static void print_junction(struct body *body, uint32_t node)
{
	struct junction junction;
	size_t real = 0;
	size_t chosen = 0;

	label_junction(&junction, body, node);
	/* A label inside an `asm` is not noted. */
	if (!junction.count || junction.statements[0].row->discriminator < BEHIND_LABEL)
		return;
	for (size_t i = 0; i < junction.count; i++) {
		real += junction.statements[i].row->discriminator == BEFORE_LABEL;
		chosen += junction.statements[i].row->at.view < label_view(body, node);
	}
	printf("%zu %zu", real, chosen);
	for (size_t place = 0; place <= junction.count; place++)
		printf(" %u", junction.signs[place]);
	putchar('\n');
}

int main(int count, char **arguments)
{
	struct resolver *resolver = open_or_exit(count == 2, arguments, "labels IMAGE");
	const struct functions *functions = &resolver->debug->functions;

	for (uint32_t routine = 0; routine < functions->copies.count;
	     routine = routine_end(functions, routine)) {
		AUTO_BODY struct body body = body_open(resolver->debug, resolver->rules, routine);

		for (uint32_t node = 0; node < body_flow(&body)->nodes.count; node++) {
			if (node_has_label(&body, node))
				print_junction(&body, node);
		}
	}
	resolver_destroy(resolver);
	return 0;
}
